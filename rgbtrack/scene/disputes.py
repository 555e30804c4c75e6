"""Holds a placement against the footage: does another fit it better, and does the object move?"""

import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rgbtrack.appearance.morphology import shrink
from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.transforms import make_pose, transform
from rgbtrack.hypotheses.judge import Judge
from rgbtrack.inputs.clip import Clip, sample, spread
from rgbtrack.refine.selected import Tracked
from rgbtrack.scene.placement import Placement, gathered
from rgbtrack.tracking.results import State
from rgbtrack.verify.comparer import Comparison

_VIEWS, _RIVALS, _PROPOSERS, _SIDES = 16, 6, 40, 6
"""Key frames that judge, rivals, key frames that propose them, and independent views in a full turn."""
_SLIGHT, _NUDGED, _AROUND = 0.012, 1.4, 2
"""An object was nudged if its own pose is further across the picture than so many diameters, and leads by these
log-odds, on most of the frames that lie within this many."""
_CLEARLY, _BEYOND_DOUBT, _LIKE = 1.0, 3.0, 2.0
"""Log-odds of the comparer: the lead that a `tracking` pose needs; that any other needs, and its own likeness."""
_RULED_OUT = -4.0
"""Log-odds of the verifier."""
_BEHIND, _LEAST_POINTS = 0.3, 3
"""Diameters behind the object's surface, and how many of the scene's points must show there."""


def best_of_rivals(
    clip: Clip, tracked: Tracked, judge: Judge, cameras: Floats, placement: Placement, frames: Sequence[int]
) -> tuple[Placement, float]:
    """Of it and the other turns that were proposed on `frames`, where the object shows: the one that the verifier
    favours from all sides, and the probability that this is right."""
    target, camera = tracked.target, cameras[frames[0]]
    keys = [tracked.findings[n] for n in frames if n in tracked.findings and tracked.findings[n].sighting.packed_mask]
    options, rivals = {key.sighting.frame: key.poses for key in spread(keys, _PROPOSERS)}, [placement]
    for rotation in _turns(target, cameras, placement, options):
        start = replace(placement, world_from_model=make_pose(rotation, placement.world_from_model[:3, 3]))
        rival = gathered(target, cameras, start, options)
        if all(target.distance(rival.seen_from(camera), other.seen_from(camera)) > RIGHT for other in rivals):
            rivals.append(rival)
    log_odds = []
    for frame in sample(clip, spread(list(options), _VIEWS)):
        poses = [rival.seen_from(cameras[frame.index]) for rival in rivals]
        if (mask := tracked.findings[frame.index].sighting.mask) and all(map(target.can_see, poses)):
            log_odds.append(judge.log_odds(target, frame, mask, poses))
    if not log_odds:
        return placement, 0.0
    # Views from all around are nearly independent; a camera that stays gives one.
    variety = math.sqrt(max(1 - np.linalg.norm(cameras[list(options), 2, :3].mean(axis=0)) ** 2, 0))
    means, worth = np.mean(log_odds, axis=0), min(1 + _SIDES * variety, len(log_odds))
    share = 1 / np.exp(worth * (means - means.max())).sum()
    return rivals[int(np.argmax(means))], min(float(share / (1 + np.exp(-means.max()))), judge.most_confidence)


