"""Tells from a few frames whether a clip looks still: the background then moves as the object's poses say it must."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from rgbtrack.arrays import Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.transforms import change_between, invert, unit
from rgbtrack.tracking.smoother import reach_of
from rgbtrack.tracking.zoom import Background

_AT_REST, _UNMOVED = 0.05, 0.003
"""Diameters for the object, and radians for the background."""
_MISS, _AGREEING = math.radians(0.4), 0.3
"""How far a match may be from its epipolar plane, and the share that must be that near. Many are false."""
_LEAST_PAIRS = 2


def looks_still(
    camera: Camera, diameter: float, poses: Mapping[int, Pose], backgrounds: Mapping[int, Background]
) -> bool:
    """`poses` are `camera_from_model`, on rising frames that have a background."""
    moving, resting = list[float](), 0
    for (a, before), (b, after) in pairwise(poses.items()):
        if (pixels := backgrounds[a].matched(backgrounds[b])) is None:
            continue
        old, new = (camera.rays(points / backgrounds[a].scale) for points in pixels)
        old, new = (rays / np.linalg.norm(rays, axis=1, keepdims=True) for rays in (old, new))
        motion = after @ invert(before)
        if np.mean(np.linalg.norm(new - old, axis=1) < _UNMOVED) > _AGREEING:
            if reach_of(change_between(before, after, diameter)) > _AT_REST:
                moving.append(0.0)
            resting += 1
        else:
            normals = np.cross(unit(motion[:3, 3] + 1e-12), old @ motion[:3, :3].T)
            misses = abs((normals * new).sum(axis=1)) / np.linalg.norm(normals, axis=1).clip(1e-9)
            moving.append(float(np.mean(misses < _MISS)))
    if moving:
        return len(moving) >= _LEAST_PAIRS and bool(np.median(moving) > _AGREEING)
    first, *later = poses.values()
    return resting >= _LEAST_PAIRS and all(reach_of(change_between(first, pose, diameter)) < _AT_REST for pose in later)
