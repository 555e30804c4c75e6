"""Solves for a placement against the pictures of all the frames that show the object."""

from collections.abc import Sequence

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.geometry.transforms import change_between
from rgbtrack.refine.adjustment import INDEPENDENT, Reduced
from rgbtrack.refine.equations import Equations
from rgbtrack.refine.measuring import Measured
from rgbtrack.refine.optics import SHARED
from rgbtrack.scene.placement import UNKNOWNS, by_placement

_LOOSE = np.diag(np.array([0.14] * 6 + [100]) ** -2.0)
"""Radians and diameters by which a placement is taken to be off where no picture holds it."""
_CAMERA = np.diag(np.array([0.002] * 3 + [0.003] * 3) ** 2)
"""The covariance that the camera's path adds to each frame's pose."""
_OUTLIER = 3.0
"""Times the median frame's squared residual."""


def reduce_still(frames: Sequence[Measured], cameras: Floats, diameter: float) -> tuple[Reduced, Floats]:
    """A `Reduced` whose one change is of the placement's `UNKNOWNS`; and (N, 6), by how much each frame's picture
    would then still have its pose change. The frames must have been selected at the placement."""
    size = UNKNOWNS + SHARED
    derivatives = np.zeros((len(frames), 6 + SHARED, size))
    derivatives[:, :6, :UNKNOWNS] = by_placement(cameras[[frame.selected.frame for frame in frames]])
    derivatives[:, 6:, UNKNOWNS:] = np.eye(SHARED)
    own = np.array([frame.picture.information for frame in frames])
    back = np.array([change_between(frame.pose, frame.selected.pose, diameter) for frame in frames])
    pulls = np.array([frame.picture.pull for frame in frames])[..., None] - own[:, :, :6] @ back[..., None]
    # The path's errors cap what a frame can say.
    kept = np.tile(np.eye(6 + SHARED), (len(frames), 1, 1))
    kept[:, :, :6] -= own[:, :, :6] @ np.linalg.inv(own[:, :6, :6] + np.linalg.inv(_CAMERA))
    own, pulls = kept @ own, kept @ pulls
    covariances = np.linalg.inv(own[:, :6, :6] + _LOOSE[:6, :6])
    weights, worth = np.ones((len(frames), 1, 1)), min(INDEPENDENT / len(frames), 1)
    for _ in range(5):
        weighed = worth * weights * derivatives.swapaxes(1, 2)
        information, pull = (weighed @ own @ derivatives).sum(axis=0), (weighed @ pulls).sum(axis=0)[:, 0]
        covariance = np.linalg.inv(information[:UNKNOWNS, :UNKNOWNS] + _LOOSE)
        change = covariance @ pull[:UNKNOWNS]
        left = pulls[:, :6] - own[:, :6] @ derivatives[..., :UNKNOWNS] @ change[:, None]
        squared = left.swapaxes(1, 2) @ covariances @ left
        weights = 1 / (1 + squared / (_OUTLIER * np.median(squared) + 1e-9))
    coupling = information[:UNKNOWNS, UNKNOWNS:]
    shared = Equations(
        information[UNKNOWNS:, UNKNOWNS:] - coupling.T @ covariance @ coupling, pull[UNKNOWNS:] - coupling.T @ change
    )
    return Reduced(change[None], -(covariance @ coupling)[None], covariance[None], shared), (covariances @ left)[..., 0]


def frame_covariance(camera_from_world: Floats, covariance: Floats) -> Floats:
    """(6, 6): that of a frame's pose, for that of the placement."""
    derivative = by_placement(camera_from_world[None])[0]
    return derivative @ covariance @ derivative.T + _CAMERA
