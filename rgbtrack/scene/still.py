"""Gives an object that does not move one pose in the scene, and every frame its result from that."""

import math
from collections.abc import Callable, Container, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.transforms import change_between
from rgbtrack.hypotheses.judge import Judge
from rgbtrack.inputs.clip import Clip
from rgbtrack.refine.adjustment import shared_change
from rgbtrack.refine.bounds import bounded, bounds_of
from rgbtrack.refine.calibration import estimate_optics
from rgbtrack.refine.measuring import Measured, Visible, measure
from rgbtrack.refine.optics import Optics
from rgbtrack.refine.selected import Tracked
from rgbtrack.render.picture import window_of
from rgbtrack.scene.adjustment import frame_covariance, reduce_still
from rgbtrack.scene.disputes import best_of_rivals, dissent, is_seen_through, without_false_masks
from rgbtrack.scene.path import CameraPath
from rgbtrack.scene.placement import Placement, agreed
from rgbtrack.tracking.results import Result, State
from rgbtrack.tracking.smoother import reach_of

_MOVES = 3
"""Frames of dissent. Fewer are only put in doubt."""
_ROUNDS, _SETTLED = 3, 0.03
"""The clip is measured again while a pose moves by more diameters than this."""
_DOUBTED = 0.5


@dataclass(frozen=True)
class Moves:
    """The object is not still."""

    here: list[int]
    away: list[int]
    """Frames on which it is in one place, and on which it is not there."""


@dataclass(frozen=True, eq=False)
class _Refined:
    placement: Placement
    covariance: Floats
    visible: dict[int, Visible]
    misfits: dict[int, Floats]
    """For the frames that show the object: the change of pose that each one's own picture asks for."""


def settle(
    clip: Clip, tracked: Tracked, judge: Judge, path: CameraPath, absent: Container[int], focal_spread: float
) -> Generator[int, None, dict[int, Result] | Moves | None]:
    """Results for this run's frames where the path is known; or None if the object is never surely held on one.

    Yields the frame that it has reached.
    """
    target, cameras, known, results = tracked.target, path.camera_from_world, path.known, tracked.results
    likely = {frame: pose for frame, pose in tracked.likely().items() if known[frame]}
    frames = [frame for frame in results if known[frame] and frame not in absent]
    if not likely:
        return None

    def poses_of(placement: Placement) -> dict[int, Pose]:
        return {frame: placement.seen_from(cameras[frame]) for frame in frames}

    def agreeing(poses: Mapping[int, Pose]) -> list[int]:
        return [
            frame for frame, pose in likely.items() if frame in poses and target.distance(pose, poses[frame]) < RIGHT
        ]

    first = agreed(target, cameras, likely, {frame: results[frame].confidence ** 4 for frame in likely})
    here = agreeing(poses_of(first))
    placement, confidence = best_of_rivals(clip, tracked, judge, cameras, first, here or list(likely))
    if placement is first:
        confidence = max([confidence, *(results[frame].confidence for frame in here)])
    elif confidence < target.settings.keep_confidence:
        placement = first
    away = yield from dissent(clip, tracked, poses := poses_of(placement))
    here = [frame for frame in agreeing(poses) if frame not in away]
    if len(away) >= _MOVES or any(frame in tracked.fixed for frame in away):
        return Moves(here, away)
    if not here or confidence < target.settings.keep_confidence:
        return None
    tracked = without_false_masks(clip, tracked, judge, {n: pose for n, pose in poses.items() if n not in likely})
    refined = yield from _refine(clip, tracked, cameras, placement, frames, here)
    poses, scale = poses_of(refined.placement), refined.placement.scale
    unseen = [frame for frame in frames if frame not in likely and target.can_see(poses[frame])]
    gone = [
        frame
        for frame in unseen
        if frame in path.points and is_seen_through(target, poses[frame], scale * path.points[frame])
    ]
    if len(away := sorted({*away, *gone})) >= _MOVES:
        return Moves(here, away)
    if not path.points:  # only what moves can hide it from such a camera, and that may have taken it away
        first_seen, last_seen = min(refined.misfits), max(refined.misfits)
        away += [n for n in unseen if not first_seen <= n <= last_seen and _is_in_view(target, poses[n])]
    drift = _drift(refined.misfits)
    return {
        frame: _result(
            tracked,
            frame,
            poses[frame],
            frame_covariance(cameras[frame], refined.covariance) + drift(frame),
            refined,
            min(confidence, _DOUBTED) if frame in away else confidence,
            focal_spread,
        )
        for frame in frames
        if frame in tracked.findings
    }


