"""Robust Gauss-Newton on a pose. It knows matches between points and pixels, and no cue."""

from collections.abc import Sequence

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.transforms import rotation_from_vector

Matches = Floats
"""(N, 9): a model point; the pixel where it belongs; xx, xy, yy of that pixel's information; and a weight."""

_OUTLIER_SCALES = (5.0, 3.5, 2.5, 2.0)
"""Standard deviations, one per iteration: wide first, so that a distant majority can still pull."""


def solve(pose: Pose, matches: Sequence[Matches], focal: float, size: int, diameter: float, slack: float) -> Pose:
    """The pose that best fits the matches in a square crop.

    `slack` is the expected change, in radians and diameters. It holds still whatever the matches leave open.
    """
    return _solve(pose, np.concatenate(matches), focal, (size - 1) / 2, diameter, slack)


def information(pose: Pose, matches: Matches, focal: float, size: int, diameter: float) -> Floats:
    """(N, 6, 6): how firmly each match holds a turn and a shift, as `_normal_equations` defines them."""
    return _each(pose, matches, focal, (size - 1) / 2, diameter)


@kernel
def _each(pose: Pose, matches: Matches, focal: float, centre: float, diameter: float) -> Floats:
    each = np.empty((len(matches), 6, 6))
    for n in range(len(matches)):
        each[n] = _normal_equations(pose, matches[n : n + 1], focal, centre, diameter, _OUTLIER_SCALES[-1])[1]
    return each


@kernel
def _solve(start: Pose, matches: Matches, focal: float, centre: float, diameter: float, slack: float) -> Pose:
    pose, moved = start.copy(), np.zeros(6)
    stiffness = np.full(6, 1 / slack**2)
    stiffness[5] /= max(pose[2, 3] / diameter, 1.0) ** 2  # distance is felt only through size
    for scale in _OUTLIER_SCALES:
        gradient, hessian = _normal_equations(pose, matches, focal, centre, diameter, scale)
        for k in range(6):
            hessian[k, k] += stiffness[k]
            gradient[k] -= stiffness[k] * moved[k]
        step = _solve_positive(hessian, gradient)
        moved += step
        turn, before = rotation_from_vector(step[:3]), pose.copy()
        for i in range(3):
            pose[i, 3] += step[3 + i] * diameter
            for j in range(3):
                pose[i, j] = turn[i, 0] * before[0, j] + turn[i, 1] * before[1, j] + turn[i, 2] * before[2, j]
    return pose


@kernel
def _normal_equations(
    pose: Pose, matches: Matches, focal: float, centre: float, diameter: float, scale: float
) -> tuple[Floats, Floats]:
    """For a turn about the model's centre and a shift in diameters, both along the crop's axes."""
    gradient, hessian = np.zeros(6), np.zeros((6, 6))
    for m in matches:
        if m[8] == 0:
            continue
        rx = pose[0, 0] * m[0] + pose[0, 1] * m[1] + pose[0, 2] * m[2]
        ry = pose[1, 0] * m[0] + pose[1, 1] * m[1] + pose[1, 2] * m[2]
        rz = pose[2, 0] * m[0] + pose[2, 1] * m[1] + pose[2, 2] * m[2]
        z = max(rz + pose[2, 3], 1e-3 * diameter)
        x, y, f = (rx + pose[0, 3]) / z, (ry + pose[1, 3]) / z, focal / z
        eu, ev = m[3] - centre - focal * x, m[4] - centre - focal * y
        du = (-f * x * ry, f * (rz + x * rx), -f * ry, f * diameter, 0.0, -f * x * diameter)
        dv = (-f * (rz + y * ry), f * y * rx, f * rx, 0.0, f * diameter, -f * y * diameter)
        squared = m[5] * eu * eu + 2 * m[6] * eu * ev + m[7] * ev * ev
        weight = m[8] / (1 + squared / scale**2) ** 2  # Geman-McClure
        for i in range(6):
            pull_u, pull_v = weight * (m[5] * du[i] + m[6] * dv[i]), weight * (m[6] * du[i] + m[7] * dv[i])
            gradient[i] += pull_u * eu + pull_v * ev
            for j in range(6):
                hessian[i, j] += pull_u * du[j] + pull_v * dv[j]
    return gradient, hessian


@kernel
def _solve_positive(matrix: Floats, vector: Floats) -> Floats:
    """Gauss-Jordan in place. At this size LAPACK's call costs more than the work, and compiles for seconds."""
    for i in range(6):
        for row in range(6):
            if row != i:
                factor = matrix[row, i] / matrix[i, i]
                vector[row] -= factor * vector[i]
                for column in range(6):
                    matrix[row, column] -= factor * matrix[i, column]
    for i in range(6):
        vector[i] /= matrix[i, i]
    return vector
