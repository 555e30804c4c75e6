"""Smooths a finished track without blurring fast motion or crossing a gap."""

from itertools import pairwise

import numpy as np

from rgbtrack.arrays import Floats, Mask
from rgbtrack.geometry.transforms import rotation_from_vector, transform, vector_from_rotation

_LEAST_NEIGHBOURS = 5
_MOST_NEIGHBOURS = 150
"""To either side."""
_NOISE_ALLOWED = 2.0
"""Standard deviations. A window whose residual is larger spans real motion, and is halved."""


def smooth_poses(poses: Floats, times: Floats, usable: Mask, centre: Floats, seconds: float) -> Floats:
    """Each usable pose (N, 4, 4) replaced by a parabola through its unbroken neighbours within `seconds`.

    The object's `centre` is smoothed, not its origin, which may be far away.
    """
    smoothed = poses.copy()
    edges = np.flatnonzero(np.diff(usable, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2):
        if stop - start >= _LEAST_NEIGHBOURS and seconds > 0:
            smoothed[start:stop] = _smooth_run(poses[start:stop], times[start:stop], centre, seconds)
    return smoothed


def _smooth_run(poses: Floats, times: Floats, centre: Floats, seconds: float) -> Floats:
    rotations = poses[:, :3, :3]
    centres = np.array([transform(pose, centre) for pose in poses])
    # Summed small turns unwrap the rotation into a smooth curve, on which a small correction is again a small turn.
    turns = np.cumsum([np.zeros(3), *(vector_from_rotation(b @ a.T) for a, b in pairwise(rotations))], axis=0)
    values = np.hstack([centres, turns])
    # Third differences remove any parabola and scale white noise by √20; 1.48 turns a median into a deviation.
    noise = 1.48 * np.median(abs(np.diff(values, 3, axis=0)), axis=0) / np.sqrt(20)
    corrections = np.array([_correction(values, times, index, seconds, noise) for index in range(len(times))])
    smoothed = poses.copy()
    smoothed[:, :3, :3] = np.array([rotation_from_vector(turn) for turn in corrections[:, 3:].copy()]) @ rotations
    smoothed[:, :3, 3] = centres + corrections[:, :3] - smoothed[:, :3, :3] @ centre
    return smoothed


def _correction(values: Floats, times: Floats, index: int, seconds: float, noise: Floats) -> Floats:
    """For each of the six coordinates, the step onto the widest parabola that fits as well as noise allows."""
    correction, settled = np.zeros(6), np.zeros(6, bool)
    while not settled.all():
        start, stop = np.searchsorted(times, (times[index] - seconds - 1e-9, times[index] + seconds + 1e-9))
        start, stop = max(start, index - _MOST_NEIGHBOURS), min(stop, index + _MOST_NEIGHBOURS + 1)
        if stop - start < _LEAST_NEIGHBOURS:
            break
        powers = np.vander((times[start:stop] - times[index]) / seconds, 3)
        offsets = values[start:stop] - values[index]
        fit = np.linalg.lstsq(powers, offsets)[0]
        fits = ~settled & (np.sqrt(np.square(powers @ fit - offsets).mean(axis=0)) <= _NOISE_ALLOWED * noise)
        correction[fits], settled, seconds = fit[-1, fits], settled | fits, seconds / 2
    return correction
