"""Rotations as the text formats want them."""

import numpy as np
from scipy.spatial.transform import Rotation

from rgbtrack.arrays import Floats


def continuous_quats_xyzw(poses: Floats) -> Floats:
    """(N, 4) quaternions whose sign never flips along the track, even across gaps. NaN where a pose is."""
    known, quats = ~np.isnan(poses[:, 0, 0]), np.full((len(poses), 4), np.nan)
    if known.any():
        found = Rotation.from_matrix(poses[known, :3, :3]).as_quat(canonical=True)
        found[1:] *= np.cumprod(np.where((found[1:] * found[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
        quats[known] = found
    return quats
