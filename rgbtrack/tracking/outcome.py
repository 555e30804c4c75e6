"""Turns selection's choices into results: states, poses that do not jump between like poses, and events."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rgbtrack.arrays import Pose
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.transforms import invert
from rgbtrack.hypotheses.findings import Finding
from rgbtrack.tracking.context import Choice
from rgbtrack.tracking.results import Attempt, Check, Event, Result, State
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
        return Check(
            "the object and not its look-alike",
            finding.candidates[choice.index].identity,
            target.settings.keep_confidence,
        )
    if (visible := float(finding.candidates[choice.index].row[_VISIBLE])) <= target.settings.min_visible_share:
        return Check("visible share", visible, target.settings.min_visible_share)
    own, keep = float(choice.support[choice.index]), target.settings.keep_confidence
    rival = float(choice.support[finding.distances[choice.index] >= RIGHT].max(initial=0))
    if rival > 1 - keep and rival > 1 - own - rival:
        return Check("share against a rival pose", own / (own + rival), keep)
    return Check(*verifier.weakest(finding.inputs[choice.index], has_won=own > keep), "usually")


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
    """Two hypotheses may be the same answer in different like poses. Outwards from a fixed frame, each takes over
    in the one that the last left off in. After a gap a hypothesis keeps its own, which key views may have chosen."""
    poses = [choice.pose if choice else None for choice in choices]
    if target.like_poses.is_trivial:
        return poses
    aligned, first = list(poses), min(fixed, default=0)
    for order in (range(first, len(poses)), range(first, -1, -1)):
        last, turn = None, np.eye(4)
        hypothesis: tuple[int, int] | None = None
        for n in order:
            choice, pose = choices[n], poses[n]
            if choice is None or pose is None or _is_lost(target, choice):
                last = None
                continue
            before, hypothesis = hypothesis, findings[n].candidates[choice.index].hypothesis
            if n in fixed:
                turn = np.eye(4)
            elif hypothesis != before and last is not None:
                turn = invert(pose) @ target.like_poses.nearest(pose, last)
            aligned[n] = last = pose @ turn
    return aligned
