"""Turns selection's choices into results: states, poses that do not jump between like poses, and events."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.transforms import invert
from rgbtrack.hypotheses.findings import Finding
from rgbtrack.tracking.context import Choice
from rgbtrack.tracking.results import EVEN, IDENTITY, IN_VIEW, RIVAL, SHARPNESS, Attempt, Check, Event, Result, State
from rgbtrack.verify.measurements import MEASUREMENTS
from rgbtrack.verify.verifier import Verifier

_VISIBLE = MEASUREMENTS.index("visible share")
_PLOTTED = ("overlap", "shading", "outline on edges", "pattern")
_WITNESS_REACH = 30
"""Frames from an event within which a key frame's mask is shown with it."""


def results_of(
    target: Target,
    verifier: Verifier,
    findings: Sequence[Finding],
    choices: Sequence[Choice | None],
    fixed: Sequence[int],
) -> list[Result]:
    """For consecutive frames. `fixed` are the positions among them whose like pose must stay as it is."""
    poses = _aligned(target, findings, choices, fixed)
    results = [_result(target, verifier, *entry) for entry in zip(findings, choices, poses, strict=True)]
    for n, witnessed in enumerate(_witnessed(findings).tolist()):
        checks = _for_review(target, findings[n], choices[n], witnessed)
        results[n] = replace(results[n], checks=(*results[n].checks, *checks))
    for n in range(1, len(results)):
        if results[n].state is not results[n - 1].state:
            # The frame on the less certain side shows what was wrong.
            at = n if results[n].confidence <= results[n - 1].confidence else n - 1
            event = _event(target, verifier, findings, at, choices[at], results[n - 1].state)
            results[n] = replace(results[n], event=event)
    return results


def decisive_check(target: Target, verifier: Verifier, finding: Finding, choice: Choice | None) -> Check:
    """What stands most against a frame's pose."""
    if choice is None:
        return Check("candidates" if np.isfinite(finding.sighting.time) else "frame decoded or present", 0, 1)
    if finding.candidates[choice.index].identity < 1:
        return Check(IDENTITY, finding.candidates[choice.index].identity, target.settings.keep_confidence)
    if (visible := float(finding.candidates[choice.index].row[_VISIBLE])) <= target.settings.min_visible_share:
        return Check("visible share", visible, target.settings.min_visible_share)
    own, keep = float(choice.support[choice.index]), target.settings.keep_confidence
    if (rival := _rival(finding, choice)) > 1 - keep and rival > 1 - own - rival:
        return Check("share against a rival pose", own / (own + rival), keep)
    return Check(*verifier.weakest(finding.inputs[choice.index], has_won=own > keep), "usually")


def _rival(finding: Finding, choice: Choice) -> float:
    return float(choice.support[finding.distances[choice.index] >= RIGHT].max(initial=0))


def _witnessed(findings: Sequence[Finding]) -> Floats:
    """For each frame, the area of the witness's nearest masks as a share of their usual one."""
    keys = [n for n, finding in enumerate(findings) if finding.sighting.is_key or finding.sighting.ruled_out]
    areas = np.array([mask.area if (mask := findings[n].sighting.mask) else 0 for n in keys])
    if not areas.any():
        return np.zeros(len(findings))
    return np.interp(range(len(findings)), keys, (areas / np.median(areas[areas > 0])).clip(max=1))


def _for_review(target: Target, finding: Finding, choice: Choice | None, witnessed: float) -> list[Check]:
    """What shows of an unlikely pose counts only as far as the witness sees the object."""
    settings, sharpness = target.settings, finding.sighting.sharpness
    checks = [] if sharpness is None else [Check(SHARPNESS, sharpness, 1, "sharp")]
    in_view = witnessed
    if choice:
        candidate = finding.candidates[choice.index]
        in_view = float(candidate.row[_VISIBLE]) * (1 if choice.confidence >= EVEN else witnessed)
        checks.append(Check(RIVAL, _rival(finding, choice), 1 - settings.keep_confidence))
        checks += [Check(IDENTITY, candidate.identity, settings.keep_confidence)] * (candidate.identity < 1)
    return [*checks, Check(IN_VIEW, in_view, settings.min_visible_share)]


