"""Looks for the object's edges along short lines across where they are expected."""

import math
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Image, Mask
from rgbtrack.compiled import kernel
from rgbtrack.render.edges import EdgePoints

_SUPPORT = 4
"""Samples on either side of a candidate whose colours vote for it."""
_HALF_EDGE = 14.0
"""Grey levels of difference across two pixels that make half an edge."""
_EDGE_ALONE = 0.25
"""What an edge is worth when the colours on its two sides say nothing."""


@dataclass(frozen=True, eq=False)
class Crossings:
    """The best edge on each line."""

    offsets: Floats
    """Pixels outwards from where it was expected."""
    strengths: Floats
    """0 to 1: sharp, parallel to the expected edge, and with the object's colours on its inner side alone."""
    shares: Floats
    """Its part of the line's total, which is low among rivals."""
    usable: Mask
    """Whether the expected place could be seen."""


def find_crossings(edges: EdgePoints, picture: Image, foreground: Floats, usable: Mask, reach: int) -> Crossings:
    """Search `reach` pixels to either side. `foreground` is the probability of each pixel being the object's."""
    rows = _search(edges.lines, edges.outer, picture, foreground, usable, reach)
    return Crossings(rows[0], rows[1], rows[2], rows[3] > 0)


@kernel
def _search(lines: Floats, outer: Mask, picture: Image, foreground: Floats, usable: Mask, reach: int) -> Floats:
    size, half = len(picture), reach + _SUPPORT
    found = np.zeros((4, len(lines)))
    colours = np.empty((2 * half + 1, 3), np.float32)
    inside, along, across = np.empty(2 * half + 1), np.empty(2 * half + 1), np.zeros(2 * half + 1)
    seen = np.empty(2 * half + 1, np.bool_)
    for line in range(len(lines)):
        x0, y0, nx, ny = lines[line, 0], lines[line, 1], lines[line, 2], lines[line, 3]
        if not usable[int(y0 + 0.5), int(x0 + 0.5)]:
            continue
        found[3, line] = 1
        tx, ty = round(-ny), round(nx)
        for n in range(2 * half + 1):
            x, y = min(max(x0 + (n - half) * nx, 1.0), size - 2.501), min(max(y0 + (n - half) * ny, 1.0), size - 2.501)
            i, j, row, column = int(y), int(x), int(y + 0.5), int(x + 0.5)
            s, t = np.float32(x - j), np.float32(y - i)
            sideways = np.float32(0)
            for k in range(3):
                a, b = np.float32(picture[i, j, k]), np.float32(picture[i, j + 1, k])
                c, d = np.float32(picture[i + 1, j, k]), np.float32(picture[i + 1, j + 1, k])
                colours[n, k] = a + s * (b - a) + t * (c - a + s * (a - b - c + d))
                step = np.float32(picture[row + ty, column + tx, k]) - np.float32(picture[row - ty, column - tx, k])
                sideways += step * step
            seen[n] = usable[row, column]
            inside[n], along[n] = foreground[row, column] if seen[n] else 0.5, sideways / (tx * tx + ty * ty)
        for n in range(1, 2 * half):
            red, green = colours[n + 1, 0] - colours[n - 1, 0], colours[n + 1, 1] - colours[n - 1, 1]
            across[n] = math.sqrt(red * red + green * green + (colours[n + 1, 2] - colours[n - 1, 2]) ** 2)
        best, total = 0.0, 1e-9
        for n in range(_SUPPORT, 2 * half + 1 - _SUPPORT):
            if across[n] <= across[n - 1] or across[n] < across[n + 1] or not (seen[n - 1] and seen[n + 1]):
                continue
            separation = 0.0
            for k in range(1, _SUPPORT + 1):
                separation += (inside[n - k] - inside[n + k]) / _SUPPORT
            if not outer[line]:
                separation = 0.0
            region = max(_EDGE_ALONE + (1 - _EDGE_ALONE) * separation, 0.0)
            parallel = across[n] ** 2 / (across[n] ** 2 + along[n])
            strength = across[n] / (across[n] + _HALF_EDGE) * parallel**2 * region
            offset = n - half + (across[n - 1] - across[n + 1]) / (2 * (across[n - 1] - 2 * across[n] + across[n + 1]))
            vote = strength**2 / (1 + (2 * offset / reach) ** 2)
            total += vote
            if vote > best:
                best, found[0, line], found[1, line] = vote, offset, strength
        found[2, line] = best / total
    return found
