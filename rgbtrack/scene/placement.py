"""One pose in the scene for all frames, from poses that were found frame by frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.transforms import make_pose, nearest_rotation, rotation_from_vector, unit
from rgbtrack.inputs.clip import spread

UNKNOWNS = 7
"""A turn about the world's axes, a shift along them in diameters, and a change of `Placement.scale` in diameters."""
_STARTS, _VOTERS = 10, 60
_ALONG_THE_RAY, _USUAL_MISS, _USUAL_TURN = 0.15, 0.02, 0.07
"""How much a distance counts beside a direction; and the diameters and radians by which a pose is off."""


@dataclass(frozen=True, eq=False)
class Placement:
    """An object in a scene."""

    world_from_model: Pose
    """In metres."""
    scale: float
    """Metres in the world's unit."""

    def seen_from(self, camera_from_world: Pose) -> Pose:
        """`camera_from_model`."""
        return make_pose(camera_from_world[:3, :3], self.scale * camera_from_world[:3, 3]) @ self.world_from_model

    def changed(self, change: Floats, diameter: float) -> "Placement":
        """By `UNKNOWNS`."""
        pose = self.world_from_model
        moved = make_pose(rotation_from_vector(change[:3]) @ pose[:3, :3], pose[:3, 3] + diameter * change[3:6])
        return Placement(moved, self.scale + diameter * float(change[6]))


def by_placement(camera_from_world: Floats) -> Floats:
    """(N, 6, UNKNOWNS): the derivative of each frame's pose."""
    columns = np.zeros((len(camera_from_world), 6, UNKNOWNS))
    columns[:, :3, :3] = columns[:, 3:, 3:6] = camera_from_world[:, :3, :3]
    columns[:, 3:, 6] = camera_from_world[:, :3, 3]
    return columns


def agreed(target: Target, cameras: Floats, poses: Mapping[int, Pose], weights: Mapping[int, float]) -> Placement:
    """The one that the most weight of poses agrees with. `cameras` holds each frame's `camera_from_world`."""
    frames = list(poses)
    surest = sorted(sorted(frames, key=lambda frame: -weights[frame])[: max(len(frames) // 2, _STARTS)])
    starts, voters = spread(surest, _STARTS), spread(frames, _VOTERS)
    options = [
        fitted(target, cameras, {frame: poses[frame] for frame in pair}, poses[pair[0]], pair[0])
        for pair in [*combinations(starts, 2), starts[:1]]
    ]

    def votes(option: Placement) -> float:
        gaps = [target.distance(option.seen_from(cameras[frame]), poses[frame]) / RIGHT for frame in voters]
        return sum(weights[frame] * max(1 - gap**2, 0) for frame, gap in zip(voters, gaps, strict=True))

    return gathered(target, cameras, max(options, key=votes), {frame: [pose] for frame, pose in poses.items()})


def gathered(target: Target, cameras: Floats, start: Placement, options: Mapping[int, Sequence[Pose]]) -> Placement:
    """Fitted to each frame's nearest option, where that is the same answer."""
    for _ in range(2):
        near = {}
        for frame, poses in options.items():
            expected = start.seen_from(cameras[frame])
            gap, n = min(((target.distance(expected, pose), n) for n, pose in enumerate(poses)), default=(RIGHT, 0))
            if gap < RIGHT:
                near[frame] = poses[n]
        if near:
            first = next(iter(near))
            start = fitted(target, cameras, near, start.seen_from(cameras[first]), first)
    return start


def fitted(target: Target, cameras: Floats, poses: Mapping[int, Pose], like: Pose, frame: int) -> Placement:
    """Robust least squares. Of the like poses it takes the one that is `like` on that frame."""
    seen_by, reference = cameras[list(poses)], make_pose(cameras[frame, :3, :3].T) @ like
    turned = [
        target.like_poses.nearest(make_pose(camera[:3, :3].T) @ pose, reference)
        for camera, pose in zip(seen_by, poses.values(), strict=True)
    ]
    centres = np.array([(camera[:3, :3] @ pose[:3, 3]) for camera, pose in zip(seen_by, turned, strict=True)])
    rays = np.array([unit(centre) for centre in centres])
    flatten = np.eye(3) - (1 - _ALONG_THE_RAY) * rays[:, :, None] * rays[:, None]
    rows, wanted = flatten @ seen_by[:, :3], (flatten @ centres[..., None])[..., 0]
    weights = np.ones((len(rows), 1))
    for _ in range(6):
        solution = np.linalg.lstsq((rows * weights[..., None]).reshape(-1, 4), (wanted * weights).ravel())[0]
        misses = np.linalg.norm(rows @ solution - wanted, axis=1, keepdims=True)
        weights = 1 / (1 + (misses / (_USUAL_MISS * target.model.diameter)) ** 2)
    rotation, rotations = reference[:3, :3], np.array(turned)[:, :3, :3]
    for _ in range(6):
        squared = np.square(rotations - rotation).sum(axis=(1, 2)) / 2
        rotation = nearest_rotation(np.average(rotations, 0, weights[:, 0] / (1 + squared / _USUAL_TURN**2)))
    return Placement(make_pose(rotation, solution[:3]), float(solution[3]))
