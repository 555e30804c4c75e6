"""Ties a frame to a key frame by points of the surface that both show: print, wear and grain that the mesh lacks."""

import math

import cv2
import numpy as np

from rgbtrack.appearance.morphology import shrink
from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.transforms import angle_between, invert, transform
from rgbtrack.refine.equations import Equations, derivatives, points_at, robust
from rgbtrack.refine.fitting import Fit
from rgbtrack.refine.shifts import find_shifts, patch_centres

_WIDEST_TURN = math.radians(35)
_SAME_SURFACE = 0.03
"""Diameters. A point further than this from the key frame's surface was hidden in it."""
_RIM = 3
"""Pixels of the outline, into which the background is blurred."""
_LEAST_STEP = 0.08
"""Of the surface's mean light, over two pixels."""
_LEAST_POINTS = 8
_WORTH = 0.2
"""Shading and gloss slide over a surface, and they do so for many points alike."""
_LOOSE = Equations(np.eye(6) / 0.05**2, np.zeros(6))


def tie(fit: Fit, key: Fit, diameter: float) -> Equations | None:
    """Its unknowns are those of `fit`, and then the six of `key`'s pose. None if they share too little."""
    crop, key_crop = fit.close_up.crop, key.close_up.crop
    own, other = crop.into(fit.pose), key_crop.into(key.pose)
    if angle_between(own, other) > _WIDEST_TURN:
        return None
    key_from_crop, tolerance = other @ invert(own), _SAME_SURFACE * diameter
    places, known = _places(
        fit.depth, _inner(fit), crop.focal, key_from_crop, key.depth, _inner(key), key_crop.focal, tolerance
    )
    if not (known := shrink(known, 1)).any():
        return None
    expected = cv2.remap(key.close_up.light, places, None, cv2.INTER_LINEAR)
    layers = (expected / expected[known].mean())[..., None]
    centres = patch_centres(layers, known, _LEAST_STEP)
    if len(centres) < _LEAST_POINTS:
        return None
    x, y = centres.T
    points = points_at(crop, centres, fit.depth[y, x])
    ours = derivatives(crop, points, fit.pose, diameter)
    # If the key frame's pose changes, another point of the surface comes to lie under each of its pixels.
    stretch = np.stack([places[y, x + 1] - places[y, x - 1], places[y + 1, x] - places[y - 1, x]], axis=2) / 2
    theirs = np.linalg.solve(
        stretch + 1e-3 * np.eye(2), derivatives(key_crop, transform(key_from_crop, points), key.pose, diameter)
    )
    columns = np.concatenate([ours[..., :6], ours[..., 6:] - theirs[..., 6:], -theirs[..., :6]], axis=2)
    shifts = find_shifts(fit.close_up, layers, known, centres, np.zeros((len(centres), 2)))
    return robust(columns, shifts.pixels, math.sqrt(_WORTH) * shifts.sureness, _LOOSE)


def _inner(fit: Fit) -> Mask:
    return shrink(np.isfinite(fit.depth), _RIM) & fit.usable


@kernel
def _places(
    depth: Floats,
    shown: Mask,
    focal: float,
    m: Pose,
    key_depth: Floats,
    key_shown: Mask,
    key_focal: float,
    tolerance: float,
) -> tuple[Floats, Mask]:
    """Where each pixel's point lies in the key frame, and whether it shows in both."""
    size, key_size = len(depth), len(key_depth)
    places, known = np.zeros((size, size, 2), np.float32), np.zeros((size, size), np.bool_)
    for y in range(size):
        for x in range(size):
            if not shown[y, x]:
                continue
            z = depth[y, x]
            px, py = (x - (size - 1) / 2) / focal * z, (y - (size - 1) / 2) / focal * z
            key_z = m[2, 0] * px + m[2, 1] * py + m[2, 2] * z + m[2, 3]
            u = (m[0, 0] * px + m[0, 1] * py + m[0, 2] * z + m[0, 3]) * key_focal / key_z + key_size / 2
            v = (m[1, 0] * px + m[1, 1] * py + m[1, 2] * z + m[1, 3]) * key_focal / key_z + key_size / 2
            if 0 <= u < key_size and 0 <= v < key_size:
                places[y, x, 0], places[y, x, 1] = u - 0.5, v - 0.5
                known[y, x] = key_shown[int(v), int(u)] and abs(key_depth[int(v), int(u)] - key_z) < tolerance
    return places, known
