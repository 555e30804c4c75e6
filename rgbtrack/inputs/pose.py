"""A single pose from a text file."""

from pathlib import Path

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.errors import InputError
from rgbtrack.geometry.transforms import make_pose, nearest_rotation
from rgbtrack.inputs.text import parse_numbers, read_text


def read_pose(path: Path) -> Pose:
    """`camera_from_object` from a row-major 4×4 or 3×4 matrix in metres."""
    return pose_from_numbers(parse_numbers(read_text(path), str(path)), str(path))


def pose_from_numbers(numbers: Floats, source: str) -> Pose:
    """The same from 12 or 16 numbers. `source` names them in messages."""
    if len(numbers) not in (12, 16) or not np.isfinite(numbers).all():
        raise InputError(f"{source} holds {len(numbers)} numbers; expected one finite 4×4 or 3×4 pose matrix.")
    if len(numbers) == 16 and not np.allclose(numbers[12:], (0, 0, 0, 1), atol=1e-5):
        raise InputError(f"{source}: the last row must be 0 0 0 1. Is the matrix transposed?")
    matrix = numbers[:12].reshape(3, 4)
    if not np.allclose(np.linalg.svdvals(matrix[:, :3]), 1, atol=0.02) or np.linalg.det(matrix[:, :3]) < 0:
        raise InputError(f"{source}: the upper left 3×3 block is not a rotation.")
    return make_pose(nearest_rotation(matrix[:, :3]), matrix[:, 3])
