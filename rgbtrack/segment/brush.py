"""Masks painted by hand."""

import cv2
import numpy as np

from rgbtrack.geometry.region import Region, Window


def paint(
    region: Region | None,
    start: tuple[float, float],
    end: tuple[float, float],
    radius: float,
    erase: bool,
    size: tuple[int, int],
) -> Region | None:
    """The region with a round-ended stroke added or taken away, in a picture of `size`."""
    ends = np.array([start, end])
    window = Window.around(
        np.vstack([ends - radius, ends + radius, *([region.corners] if region else [])]), size, max(size)
    )
    if window is None:
        return region
    pixels = (region.on(window) if region else np.zeros((window.height, window.width))).astype(np.uint8)
    first, last = np.rint(ends - (window.left, window.top)).astype(int).tolist()
    cv2.line(pixels, first, last, 0 if erase else 1, round(2 * radius))
    return Region.from_mask(pixels > 0, window)
