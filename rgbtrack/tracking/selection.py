"""Chooses one path through the candidates of a stretch, and says how sure each frame is. It looks at no picture."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.engine.target import ALONG_THE_RAY, RIGHT, Target
from rgbtrack.hypotheses.findings import CUT, Finding, SeedKind
from rgbtrack.hypotheses.motion import link
from rgbtrack.tracking.context import Choice, context_of
from rgbtrack.tracking.lineage import Line, lent, lines_from, shares_of
from rgbtrack.tracking.smoother import smoothed
from rgbtrack.verify.measurements import MEASUREMENTS
from rgbtrack.verify.verifier import Verifier, has_mask

_KEY_WEIGHT, _SEED_WEIGHT, _BETWEEN_WEIGHT, _SEGMENT_WEIGHT = 0.7, 1.0, 0.25, 2.0
"""Neighbouring frames err together, so each counts for less than an independent one would. The frames between two key
frames show much the same, so together they count for no more than the last of these."""
_STRAYED = 0.0
"""The least that a mask can say against a pose that was followed to it, since the witness may be the one that erred."""
_MOST_FOR_HALF = 1 / 3
"""A power of the paths' share that caps confidence. Half of them give 0.79, so a jump is never held on both sides."""
_ANOTHER_ANSWER = 3 * RIGHT
"""However well a pose fits, the share of the paths that go to a rival this far away is not its own."""
_GAP = -5.5
"""The log-probability of the object leaving all hypotheses, or joining one."""
_SWITCH = -0.2
"""That of passing from one hypothesis to another at the same pose."""
_FOLLOWED = 3.0
"""How much less a motion counts against two poses if a follower went from one to the other."""
_LEAP = (1.0, 1.5)
"""The same as `CUT`, for the picture of the object before a background that stays."""
_PLACED = 4.0
"""Log-odds for a pose that a person chose."""
_DESCENT = 3.0
"""Log-odds on each frame for what was followed from it. What the verifier has against a right pose tends to last."""
_HIDDEN_EDGE = 17.0
"""Pixels by which the width is misjudged, times the square of the hidden share. Only a small, far object feels it."""
_NEVER = -60.0
_VISIBLE, _FIRMNESS = MEASUREMENTS.index("visible share"), MEASUREMENTS.index("firmness")


def weights_of(findings: Sequence[Finding]) -> Floats:
    """How much each frame's log-odds count."""
    segments = np.cumsum(is_key := [finding.sighting.is_key for finding in findings])
    between = np.minimum(_BETWEEN_WEIGHT, _SEGMENT_WEIGHT / np.bincount(segments)[segments])
    is_seed = [finding.sighting.direction == 0 and has_mask(finding.inputs) for finding in findings]
    return np.select([is_seed, is_key], [_SEED_WEIGHT, _KEY_WEIGHT], between)


def floors_of(finding: Finding) -> Floats:
    """The least log-odds that each candidate counts with."""
    masked = has_mask(finding.inputs)
    return np.array([_STRAYED if masked and c.inherited is not None else -np.inf for c in finding.candidates])


