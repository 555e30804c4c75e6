"""Growing and shrinking boolean masks."""

from functools import cache

import cv2
import numpy as np

from rgbtrack.arrays import Image, Mask


@cache
def _square(radius: int) -> Image:
    return np.ones((2 * radius + 1,) * 2, np.uint8)


def grow(mask: Mask, radius: int) -> Mask:
    """The mask and everything within `radius` pixels of it."""
    return cv2.dilate(mask.view(np.uint8), _square(radius)).view(bool)


def shrink(mask: Mask, radius: int) -> Mask:
    """The mask less a rim of `radius` pixels."""
    return cv2.erode(mask.view(np.uint8), _square(radius)).view(bool)


def parts_touching(mask: Mask, other: Mask) -> Mask:
    """The connected parts of `mask` that overlap `other`."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    keep = np.zeros(count, bool)
    keep[labels[other & mask]] = True
    return keep.take(labels)
