"""Poses with much the same outline as a given one: its half turns, the mirror tilt of a flat face, and loose turns."""

import math

import numpy as np

from rgbtrack.appearance.evidence import Evidence
from rgbtrack.appearance.morphology import shrink
from rgbtrack.arrays import Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.transforms import changed, make_pose, rotation_from_vector, unit

_SAME_FACE = math.cos(math.radians(15))
_LEAST_FLAT_SHARE = 0.45
_LEAST_TILT = math.radians(2)


def half_turns(target: Target, pose: Pose) -> list[Pose]:
    """The pose turned over about each principal axis, and by each symmetry that only the file's colours break."""
    turned = [pose @ make_pose(rotation_from_vector(axis * np.pi)) for axis in target.model.principal_axes]
    return turned if target.like_poses is target.symmetry else turned + target.symmetry.equivalents(pose, 8)[1:]


def loose_turns(target: Target, evidence: Evidence) -> list[Pose]:
    """The pose moved each way along what the picture holds least, such as a mug's spin with its handle hidden."""
    crop, change = evidence.observation.crop, 1.8 * target.loosest(evidence)[1]
    pose = crop.into(evidence.camera_from_model)
    return [crop.out_of(changed(pose, step, target.model.diameter)) for step in (change, -change)]


def mirror_tilt(evidence: Evidence) -> Pose | None:
    """`camera_from_model` with the largest visible face tilted the other way, if one face dominates.

    The two look almost the same, so a follower can take the wrong branch as the face turns through square-on.
    """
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
