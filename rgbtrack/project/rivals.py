"""The stored hypotheses of a stretch, as a few whole paths through it for a person to choose among."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

import numpy as np

from rgbtrack.arrays import Pose
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.transforms import angle_between, invert
from rgbtrack.project.excerpt import Excerpt
from rgbtrack.project.review import seen_frames
from rgbtrack.refine.equations import with_longer_lens
from rgbtrack.tracking.results import State
from rgbtrack.tracking.smoother import JUMP
from rgbtrack.verify.verifier import Grade, load_verifier

MOST_SHOWN, LONGEST = 4, 600
"""Paths, and frames. Whoever takes a path vouches for it, so it must be short enough to be watched."""
AS_TRACKED = "as tracked"
_TRIED = 12
_DISTINCT = 0.25
"""The share of the frames on which a path must differ from each of the others."""


@dataclass(frozen=True, eq=False)
class Rival:
    """One path. It has the frames that show the object and are not approved, or some of them."""

    source: str
    poses: Mapping[int, Pose]
    """`camera_from_object`."""
    masks: Mapping[int, bytes | None]
    fit: float
    """The mean probability of its poses, each from its own frame alone."""


@dataclass(frozen=True, eq=False)
class _Step:
    pose: Pose
    """`camera_from_model`."""
    mask: bytes | None
    fit: float = 0.0
    hypothesis: object = None
    source: str = AS_TRACKED


def rivals_in(excerpt: Excerpt) -> list[Rival]:
    """The tracked path if there is one, then the others that fit best."""
    target, track = excerpt.target, excerpt.track
    is_open = seen_frames(track) & ~track.where(State.ABSENT) & ~track.open_frames()
    is_open &= ~track.thing.approved.flags(len(track))
    steps = {frame: _steps_on(excerpt, frame) for frame in excerpt.frames if is_open[frame]}
    tracked = {frame: own for frame, options in steps.items() if (own := _tracked_on(excerpt, frame, options))}
    merits: Counter[object] = Counter()
    starts: dict[object, tuple[int, _Step]] = {}
    for frame, options in steps.items():
        for step in options:
            if frame not in tracked or target.distance(step.pose, tracked[frame].pose) >= RIGHT:
                merits[step.hypothesis] += step.fit  # type: ignore[assignment]
                if step.fit >= starts.setdefault(step.hypothesis, (frame, step))[1].fit:
                    starts[step.hypothesis] = frame, step
    others = [
        (starts[name][1].source, _path(target, steps, tracked, *starts[name])) for name, _ in merits.most_common(_TRIED)
    ]
    kept = [(AS_TRACKED, tracked)] if tracked else []
    for source, path in sorted(others, key=lambda other: -sum(step.fit for step in other[1].values())):
        if len(kept) < MOST_SHOWN and all(_apart(target, path, other) >= _DISTINCT * len(steps) for _, other in kept):
            kept.append((source, path))
    return [_rival(excerpt, source, path) for source, path in kept]


def _steps_on(excerpt: Excerpt, frame: int) -> list[_Step]:
    origin = excerpt.results[frame].origin if frame in excerpt.results else None
    if not origin or frame not in excerpt.findings or excerpt.document.settings.method == "paper":
        return []
    finding, longer = excerpt.findings[frame], math.log(excerpt.target.camera.fx / origin.focal)
    odds = load_verifier(cast(Grade, origin.key.partition(" ")[2])).log_odds(finding.inputs)
    return [
        _Step(
            with_longer_lens(c.pose, longer),
            c.packed_visible,
            1 / (1 + math.exp(-own)),
            (origin.key, c.hypothesis),
            c.source,
        )
        for c, own in zip(finding.candidates, odds.tolist(), strict=True)
    ]


def _tracked_on(excerpt: Excerpt, frame: int, options: list[_Step]) -> _Step | None:
    if (pose := excerpt.track.pose(frame)) is None:
        return None
    pose, result = pose @ excerpt.target.model.object_from_model, excerpt.results.get(frame)
    near = _nearest(excerpt.target, options, pose, RIGHT)
    return _Step(pose, result.packed_mask if result else None, near.fit if near else 0.0)


def _path(
    target: Target, steps: Mapping[int, list[_Step]], tracked: Mapping[int, _Step], start: int, first: _Step
) -> dict[int, _Step]:
    """Where a hypothesis ends, it keeps its turn against the tracked path until it meets another. Most rivals are
    turns of a nearly symmetric object, which move as it does. Where that cannot be, the tracked poses stand."""
    path, frames = {**tracked, start: first}, list(steps)
    for order in (frames[frames.index(start) :], frames[frames.index(start) :: -1]):
        for before, frame in pairwise(order):
            last, carried = path[before], None
            if (
                before in tracked
                and frame in tracked
                and angle_between(tracked[before].pose, tracked[frame].pose) < JUMP
            ):
                carried = _Step(tracked[frame].pose @ invert(tracked[before].pose) @ last.pose, tracked[frame].mask)
            own = next((step for step in steps[frame] if step.hypothesis == last.hypothesis), None)
            reach = RIGHT if carried else 2 * RIGHT
            if not (step := own or _nearest(target, steps[frame], (carried or last).pose, reach) or carried):
                break
            path[frame] = step
    return dict(sorted(path.items()))


def _nearest(target: Target, options: list[_Step], pose: Pose, reach: float) -> _Step | None:
    distances = [target.distance(option.pose, pose) for option in options]
    return options[int(np.argmin(distances))] if distances and min(distances) < reach else None


def _apart(target: Target, path: Mapping[int, _Step], other: Mapping[int, _Step]) -> int:
    return sum(n not in other or target.distance(step.pose, other[n].pose) >= RIGHT for n, step in path.items())


def _rival(excerpt: Excerpt, source: str, path: dict[int, _Step]) -> Rival:
    """Another than the tracked path goes on in the like pose of the nearest frame that is held."""
    target, model = excerpt.target, excerpt.target.model
    if source != AS_TRACKED and (near := excerpt.track.nearest_pose(min(path))) is not None:
        last = near @ model.object_from_model
        for frame, step in path.items():
            path[frame] = replace(step, pose=(last := target.like_poses.nearest(step.pose, last)))
    poses = {frame: step.pose @ model.model_from_object for frame, step in path.items()}
    masks = {frame: step.mask for frame, step in path.items()}
    return Rival(source, poses, masks, float(np.mean([step.fit for step in path.values()])))