def _is_lost(target: Target, choice: Choice) -> bool:
    """Also if next to no path goes through it: the calibration has seen too few of those to tell them apart."""
    return min(choice.confidence, float(choice.support[choice.index])) < target.settings.candidate_confidence


def _result(target: Target, verifier: Verifier, finding: Finding, choice: Choice | None, pose: Pose | None) -> Result:
    frame, settings = finding.sighting.frame, target.settings
    if choice is None or pose is None:
        return Result(frame, State.LOST)
    candidate = finding.candidates[choice.index]
    values = dict(zip(MEASUREMENTS, candidate.row.tolist(), strict=True))
    checks = (
        Check("log-odds", float(choice.log_odds[choice.index]), 0),
        Check("visible share", values["visible share"], settings.min_visible_share),
        *(Check(n, values[n], verifier.usual(n), "usually") for n in _PLOTTED if np.isfinite(values[n])),
    )
    if _is_lost(target, choice):
        return Result(frame, State.LOST, choice.confidence, checks=checks)
    state = State.TRACKING if choice.confidence >= settings.keep_confidence else State.RECOVERING
    pose = pose @ target.model.model_from_object
    return Result(frame, state, choice.confidence, pose, values["visible share"], candidate.packed_visible, checks)


def _event(
    target: Target, verifier: Verifier, findings: Sequence[Finding], at: int, choice: Choice | None, previous: State
) -> Event:
    finding, to_object = findings[at], target.model.model_from_object
    supports = choice.support.tolist() if choice else []
    attempts = [Attempt(c.source, c.pose @ to_object, p) for c, p in zip(finding.candidates, supports, strict=True)]
    near = findings[max(at - _WITNESS_REACH, 0) : at + _WITNESS_REACH]
    keys = [other.sighting for other in near if other.sighting.is_key]
    key = min(keys, key=lambda sighting: abs(sighting.frame - finding.sighting.frame), default=finding.sighting)
    check = decisive_check(target, verifier, finding, choice)
    return Event(previous, check, tuple(attempts), key.packed_mask, finding.sighting.frame, key.frame)


def _aligned(
    target: Target, findings: Sequence[Finding], choices: Sequence[Choice | None], fixed: Sequence[int]
) -> list[Pose | None]:
    """Two hypotheses may be the same answer in different like poses. Outwards from a fixed pose, each takes over
    in the one that the last left off in. After a gap a hypothesis keeps its own, which key views may have chosen."""
    poses = [choice.pose if choice else None for choice in choices]
    if target.like_poses.is_trivial:
        return poses
    held = [None if choice is None or _is_lost(target, choice) else choice.pose for choice in choices]
    aligned, starts = list(poses), sorted(fixed) or [0]
    borders = [0, *(_border(target, held, a, b) for a, b in pairwise(starts)), len(poses)]
    for start, (first, stop) in zip(starts, pairwise(borders), strict=True):
        for order in (range(start, stop), range(start, first - 1, -1)):
            last, turn = next(iter(findings[start].poses), None) if fixed else None, np.eye(4)
            hypothesis: tuple[int, int] | None = None
            for n in order:
                choice, pose = choices[n], held[n]
                if choice is None or pose is None:
                    last = None
                    continue
                before, hypothesis = hypothesis, findings[n].candidates[choice.index].hypothesis
                if hypothesis != before and last is not None:
                    turn = invert(pose) @ target.like_poses.nearest(pose, last)
                aligned[n] = last = pose @ turn
    return aligned


def _border(target: Target, poses: Sequence[Pose | None], a: int, b: int) -> int:
    """The first frame that takes the later of two fixed frames' like poses: after the last gap, or the largest step."""
    steps = [np.inf if p is None or q is None else target.like_poses.angle(p, q) for p, q in pairwise(poses[a : b + 1])]
    return b - int(np.argmax(steps[::-1]))
