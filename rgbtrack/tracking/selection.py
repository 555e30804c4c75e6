"""Chooses one path through the candidates of a stretch, and says how sure each frame is. It looks at no picture."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.tracking.findings import CUT, Finding, SeedKind
from rgbtrack.tracking.motion import link
from rgbtrack.verify.measurements import MEASUREMENTS
from rgbtrack.verify.verifier import Verifier, has_mask

CONTEXT = (
    "log-odds of the path",
    "log-odds",
    "log-odds nearby",
    "log-odds on the better key frame",
    "log-odds on the worse key frame",
    "log-odds on key frames around",
    "lead on the better key frame",
    "lead on the worse key frame",
    "lead on key frames around",
    "lead over near poses on the better key frame",
    "lead over near poses on the worse key frame",
    "lead over near poses on key frames around",
    "firmness on the better key frame",
    "firmness on the worse key frame",
    "firmness on key frames around",
    "frames to a key frame",
    "visible share",
    "firmness",
    "smallness",
    "turn",
    "log-odds from the picture alone",
)
"""What `Verifier.chosen` is told of a frame."""

_KEY_WEIGHT, _SEED_WEIGHT, _BETWEEN_WEIGHT, _SEGMENT_WEIGHT = 0.7, 1.4, 0.25, 1.0
"""Neighbouring frames err together, so each counts for less than an independent one would. The frames between two key
frames show much the same, so together they count for no more than the last of these."""
_LEVEL_WEIGHT = 0.25
"""Whether the object shows at all can change from one frame to the next, so there every frame has its say."""
_STRAYED = -1.0
"""The least that a mask can say against a pose that was followed to it, since the witness may be the one that erred."""
_LARGEST_LEAD = 2.0
"""Log-odds. What matters to `Verifier.chosen` is whether there is a tie."""
_NEAR = 0.6
"""The distance within which a follower can drift from a pose to a rival, so that continuity says little between them."""
_MOST_FOR_HALF = 1 / 3
"""A power of the paths' share that caps confidence. Half of them give 0.79, so two sides of a jump are not both held."""
_GAP = -5.5
"""The log-probability of the object leaving all hypotheses, or joining one."""
_SWITCH = -1.7
"""That of passing from one hypothesis to another at the same pose."""
_FOLLOWED = 9.0
"""How much less a motion counts against two poses if a follower went from one to the other."""
_LEAP = (1.0, 1.5)
"""The same as `CUT`, for the picture of the object before a background that stays."""
_PLACED = 4.0
"""Log-odds for a pose that a person chose."""
_NEVER = -60.0
_OWN = [MEASUREMENTS.index(name) for name in ("visible share", "firmness", "smallness")]
_VISIBLE = _OWN[0]


@dataclass(frozen=True, eq=False)
class Choice:
    """A frame's chosen candidate."""

    index: int
    confidence: float
    """The probability that it is right."""
    log_odds: Floats
    """Of each candidate, from this frame alone."""
    support: Floats
    """For each candidate, the share of all paths that pass within `RIGHT` of it."""


def weights_of(findings: Sequence[Finding]) -> Floats:
    """(N, 2): how much each frame's log-odds count among its candidates, and for the best of them against none."""
    on_key = np.array([has_mask(finding.inputs) for finding in findings])
    segments = np.cumsum([finding.sighting.is_key for finding in findings])
    weights = np.where(
        on_key, _KEY_WEIGHT, np.minimum(_BETWEEN_WEIGHT, _SEGMENT_WEIGHT / np.bincount(segments)[segments])
    )
    weights = np.where(on_key & [finding.sighting.direction == 0 for finding in findings], _SEED_WEIGHT, weights)
    return np.column_stack([weights, np.maximum(weights, _LEVEL_WEIGHT)])


def floors_of(finding: Finding) -> Floats:
    """The least log-odds that each candidate counts with."""
    masked = has_mask(finding.inputs)
    return np.array([_STRAYED if masked and c.inherited is not None else -np.inf for c in finding.candidates])


