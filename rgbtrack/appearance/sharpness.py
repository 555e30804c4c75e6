"""How sharp an object is in a picture, so that a person is sent to a frame on which its pose can be seen."""

import math

import cv2
import numpy as np

from rgbtrack.appearance.morphology import grow
from rgbtrack.arrays import Image
from rgbtrack.geometry.region import Region, Window

_SIDE, _REACH = 128, 6
"""Blocks: the object's longer side, and the longer of the two steps over which brightness is compared."""
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


def sharpness(image: Image, region: Region) -> float | None:
    """About 1 for an edge of one block's width, and less the wider it is. Motion blurs one way, so the worst counts."""
    corners, (height, width) = region.corners, image.shape[:2]
    window = Window.around(corners + 0.1 * (corners - corners.mean(axis=0)), (width, height), _SIDE)
    if window is None or min(window.width, window.height) <= 2 * _REACH:
        return None
    grey = cv2.cvtColor(np.ascontiguousarray(window.cut(image)), cv2.COLOR_RGB2GRAY).astype(np.float32)
    on_it = grow(region.on(window), 2).astype(np.float32)

    def energy(rows: int, columns: int) -> float:
        """Of the steps that rise above noise."""
        steps = abs(np.roll(grey, (rows, columns), (0, 1)) - grey) * on_it
        return float(np.square(steps[_REACH:-_REACH, _REACH:-_REACH].clip(3) - 3).sum()) + 1

    return min(math.sqrt(_REACH * energy(y, x) / energy(_REACH * y, _REACH * x)) for y, x in _DIRECTIONS)