def dissent(clip: Clip, tracked: Tracked, poses: Mapping[int, Pose]) -> Generator[int, None, list[int]]:
    """The frames on which the picture, or the person, puts the object elsewhere than at those poses."""
    target, likely = tracked.target, tracked.likely()
    found = {
        frame: result.pose @ target.model.object_from_model
        for frame, result in tracked.results.items()
        if result.pose is not None and frame in poses
    }
    far = {frame for frame, pose in found.items() if not target.distance(pose, poses[frame]) < RIGHT}
    near = [frame for frame in found if frame in likely and frame not in far and frame not in tracked.fixed]
    standing, nudged = {frame for frame in far if frame in tracked.fixed}, set()
    asked = (far - standing) | {frame for frame in near if _gap(target, found[frame], poses[frame]) > _SLIGHT}
    for frame in sample(clip, sorted(asked)):
        own, scene = (_likeness(target, frame, pose[frame.index], frame.index not in far) for pose in (found, poses))
        if frame.index not in far:
            nudged |= {frame.index} if own - scene > _NUDGED else set()
        elif tracked.results[frame.index].state is State.TRACKING:
            standing |= {frame.index} if own - scene > _CLEARLY else set()
        elif own - scene > _BEYOND_DOUBT and own > _LIKE:
            standing.add(frame.index)
        yield frame.index
    for n, index in enumerate(near):
        if index in nudged and len(nudged.intersection(near[max(n - _AROUND, 0) : n + _AROUND + 1])) > _AROUND:
            standing.add(index)
    return sorted(standing)


def without_false_masks(clip: Clip, tracked: Tracked, judge: Judge, poses: Mapping[int, Pose]) -> Tracked:
    """Less the witness's masks on those frames where the verifier rules out that they show the object at that pose."""
    target, findings = tracked.target, dict(tracked.findings)
    keys = [
        n for n, pose in poses.items() if n in findings and findings[n].sighting.packed_mask and target.can_see(pose)
    ]
    for frame in sample(clip, keys):
        finding = findings[frame.index]
        if (mask := finding.sighting.mask) and judge.log_odds(target, frame, mask, [poses[frame.index]])[
            0
        ] < _RULED_OUT:
            findings[frame.index] = replace(finding, sighting=replace(finding.sighting, packed_mask=None))
    return replace(tracked, findings=findings)


def is_seen_through(target: Target, pose: Pose, points: Floats) -> bool:
    """Whether a frame shows what lies behind the object's place. The scene's `points` are in the camera's frame."""
    crop = Crop.around(target.camera, pose[:3, 3], target.model.diameter)
    depth = target.model.depth(crop.into(pose), crop.focal, crop.size)
    points = points @ crop.crop_from_camera[:3, :3].T
    points = points[points[:, 2] > 0]
    x, y = np.rint(crop.pinhole.project(points)).clip(0, crop.size - 1).astype(int).T
    behind = shrink(depth > 0, 3)[y, x] & (points[:, 2] > depth[y, x] + _BEHIND * target.model.diameter)
    return int(behind.sum()) >= _LEAST_POINTS


def _turns(
    target: Target, cameras: Floats, placement: Placement, options: Mapping[int, Sequence[Pose]]
) -> list[Floats]:
    """The rotations in the world that were proposed most often, other than the placement's."""
    distance = 4 * target.model.diameter
    turns, counts = [make_pose(placement.world_from_model[:3, :3], (0, 0, distance))], [0]
    for frame, poses in options.items():
        for pose in poses:
            turn = make_pose(cameras[frame, :3, :3].T @ pose[:3, :3], (0, 0, distance))
            n = next((n for n, other in enumerate(turns) if target.distance(turn, other) < RIGHT), len(turns))
            if n == len(turns):
                turns.append(turn)
                counts.append(0)
            counts[n] += 1
    return [turns[n + 1][:3, :3] for n in np.argsort(counts[1:], kind="stable")[::-1][:_RIVALS]]


def _likeness(target: Target, frame: Frame, pose: Pose, closely: bool) -> float:
    return float(Comparison.of(target, frame, pose).log_odds[0 if closely else 1]) if target.can_see(pose) else -10.0


def _gap(target: Target, a: Pose, b: Pose) -> float:
    """The root mean square of how far apart they put the model's points across the picture, in diameters."""
    points = target.model.shape.extreme_points
    ours, theirs = transform(target.like_poses.nearest(a, b), points), transform(b, points)
    apart = ours / np.linalg.norm(ours, axis=1, keepdims=True) - theirs / np.linalg.norm(theirs, axis=1, keepdims=True)
    return math.sqrt(np.square(apart).sum(axis=1).mean()) * math.hypot(*b[:3, 3]) / target.model.diameter
