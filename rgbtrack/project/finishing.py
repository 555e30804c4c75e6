"""What a run does with the whole clip once its stretches are solved: the still scene, and refinement."""

import math
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rgbtrack.arrays import Mask
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.findings import Finding, SeedKind
from rgbtrack.hypotheses.judge import Judge
from rgbtrack.inputs.clip import reporting, spread
from rgbtrack.project.assets import clip_of, target_of
from rgbtrack.project.document import CameraSource, Document, TrackedObject
from rgbtrack.project.plan import Plan, Task
from rgbtrack.project.spans import Spans
from rgbtrack.refine import calibration
from rgbtrack.refine.focal import Focal
from rgbtrack.refine.refinement import refine, under_longer_lens
from rgbtrack.refine.selected import Tracked
from rgbtrack.scene.path import FOCAL_SPREAD, find_path
from rgbtrack.scene.still import Moves, settle
from rgbtrack.tracking.results import Origin, Result, State

_FOCAL_SPREAD, _SCALE_SPREAD = 0.1, 0.3
"""Standard deviations of the logarithms of a focal length that is not calibrated, and of a scale from a network."""
_AS_USUAL = "It was tracked as usual."

Step = tuple[str, int]
"""A stage, and the frame that it has reached."""


@dataclass(frozen=True, eq=False)
class Solved:
    """A task as selection left it."""

    task: Task
    results: Sequence[Result]
    findings: Mapping[int, Finding]
    origin: Origin
    judge: Judge
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Finished:
    """For each object that was solved."""

    results: dict[int, list[Result]]
    notes: dict[int, tuple[str, ...]]
    focal: Focal | None
    """If a guess was held against the footage."""


def finish(plan: Plan, solved: Sequence[Solved]) -> Generator[Step, None, Finished]:
    """Approved and spared frames get no results."""
    clip, settings = clip_of(plan.document), plan.document.settings
    tasks = {own.task.object_id: [o for o in solved if o.task.object_id == own.task.object_id] for own in solved}
    objects = {id: _tracked(plan, id, own) for id, own in tasks.items()}
    notes = {id: [note for one in own for note in one.notes] for id, own in tasks.items()}
    given = focal = _focal(plan, objects)
    results: dict[int, Mapping[int, Result]] = {}
    if settings.still:
        finding = find_path(
            clip, plan.document.required_camera(), focal.may_change, partial(_regions, objects.values())
        )
        path = yield from reporting(finding, lambda frame: ("Finding the camera's path", frame))
        if path.focal_factor:
            focal = Focal(FOCAL_SPREAD, change=math.log(path.focal_factor))
            objects = {id: under_longer_lens(tracked, focal.change) for id, tracked in objects.items()}
        for id, tracked in objects.items():
            judge = min((own.judge for own in tasks[id]), key=lambda option: option.most_confidence)
            settling = settle(clip, tracked, judge, path, plan.tracks[id].thing.absent, focal.spread)
            outcome = yield from reporting(settling, lambda frame: ("Placing", frame))
            if isinstance(outcome, dict):
                results[id] = outcome
            notes[id] += _said_of(outcome, path.known | plan.tracks[id].thing.absent.flags(len(path.known)), path.fault)
        focal = replace(focal, may_change=False) if results else focal  # the placed poses rest on it
    rest = {id: tracked for id, tracked in objects.items() if results.get(id, {}).keys() != tracked.findings.keys()}
    if rest and settings.refine and settings.method != "paper":
        refined, focal = yield from reporting(
            refine(clip, list(rest.values()), focal), lambda frame: ("Refining", frame)
        )
        results |= {id: {**own, **results.get(id, {})} for id, own in zip(rest, refined, strict=True)}
    for own in notes.values() if focal.change else ():
        pixels = plan.document.required_camera().fx
        own.append(
            f"The footage puts the focal length at {pixels * math.exp(focal.change):.0f} pixels, not {pixels:.0f}."
        )
    final = {}
    for id, tracked in objects.items():
        approved, all_results = plan.tracks[id].thing.approved, {**tracked.results, **results.get(id, {})}
        final[id] = [
            replace(all_results[frame], origin=own.origin)
            for own in tasks[id]
            for frame in sorted(own.findings)
            if frame not in approved and frame not in own.task.spared
        ]
    return Finished(
        final,
        {id: tuple(dict.fromkeys(own)) for id, own in notes.items()},
        None if (focal.change, focal.spread) == (0, given.spread) else focal,
    )


