"""Works out which part of a silhouette shows something other than the object."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.appearance.morphology import grow, shrink
from rgbtrack.appearance.patches import Patches
from rgbtrack.arrays import Floats, Image, Integers, Mask
from rgbtrack.compiled import kernel

_HUE_CHANGE, _BRIGHTNESS_CHANGE = 0.16, 0.45
"""Relative changes that each make one unit of surprise. Shadows change brightness, so it is given more room."""
_FOREIGN = 0.4
_UNBROKEN_OUTLINE = 0.6
"""Where the outline is this well supported nothing crosses it, so what lies inside is not an occluder."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """A view redrawn at the pose in question, and its patches found in the picture."""

    expected: Floats
    known: Mask
    patches: Patches


def find_foreign(silhouette: Mask, picture: Image, foreground: Floats, comparisons: Sequence[Comparison]) -> Mask:
    """Pixels whose colour is rare on the object or unexpected at that spot, and where no known pattern is found.

    The first comparison that knows a pixel speaks for it, so an occluder in a later one cannot vouch for itself.
    """
    surprise = np.zeros(silhouette.shape, np.float32)
    spoken_for, matched = np.zeros(silhouette.shape, bool), np.zeros(silhouette.shape, bool)
    for comparison in comparisons:
        patches = comparison.patches
        x, y = patches.pixels[(patches.qualities > 0.9) & (patches.correlations > 0.85)].round().astype(int).T
        matched[y, x] |= ~spoken_for[y, x]
        _add_surprise(comparison.expected, comparison.known & silhouette, picture, spoken_for, surprise)
    votes = (1 - 2 * foreground + 0.9 * surprise - _FOREIGN) * silhouette
    foreign = (cv2.blur(votes, (5, 5)) > 0) & ~grow(matched, 5)
    return shrink(foreign | ~silhouette, 2) & shrink(silhouette, 2)


def find_hidden(foreign: Mask, silhouette: Mask, rim: Integers, support: Floats) -> Mask:
    """The foreign parts that reach in across the outline. `rim` (N, 2) lies just inside it, with its edge `support`."""
    if not foreign.any():
        return foreign
    count, labels = cv2.connectedComponents((grow(foreign, 3) & silhouette).view(np.uint8))
    touched = labels[rim[:, 1], rim[:, 0]]
    crosses = np.bincount(touched, support, count) < _UNBROKEN_OUTLINE * np.bincount(touched, minlength=count)
    crosses[0] = False
    return crosses.take(labels)


@kernel
def _add_surprise(expected: Floats, known: Mask, picture: Image, spoken_for: Mask, surprise: Floats) -> None:
    """−1 where the colour is as expected, up to 1 where it is far from it, after a robust gain for each channel."""
    size = len(known)
    gain, weighted, total = np.ones(3), np.empty(3), np.empty(3)
    for _ in range(3):
        weighted[:], total[:] = 1.0, 1.0
        for y in range(0, size, 3):
            for x in range(0, size, 3):
                if known[y, x]:
                    weight = 1 / (1 + _difference(expected, picture, y, x, gain) ** 2) ** 2
                    for k in range(3):
                        weighted[k] += weight * picture[y, x, k]
                        total[k] += weight * expected[y, x, k]
        for k in range(3):
            gain[k] = min(max(weighted[k] / total[k], 0.5), 2.0)
    for y in range(size):
        for x in range(size):
            if known[y, x] and not spoken_for[y, x]:
                spoken_for[y, x] = True
                surprise[y, x] = min(_difference(expected, picture, y, x, gain) - 1, 1.0)


@kernel
def _difference(expected: Floats, picture: Image, y: int, x: int, gain: Floats) -> float:
    red, green, blue = (
        expected[y, x, 0] * gain[0] + 15,
        expected[y, x, 1] * gain[1] + 15,
        expected[y, x, 2] * gain[2] + 15,
    )
    r, g, b = picture[y, x, 0] + 15.0, picture[y, x, 1] + 15.0, picture[y, x, 2] + 15.0
    wanted, seen = red + green + blue, r + g + b
    hue = (abs(red * seen - r * wanted) + abs(green * seen - g * wanted) + abs(blue * seen - b * wanted)) / (
        wanted * seen
    )
    return hue / _HUE_CHANGE + abs(wanted - seen) / (wanted + seen) / _BRIGHTNESS_CHANGE