class Selector:
    """A hidden Markov model, whose states on a frame are its candidates and "none of these"."""

    def __init__(self, target: Target, kinds: Mapping[int, SeedKind], persons: Container[int] = ()) -> None:
        """`kinds` are those of the anchors, and `persons` the frames of those that are `Anchor.is_persons`."""
        self._target, self._kinds, self._persons = target, kinds, persons
        self._links: WeakKeyDictionary[Finding, Floats] = WeakKeyDictionary()

    def select(self, findings: Sequence[Finding], verifier: Verifier) -> list[Choice | None]:
        """For the findings of consecutive frames. None where there is no candidate."""
        risks = {
            n: self._risk(f, verifier)
            for n, f in enumerate(findings)
            if f.sighting.frame in self._persons and f.candidates
        }
        choices = self.paths(findings, verifier, lines := [*lines_from(self._target, findings, risks)])
        trust = 1 / (1 + np.exp(-verifier.chosen(context_of(findings, choices))))
        firm, unrivalled, identity = np.where(
            confirmed := [self._is_confirmed(finding) for finding in findings],
            1,
            np.transpose(
                [_limits(self._target, f, c) if c else (0, 0, 0) for f, c in zip(findings, choices, strict=True)]
            ),
        )
        helped = np.where(confirmed, 1, np.minimum(trust, firm))
        sure = np.minimum(helped, unrivalled)
        for line in lines:
            for place, probability in lent(findings, choices, sure, line).items():
                helped[place] = max(helped[place], probability)
        confidences = (np.minimum(helped, unrivalled) * identity).tolist()
        return [c and replace(c, confidence=confidence) for c, confidence in zip(choices, confidences, strict=True)]

    def paths(self, findings: Sequence[Finding], verifier: Verifier, lines: Sequence[Line] = ()) -> list[Choice | None]:
        """The same by forward-backward alone, which is too sure: the best of many paths flatters its scores."""
        odds = [verifier.log_odds(finding.inputs) for finding in findings]
        shares = shares_of(findings, lines)
        emissions = [
            self.emission(finding, weight * (np.logaddexp(own, floors_of(finding)) + _DESCENT * share))
            for finding, own, weight, share in zip(findings, odds, weights_of(findings), shares, strict=True)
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
        given = {frame for frame, kind in self._kinds.items() if kind is not SeedKind.MARKED}
        return smoothed(self._target, findings, choices[::-1], given)

    def _is_confirmed(self, finding: Finding) -> bool:
        return self._kinds.get(finding.sighting.frame) is SeedKind.CONFIRMED

    def _risk(self, finding: Finding, verifier: Verifier) -> float:
        """The odds against a person's pose: their word, and half of what its own frame has against it."""
        if self._is_confirmed(finding):
            return 0.0
        odds = verifier.log_odds(finding.inputs)
        return math.exp((odds[finding.distances[0] >= RIGHT].max(initial=0) - odds[0]) / 2 - _PLACED)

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
        crossed = b.sighting.crossed_from(a.sighting)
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
        if a.sighting.ruled_out or b.sighting.ruled_out:  # that gap needs no explaining
            transition[-1] = transition[:, -1] = 1
        return transition

    def _choose(self, finding: Finding, posterior: Floats, odds: Floats) -> Choice | None:
        if not finding.candidates:
            return None
        support = (finding.distances < RIGHT) @ posterior
        given = self._kinds.get(finding.sighting.frame, SeedKind.MARKED) is not SeedKind.MARKED
        index = 0 if given else int(np.argmax(support * np.sqrt(posterior)))
        return Choice(index, finding.poses[index], min(float(support[index]), 1.0), odds, support)


def _limits(target: Target, finding: Finding, choice: Choice) -> tuple[float, float, float]:
    """The most confidence that its firmness allows a choice, that its rivals do, and that its look-alikes do."""
    candidate = finding.candidates[choice.index]
    # However sure the choice, a pixel's error in each match must leave the pose within `RIGHT`.
    held = math.erf(math.sqrt(math.expm1(candidate.row[_FIRMNESS]) / 2))
    # Distance is told by width. Where a part is hidden, the edge of what hides it is easily taken for the object's.
    diameters = math.hypot(*candidate.pose[:3, 3]) / target.model.diameter
    slip = _HIDDEN_EDGE * ((1 - candidate.row[_VISIBLE]) * diameters) ** 2 / max(target.camera.fx, target.camera.fy)
    held = min(held, math.erf(RIGHT / ALONG_THE_RAY / math.sqrt(2) / max(slip, 1e-6)))
    rival = choice.support[finding.distances[choice.index] > _ANOTHER_ANSWER].max(initial=0)
    return held, min(choice.confidence**_MOST_FOR_HALF, 1 - min(float(rival), 1)), candidate.identity