def standing_focal(document: Document) -> Focal:
    """How well the focal length is known, for work that may not change it."""
    return Focal((document.focal_spread or _FOCAL_SPREAD) * (document.camera_source is not CameraSource.CALIBRATION))


def scale_spread(thing: TrackedObject) -> float:
    """See `Tracked.scale_spread`."""
    return _SCALE_SPREAD * thing.scale_is_estimate


def _tracked(plan: Plan, id: int, solved: Sequence[Solved]) -> Tracked:
    """A few frames that stand from earlier runs come along, since a short stretch says little of the optics."""
    track, thing = plan.tracks[id], plan.tracks[id].thing
    standing = spread(np.flatnonzero(track.where(State.TRACKING)).tolist(), calibration.FRAMES)
    results = {frame: Result(frame, State.TRACKING, track.confidence(frame), track.pose(frame)) for frame in standing}
    findings: dict[int, Finding] = {}
    fixed = {frame for frame in standing if frame in thing.approved}
    for own in solved:
        results |= {result.frame: result for result in own.results}
        findings |= own.findings
        for anchor in own.task.stretch.anchors:
            if anchor.kind is SeedKind.CONFIRMED:
                results[anchor.frame] = replace(results[anchor.frame], state=State.TRACKING, confidence=1.0)
            if anchor.kind is not SeedKind.MARKED:
                results[anchor.frame] = replace(results[anchor.frame], pose=anchor.pose)
                fixed.add(anchor.frame)
    target = target_of(plan.document, thing)
    return Tracked(target, dict(sorted(results.items())), findings, fixed, scale_spread(thing))


def _focal(plan: Plan, objects: Mapping[int, Tracked]) -> Focal:
    """Another focal length moves every pose, so all must be this run's, and none a person's."""
    document = plan.document
    are_ours = all(
        thing.id in objects and len(objects[thing.id].findings) == document.frame_count and not objects[thing.id].fixed
        for thing in document.objects
        if thing.seeds or thing.approved
    )
    are_ours &= not any(task.spared for task in plan.tasks)
    if (standing := standing_focal(document)).spread and are_ours and not document.required_camera().distortion:
        return Focal(_FOCAL_SPREAD, True, document.camera_source is CameraSource.FIELD_OF_VIEW)
    return standing


def _regions(objects: Iterable[Tracked], frame: int) -> list[Region]:
    """Where the objects may be. Were their keypoints to count, the scene would go wherever a printed box goes."""
    results = (tracked.results.get(frame) for tracked in objects)
    return [mask for result in results if result and (mask := result.visible_mask)]


def _said_of(outcome: dict[int, Result] | Moves | None, known: Mask, fault: str | None) -> list[str]:
    if isinstance(outcome, Moves):
        here, away = Spans.of_frames(outcome.here), Spans.of_frames(outcome.away)
        place = f"where it is on frames {here}" if here else "in one place"
        return [f"It moves in the scene: on frames {away} it is not {place}. {_AS_USUAL}"]
    if not known.any() or fault:
        return [f"The camera's path was not found: {fault or 'the pictures show too little of the scene'}. {_AS_USUAL}"]
    if outcome is None:
        return [f"It is not held surely enough, on frames where the camera's path is known, to be placed. {_AS_USUAL}"]
    lost = Spans.from_flags(~known)
    return [f"The camera's path was not found on frames {lost}, so those were tracked as usual."] if lost else []
