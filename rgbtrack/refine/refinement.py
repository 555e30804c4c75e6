"""Refines objects that move freely, and with them a focal length that is not known."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from rgbtrack.arrays import Pose
from rgbtrack.engine.target import RIGHT
from rgbtrack.geometry.transforms import change_between, changed, make_pose, unit
from rgbtrack.inputs.clip import Clip
from rgbtrack.refine.adjustment import Reduced, reduce, shared_change
from rgbtrack.refine.bounds import bounded, bounds_of
from rgbtrack.refine.calibration import estimate_optics
from rgbtrack.refine.equations import with_longer_lens
from rgbtrack.refine.focal import Focal, search_focal
from rgbtrack.refine.measuring import Measured, Visible, measure
from rgbtrack.refine.optics import FOCAL, Optics
from rgbtrack.refine.selected import Tracked
from rgbtrack.tracking.results import Result
from rgbtrack.tracking.smoother import limited

_FURTHEST = 0.75 * RIGHT
"""Diameters. The verifier has vouched for the selected pose, and for no other."""


@dataclass(frozen=True, eq=False)
class _Solved:
    tracked: Tracked
    optics: Optics
    frames: Sequence[Measured]
    reduced: Reduced


def refine(
    clip: Clip, objects: Sequence[Tracked], focal: Focal
) -> Generator[int, None, tuple[list[dict[int, Result]], Focal]]:
    """Each object's results, under the focal length that comes with them. Yields the frame that it has reached."""
    first = (yield from search_focal(clip, objects, focal)) if focal.may_change else focal
    objects, solved = [under_longer_lens(tracked, first.change - focal.change) for tracked in objects], []
    for tracked in objects:
        solved.append((yield from _solve(clip, tracked)))
    known = first
    if focal.may_change and not first.is_stated:
        known = replace(focal, is_stated=False).informed(first.change, [(o.reduced, o.optics) for o in solved if o])
    step = known.change - first.change
    results = []
    for tracked, own in zip(objects, solved, strict=True):
        moved = under_longer_lens(tracked, step)
        results.append({**moved.results, **(_results(own, moved, step, known.spread) if own else {})})
    return results, known


def under_longer_lens(tracked: Tracked, logarithm: float) -> Tracked:
    """With the focal length multiplied by a factor, and the poses that then look the same."""
    if not logarithm:
        return tracked
    target, model = tracked.target, tracked.target.model

    def moved(pose: Pose) -> Pose:
        return with_longer_lens(pose @ model.object_from_model, logarithm) @ model.model_from_object

    results = {}
    for frame, result in tracked.results.items():
        if event := result.event:
            event = replace(event, attempts=tuple(replace(a, pose=moved(a.pose)) for a in event.attempts))
        results[frame] = replace(result, pose=None if result.pose is None else moved(result.pose), event=event)
    target = replace(target, camera=target.camera.with_focal(math.exp(logarithm)))
    return replace(tracked, target=target, results=results)


def with_visible(result: Result, visible: Visible | None) -> Result:
    """With what refinement has found to show, if anything."""
    if visible is None or visible.packed_mask is None:
        return result
    return replace(result, packed_mask=visible.packed_mask, visible_share=visible.share)


def _solve(clip: Clip, tracked: Tracked) -> Generator[int, None, _Solved | None]:
    target, frames = tracked.target, []
    selected = tracked.selected(tracked.likely(), tracked.results)
    optics = estimate_optics(target, clip, selected, Optics())
    with closing(measure(target, clip, selected, optics)) as measuring:
        for measured in measuring:
            frames.append(measured)
            yield measured.selected.frame
    return _Solved(tracked, optics, frames, reduce(frames, clip.times, target.model.diameter)) if frames else None


def _results(solved: _Solved, tracked: Tracked, step: float, focal_spread: float) -> dict[int, Result]:
    """`tracked` is under a focal length whose logarithm is `step` more than in the solve."""
    reduced, diameter, results = solved.reduced, tracked.target.model.diameter, {}
    shared = shared_change(reduced, solved.optics, step)
    covariances = reduced.covariances + reduced.by_shared @ shared.covariance @ reduced.by_shared.swapaxes(1, 2)
    for n, (measured, change) in enumerate(zip(solved.frames, reduced.changes_under(shared.change), strict=True)):
        start = measured.selected.pose
        best = changed(measured.pose, change, diameter)
        pose = changed(start, limited(change_between(start, best, diameter), _FURTHEST), diameter)
        if measured.depth_distance:
            pose = make_pose(pose[:3, :3], unit(pose[:3, 3]) * measured.depth_distance)
        doubt = change_between(pose, best, diameter) / 2
        pose = with_longer_lens(pose, step)
        result = with_visible(tracked.results[measured.selected.frame], measured.visible)
        bounds = bounds_of(tracked, pose, covariances[n] + np.outer(doubt, doubt))
        results[result.frame] = bounded(tracked, result, pose, bounds, reduced.by_shared[n, :, FOCAL], focal_spread)
    return results
