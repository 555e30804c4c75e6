"""Looks for the object's edges along short lines across where they are expected."""

import math
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.compiled import kernel
from rgbtrack.render.edges import EdgePoints
from rgbtrack.render.raster import project_points

_SUPPORT = 4
"""Samples on either side of a candidate whose colours vote for it."""
_HALF_EDGE = 14.0
"""Grey levels of difference across two pixels that make half an edge."""
_EDGE_ALONE = 0.25
"""What an edge is worth when the colours on its two sides say nothing."""
_CLEAR_EDGE, _SHARP_EDGE = 0.4, 0.7
_COLOUR_SAY = 0.6
"""A rounded object darkens towards its rim, which puts the steepest gradient too far in; colour bleeds outwards."""
CHANCE_EDGE = 0.25
"""How exactly a line finds an edge where the surface merely has a pattern."""


@dataclass(frozen=True, eq=False)
class Crossings:
    """The best edge on each line: sharp, parallel to the expected one, with the object's colours on its inner side."""

    matches: Floats
    """(N, 9), as the solver takes them. An edge that has rivals on its line weighs little."""
    rows: Floats
    """(N, 8): the expected pixel; the normal; whether that place can be seen; and, from 0 to 1, how far a clear edge
    lies within a few pixels of it, within one, and within two whatever the colours."""


def find_crossings(
    edges: EdgePoints, pose: Pose, focal: float, picture: Image, foreground: Floats, usable: Mask, reach: int
) -> Crossings:
    """Search `reach` pixels to either side of each edge point at `pose`. `foreground` is each pixel's probability."""
    pixels = project_points(edges.points, pose, focal, len(picture))
    return Crossings(*_search(edges.points, pixels, edges.lines, edges.outer, picture, foreground, usable, reach))


@kernel
def _search(
    points: Floats,
    pixels: Floats,
    lines: Floats,
    outer: Mask,
    picture: Image,
    foreground: Floats,
    usable: Mask,
    reach: int,
) -> tuple[Floats, Floats]:
    size, half = len(picture), reach + _SUPPORT
    matches, rows = np.zeros((len(lines), 9)), np.zeros((len(lines), 8))
    colours = np.empty((2 * half + 1, 3), np.float32)
    inside, along, across = np.empty(2 * half + 1), np.empty(2 * half + 1), np.zeros(2 * half + 1)
    seen = np.empty(2 * half + 1, np.bool_)
    for line in range(len(lines)):
        x0, y0, nx, ny = pixels[line, 0], pixels[line, 1], lines[line, 2], lines[line, 3]
        if not (3 <= x0 <= size - 4 and 3 <= y0 <= size - 4 and usable[int(y0 + 0.5), int(x0 + 0.5)]):
            continue
        tx, ty = round(-ny), round(nx)
        for n in range(2 * half + 1):
            x, y = min(max(x0 + (n - half) * nx, 1.0), size - 2.501), min(max(y0 + (n - half) * ny, 1.0), size - 2.501)
            i, j, row, column = np.uint32(y), np.uint32(x), np.uint32(y + 0.5), np.uint32(x + 0.5)
            seen[n] = usable[row, column]
            s, t = np.float32(x - j), np.float32(y - i)
            a, b, c, d = foreground[i, j], foreground[i, j + 1], foreground[i + 1, j], foreground[i + 1, j + 1]
            inside[n] = a + s * (b - a) + t * (c - a + s * (a - b - c + d)) if seen[n] else 0.5
            if abs(n - half) > reach + 2:
                continue
            sideways = np.float32(0)
            for k in range(3):
                a, b = np.float32(picture[i, j, k]), np.float32(picture[i, j + 1, k])
                c, d = np.float32(picture[i + 1, j, k]), np.float32(picture[i + 1, j + 1, k])
                colours[n, k] = a + s * (b - a) + t * (c - a + s * (a - b - c + d))
                step = np.float32(picture[row + ty, column + tx, k]) - np.float32(picture[row - ty, column - tx, k])
                sideways += step * step
            along[n] = sideways / (tx * tx + ty * ty)
        for n in range(_SUPPORT - 1, 2 * half + 2 - _SUPPORT):
            red, green = colours[n + 1, 0] - colours[n - 1, 0], colours[n + 1, 1] - colours[n - 1, 1]
            across[n] = math.sqrt(red * red + green * green + (colours[n + 1, 2] - colours[n - 1, 2]) ** 2)
        best, total, found, clarity = 0.0, 1e-9, 0.0, 0.0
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
            if abs(offset) < 2:
                rows[line, 7] = max(
                    rows[line, 7], min(across[n] / (across[n] + _HALF_EDGE) * parallel**2 / _SHARP_EDGE, 1.0)
                )
            vote = strength**2 / (1 + (2 * offset / reach) ** 2)
            total += vote
            if vote > best:
                best, found, clarity = vote, offset, strength
        if outer[line] and clarity > 0:
            found = _by_colour(inside, half, found)
        match, out = matches[line], rows[line]
        match[0], match[1], match[2] = points[line, 0], points[line, 1], points[line, 2]
        match[3], match[4], match[5], match[6], match[7] = x0 + found * nx, y0 + found * ny, nx * nx, nx * ny, ny * ny
        match[8] = 2 * clarity * best / total
        clear = min(clarity / (_CLEAR_EDGE if outer[line] else _CLEAR_EDGE * _EDGE_ALONE), 1.0)
        out[0], out[1], out[2], out[3], out[4] = x0, y0, nx, ny, 1
        out[5], out[6] = clear * min(max(2 - abs(found) / 2, 0.0), 1.0), clear / (1 + found * found)
    return matches, rows


@kernel
def _by_colour(inside: Floats, half: int, offset: float) -> float:
    """An edge's offset, moved towards where the object's colours end if they end clearly."""
    n = half + round(offset)
    n = min(max(n, 4), len(inside) - 5)
    high, low = (inside[n - 3] + inside[n - 4]) / 2, (inside[n + 3] + inside[n + 4]) / 2
    if high - low < 0.3:
        return offset
    place = n - 2.5 - half
    for k in range(n - 2, n + 3):
        place += min(max((inside[k] - low) / (high - low), 0.0), 1.0)
    return offset + _COLOUR_SAY * (place - offset)
