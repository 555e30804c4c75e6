"""The second pose that a flat face allows.

A face tilted one way looks almost the same as one tilted the other way. As it turns through square-on, a tracker
can take the wrong branch, and its outline then settles on the face's own border.
"""

import math

import numpy as np

from rgbtrack.appearance.evidence import Evidence
from rgbtrack.appearance.morphology import shrink
from rgbtrack.arrays import Pose
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector, unit

_SAME_FACE = math.cos(math.radians(15))
_LEAST_FLAT_SHARE = 0.45
_LEAST_TILT = math.radians(2)


def twin_pose(evidence: Evidence) -> Pose | None:
    """`camera_from_model` with the largest visible face tilted the other way, if one face dominates."""
    crop, depth = evidence.observation.crop, evidence.depth
    y, x = np.nonzero(shrink(evidence.visible, 2)[2:-2:6, 2:-2:6])
    if len(x) < 20:
        return None
    x, y = 6 * x + 2, 6 * y + 2
    points, right, down = (
        crop.pinhole.rays(np.column_stack([x + dx, y + dy])) * depth[y + dy, x + dx, None]
        for dx, dy in ((0, 0), (2, 0), (0, 2))
    )
    normals = np.cross(right - points, down - points)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    alike = normals @ normals.T > _SAME_FACE
    face = alike[np.argmax(alike.sum(axis=1))]
    centre, normal = points[face].mean(axis=0), unit(normals[face].mean(axis=0))
    axis = np.cross(normal, unit(centre))
    tilt = math.asin(min(math.hypot(*axis), 1))
    if face.mean() < _LEAST_FLAT_SHARE or tilt < _LEAST_TILT:
        return None
    turn = rotation_from_vector(unit(axis) * 2 * tilt)
    return crop.out_of(make_pose(turn, centre - turn @ centre) @ crop.into(evidence.camera_from_model))
