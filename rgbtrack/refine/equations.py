"""Turns shifts into normal equations, whose unknowns are a pose's six and then those that all frames share.

A change of pose is a turn about the model's centre and a shift in diameters, both along the camera's axes.
"""

import math
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.transforms import change_between, invert, make_pose, rotation_facing, transform
from rgbtrack.refine.optics import FOCAL, SHARED

UNKNOWNS = 6 + SHARED
_OUTLIER_SCALES = (4.5, 3.0, 2.0, 1.5)
"""Standard deviations, one for each iteration."""
_MISFIT, _WORST = 3.0, 9.0
"""How much the mean squared residual, up to this for each patch, adds to the variance of all."""
_SKEW = 0.15
"""Radians by which an edge's direction is off."""
_SMALL = 1e-4


@dataclass(frozen=True, eq=False)
class Equations:
    """The best change solves `information @ change = pull`."""

    information: Floats
    pull: Floats


def with_longer_lens(pose: Pose, logarithm: float) -> Pose:
    """The pose that looks most alike when a pinhole's focal length is multiplied by a factor."""
    if not logarithm:
        return pose
    centre = pose[:3, 3] * (1, 1, math.exp(logarithm))
    return make_pose(rotation_facing(centre).T @ rotation_facing(pose[:3, 3]) @ pose[:3, :3], centre)


def by_focal(pose: Pose, diameter: float) -> Floats:
    """The derivative of that, as a change of pose."""
    return change_between(pose, with_longer_lens(pose, _SMALL), diameter) / _SMALL


def points_at(crop: Crop, pixels: Floats, depths: Floats) -> Floats:
    """(N, 3) in the crop's frame."""
    return crop.pinhole.rays(pixels) * depths[:, None]


def derivatives(crop: Crop, points: Floats, pose: Pose, diameter: float) -> Floats:
    """(N, 2, UNKNOWNS): how the pixels of the crop's `points` move. Of the shared unknowns, it fills in `FOCAL`."""
    axes = crop.crop_from_camera[:3, :3]
    moves = (axes[:2] - (points[:, :2] / points[:, 2:])[..., None] * axes[2]) * (crop.focal / points[:, 2:, None])
    seen = points @ axes
    arms = (seen - pose[:3, 3])[:, None]
    # A longer lens spreads the picture, and the pose goes back so that little but perspective changes.
    spread = transform(with_longer_lens(pose, _SMALL) @ invert(pose), seen) * np.exp([0, 0, -_SMALL]) - seen
    columns = np.zeros((len(points), 2, UNKNOWNS))
    columns[..., :3] = arms[..., (1, 2, 0)] * moves[..., (2, 0, 1)] - arms[..., (2, 0, 1)] * moves[..., (1, 2, 0)]
    columns[..., 3:6] = moves * diameter
    columns[..., 6 + FOCAL] = (moves * spread[:, None]).sum(axis=2) / _SMALL
    return columns


def robust(columns: Floats, shifts: Floats, sureness: Floats, prior: Equations) -> Equations:
    """For shifts (N, 2) with those derivatives, weighed by how well each agrees once the pose alone has changed.

    The `prior` on that pose helps to tell, and is not in the result. Where the shifts agree worse than each claims,
    as they do if the mesh is not true, all count for less.
    """
    rows = (sureness @ columns).reshape(-1, columns.shape[2])
    wanted, change = (sureness * shifts[:, None]).sum(axis=2).ravel(), np.zeros(6)
    for scale in _OUTLIER_SCALES:
        squared = np.square(wanted - rows[:, :6] @ change).reshape(-1, 2).sum(axis=1)
        weighed = rows.T / np.repeat(1 + squared / scale**2, 2)
        information, pull = weighed @ rows, weighed @ wanted
        change = np.linalg.solve(information[:6, :6] + prior.information, pull[:6] + prior.pull)
    strengths = np.square(sureness).sum(axis=(1, 2))
    variance = 1 + _MISFIT * strengths @ squared.clip(max=_WORST) / (strengths.sum() + 1e-9)
    along = ((sureness[:, :1, ::-1] * (1, -1)) @ columns[..., :6])[:, 0]
    kept = _less_chance(information, (along.T / (1 + squared / scale**2)) @ along * _SKEW**2)
    return Equations(kept @ information / variance, kept @ pull / variance)


def _less_chance(information: Floats, chance: Floats) -> Floats:
    """The matrix that takes from equations what they know of the pose by chance.

    No edge's direction is exact, so each seems to feel a slide along itself. Without this, the rim of a mug would
    seem to hold its spin.
    """
    whitening = np.linalg.inv(np.linalg.cholesky(information[:6, :6] + np.eye(6)))
    shares, directions = np.linalg.eigh(whitening @ chance @ whitening.T)
    directions = whitening.T @ directions
    kept = np.eye(len(information))
    kept[:, :6] -= information[:, :6] @ (directions * shares.clip(0, 1)) @ directions.T
    return kept