class Selector:
    """A hidden Markov model, whose states on a frame are its candidates and "none of these"."""

    def __init__(self, target: Target, kinds: Mapping[int, SeedKind]) -> None:
        """`kinds` are those of the anchors."""
        self._target, self._kinds = target, kinds
        self._links: WeakKeyDictionary[Finding, Floats] = WeakKeyDictionary()

    def select(self, findings: Sequence[Finding], verifier: Verifier) -> list[Choice | None]:
        """For the findings of consecutive frames. None where there is no candidate."""
        choices = self.paths(findings, verifier)
        trust = 1 / (1 + np.exp(-verifier.chosen(self.context(findings, choices, verifier))))
        return [
            choice and Choice(choice.index, self._vouched(f, choice, share), choice.log_odds, choice.support)
            for f, choice, share in zip(findings, choices, trust.tolist(), strict=True)
        ]

    def paths(self, findings: Sequence[Finding], verifier: Verifier) -> list[Choice | None]:
        """The same by forward-backward alone, which is too sure: the best of many paths flatters its scores."""
        odds = [verifier.log_odds(finding.inputs) for finding in findings]
        floored = [np.logaddexp(own, floors_of(finding)) for finding, own in zip(findings, odds, strict=True)]
        emissions = [
            self.emission(finding, ranking * own + (level - ranking) * own.max(initial=_NEVER))
            for finding, own, (ranking, level) in zip(findings, floored, weights_of(findings), strict=True)
        ]
        transitions = [self.transition(*pair) for pair in pairwise(findings)]
        forward, backward = [emissions[0] / emissions[0].sum()], np.ones(len(emissions[-1]))
        for transition, emission in zip(transitions, emissions[1:], strict=True):
            forward.append((message := forward[-1] @ transition * emission) / message.sum())
        choices = []
        for n in reversed(range(len(findings))):
            posterior = forward[n] * backward
            choices.append(self._choose(findings[n], posterior[:-1] / posterior.sum(), odds[n]))
            if n:
                backward = (message := transitions[n - 1] @ (emissions[n] * backward)) / message.sum()
        return choices[::-1]

    def context(self, findings: Sequence[Finding], choices: Sequence[Choice | None], verifier: Verifier) -> Floats:
        """(N, CONTEXT)."""
        count, frames = len(findings), np.arange(len(findings))
        own = np.full((count, 6 + len(_OWN)), np.nan)
        poses = [f.candidates[c.index].pose if c else None for f, c in zip(findings, choices, strict=True)]
        for n, (finding, choice) in enumerate(zip(findings, choices, strict=True)):
            if choice:
                odds, near = choice.log_odds, [pose for pose in poses[max(n - 1, 0) : n + 2] if pose is not None]
                apart = finding.distances[choice.index]
                leads = (
                    odds[choice.index] - odds[(apart > RIGHT) & (apart < reach)].max(initial=-np.inf)
                    for reach in (np.inf, _NEAR)
                )
                turn = min(max(self._target.like_poses.angle(near[0], near[-1]), 0.02), 1)
                alone = verifier.alone(finding.inputs)[choice.index]
                sure = min(max(choice.confidence, 1e-3), 1 - 1e-4)
                own[n, :4] = math.log(sure / (1 - sure)), odds[choice.index], *leads
                own[n, 4:] = *finding.candidates[choice.index].row[_OWN], math.log(turn), min(alone, 2)
        odds, *leads = np.nan_to_num(own[:, 1:4], nan=-2).clip(-2, (8, _LARGEST_LEAD, _LARGEST_LEAD)).T
        nearby = odds[(frames[:, None] + np.arange(-2, 3)).clip(0, count - 1)].mean(axis=1)
        keys = np.flatnonzero([finding.sighting.is_key for finding in findings])
        keys = keys if len(keys) else frames
        seen = [has_mask(findings[key].inputs) for key in keys]
        before, after = np.searchsorted(keys, frames, "right") - 1, np.searchsorted(keys, frames)
        places = np.array([before, after, before - 2, before - 1, after + 1, after + 2]).clip(0, len(keys) - 1)
        columns = [own[:, 0], odds, nearby]
        for values in (
            np.where(seen, column[keys], np.minimum(column[keys], 0))[places]
            for column in (odds, *leads, np.nan_to_num(own[:, 5]))
        ):
            columns += [values[:2].max(axis=0), values[:2].min(axis=0), values.mean(axis=0)]
        return np.column_stack([*columns, np.log1p(abs(keys[places[:2]] - frames).min(axis=0)), own[:, 4:]])

    def _vouched(self, finding: Finding, choice: Choice, trust: float) -> float:
        if self._kinds.get(finding.sighting.frame) is SeedKind.CONFIRMED:
            return 1.0
        return min(choice.confidence**_MOST_FOR_HALF, trust) * finding.candidates[choice.index].identity

    def emission(self, finding: Finding, odds: Floats) -> Floats:
        """How likely a frame's measurements are in each of its states, up to a factor."""
        kind = self._kinds.get(finding.sighting.frame)
        logs = np.append(odds.clip(-25, 25), 0.0)
        logs[:-1][finding.inputs[:, _VISIBLE] <= self._target.settings.min_visible_share] = _NEVER
        logs[:-1][[candidate.identity == 0 for candidate in finding.candidates]] = _NEVER
        if kind is SeedKind.CONFIRMED:
            logs[0], logs[1:] = 0, -np.inf
        elif kind is SeedKind.PLACED:
            logs[0] += _PLACED
        return np.exp(logs)

    def transition(self, a: Finding, b: Finding) -> Floats:
        """(A + 1, B + 1) probabilities, up to a factor."""
        crossed = b.sighting if b.sighting.direction > 0 else a.sighting if a.sighting.direction < 0 else None
        ramps = [np.interp(crossed.cut, CUT, (0, 1)), np.interp(crossed.step, _LEAP, (0, 1))] if crossed else [0]
        cut = float(max(ramps)) ** 2
        if b not in self._links or len(self._links[b]) != len(a.candidates):
            seconds, links = b.sighting.time - a.sighting.time, np.empty((len(a.candidates), len(b.candidates)))
            for i, j in np.ndindex(links.shape):
                before, after = a.candidates[i], b.candidates[j]
                motion = link(self._target, before.pose, after.pose, seconds, crossed.step if crossed else 0.5)
                links[i, j] = motion / _FOLLOWED if before.hypothesis == after.hypothesis else motion + _SWITCH
            self._links[b] = links
        transition = np.full((len(a.candidates) + 1, len(b.candidates) + 1), math.exp(_GAP * (1 - cut / 2)))
        transition[:-1, :-1] = np.exp(np.maximum(self._links[b], _NEVER)) + cut * math.exp(_GAP)
        transition[-1, -1] = 1
        return transition

    def _choose(self, finding: Finding, posterior: Floats, odds: Floats) -> Choice | None:
        if not finding.candidates:
            return None
        support = (finding.distances < RIGHT) @ posterior
        given = self._kinds.get(finding.sighting.frame, SeedKind.MARKED) is not SeedKind.MARKED
        index = 0 if given else int(np.argmax(support * np.sqrt(posterior)))
        return Choice(index, min(float(support[index]), 1.0), odds, support)