def _refine(
    clip: Clip, tracked: Tracked, cameras: Floats, placement: Placement, frames: Sequence[int], held: Sequence[int]
) -> Generator[int, None, _Refined]:
    """`held` are the frames on which tracking found the object there."""
    target, diameter, optics, are_held = tracked.target, tracked.target.model.diameter, None, set(held)
    for _ in range(_ROUNDS):
        poses = {frame: placement.seen_from(cameras[frame]) for frame in frames}
        poses = {frame: pose for frame, pose in poses.items() if _is_in_view(target, pose)}
        selected = tracked.selected(poses, are_held)
        optics = optics or estimate_optics(target, clip, [own for own in selected if own.frame in are_held], Optics())
        seen: list[Measured] = []
        visible = {}
        with closing(measure(target, clip, selected, optics)) as measuring:
            for measured in measuring:
                yield (frame := measured.selected.frame)
                if measured.visible:
                    visible[frame] = measured.visible
                if frame in are_held or (
                    measured.visible and measured.visible.share > target.settings.min_visible_share
                ):
                    seen.append(measured)
        reduced, misfits = reduce_still(seen, cameras, diameter)
        shared = shared_change(reduced, optics)
        placement = placement.changed(reduced.changes_under(shared.change)[0], diameter)
        moves = [change_between(pose, placement.seen_from(cameras[frame]), diameter) for frame, pose in poses.items()]
        if reach_of(np.array(moves)).max() < _SETTLED:
            break
    covariance = reduced.covariances[0] + reduced.by_shared[0] @ shared.covariance @ reduced.by_shared[0].T
    distances = {frame: math.hypot(*placement.seen_from(cameras[frame])[:3, 3]) for frame in poses}
    if ratios := [m.depth_distance / distances[m.selected.frame] for m in seen if m.depth_distance]:
        # Depth sets every distance, by the size of the whole scene.
        growth = (np.median(ratios) - 1) * np.r_[0, 0, 0, placement.world_from_model[:3, 3], placement.scale] / diameter
        placement, covariance = placement.changed(growth, diameter), covariance + np.outer(growth, growth) / 4
    return _Refined(
        placement, covariance, visible, {m.selected.frame: misfit for m, misfit in zip(seen, misfits, strict=True)}
    )


def _is_in_view(target: Target, pose: Pose) -> bool:
    return target.can_see(pose) and window_of(target.model.shape, target.camera, pose) is not None


def _drift(misfits: Mapping[int, Floats]) -> Callable[[int], Floats]:
    """For a frame, the covariance of what the nearest pictures lastingly have against the path."""
    frames, values = np.array(list(misfits)), np.array(list(misfits.values()))

    def covariance(frame: int) -> Floats:
        middle = int(np.searchsorted(frames, frame))
        lasting = np.median(values[max(middle - 4, 0) : middle + 5], axis=0) / 2
        return np.outer(lasting, lasting)

    return covariance


def _result(
    tracked: Tracked,
    frame: int,
    pose: Pose,
    covariance: Floats,
    refined: _Refined,
    confidence: float,
    focal_spread: float,
) -> Result:
    target, old, visible = tracked.target, tracked.results[frame], refined.visible.get(frame)
    bounds = bounds_of(tracked, pose, covariance)
    # Two standard deviations would reach the bounds.
    reach = bounds[0] / target.model.diameter + bounds[1] / 2
    confidence = min(confidence, math.erf(math.sqrt(2) * 2 * RIGHT / reach))
    state = State.TRACKING if frame in refined.misfits else State.PLACED
    if frame in tracked.fixed and old.confidence == 1:
        confidence = 1.0
    if confidence < target.settings.keep_confidence:
        state = State.RECOVERING
    if not (visible and visible.packed_mask):
        visible = Visible(old.packed_mask, old.visible_share) if frame in refined.misfits else Visible(None, 0.0)
    result = Result(frame, state, confidence, old.pose, visible.share, visible.packed_mask, old.checks)
    return bounded(tracked, result, pose, bounds, np.zeros(6), focal_spread)
