"""Finds, to a small part of a pixel, how far a picture lies from a drawing.

In each small patch the picture is fitted by a mix of the drawing's layers and a slope, which takes care of light,
shadow and background. What is left over says how far the mix must shift, and how sure that is. Outlines, creases and
patterns are all found this way, and edges that lie close together do not pull at each other.
"""

import math
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Integers, Mask
from rgbtrack.compiled import kernel
from rgbtrack.refine.close_up import CloseUp

_HALF = 4
_SIDE = 2 * _HALF + 1
_WINDOW = np.exp(-np.square(np.indices((_SIDE, _SIDE)) - _HALF).sum(axis=0) / 36).astype(np.float32)
_STRIDE, _ROUGH_STRIDE, _MOST_PATCHES = 4, 6, 600
_LEVEL, _SLOPE_X, _SLOPE_Y, _LIGHT, _BY_X, _BY_Y, _BY_GAMMA, _BY_BLUR, _BY_SHUTTER, _COLUMNS = *range(6, 15), 16
"""The columns of a patch's fit. The layers come before them, and the last is padding, so that loops vectorise."""
_RIDGE = 0.0007
"""A layer that varies by less than the root of this in a patch is not scaled up to fit noise."""
_ERR_TOGETHER = 8.0
"""Pixels."""
_BEST_DEVIATION = 0.15
"""Pixels. No shift is trusted further than this."""
_SLIDE = 0.06
"""Of what a patch knows across an edge: so much of what it seems to know along it is the pixel grid's doing."""
_LEAST_PIXELS = 12.0
_IN_FOCUS, _SURE_BLUR = 0.5, 0.3
"""Pixels of shift past which a patch says little of the blur, and square pixels to which it can say it."""


@dataclass(frozen=True, eq=False)
class Shifts:
    """For N patches."""

    pixels: Floats
    """(N, 2): from the drawing to the picture."""
    sureness: Floats
    """(N, 2, 2): the square root of their information."""
    by_gamma: Floats
    """(N, 2): their derivative."""
    focus: Floats
    """For `Optics.refocused`."""


def patch_centres(layers: Floats, allowed: Mask, least_step: float, rough: bool = False) -> Integers:
    """(N, 2): in each cell of a grid, the pixel where the layers change most, if by `least_step` over two pixels."""
    centres = _steepest(layers, allowed, least_step, stride := _ROUGH_STRIDE if rough else _STRIDE)
    if len(centres) > _MOST_PATCHES:
        return _steepest(layers, allowed, least_step, round(stride * math.sqrt(len(centres) / _MOST_PATCHES)))
    return centres


def find_shifts(close_up: CloseUp, layers: Floats, usable: Mask, centres: Integers, speeds: Floats) -> Shifts:
    """`speeds` (N, 2) are the pixels that each patch moves in a frame."""
    return Shifts(*_find(close_up.light, close_up.by_gamma, close_up.gamma, layers, usable, centres, speeds))


@kernel
def _steepest(layers: Floats, allowed: Mask, least_step: float, stride: int) -> Integers:
    first, stop = _HALF + 1, len(allowed) - _HALF - 1
    centres, count = np.empty(((stop // stride + 1) ** 2, 2), np.int64), 0
    for top in range(first, stop, stride):
        for left in range(first, stop, stride):
            best = least_step**2
            for y in range(top, min(top + stride, stop)):
                for x in range(left, min(left + stride, stop)):
                    if allowed[y, x]:
                        step = 0.0
                        for k in range(layers.shape[2]):
                            step += (layers[y, x + 1, k] - layers[y, x - 1, k]) ** 2
                            step += (layers[y + 1, x, k] - layers[y - 1, x, k]) ** 2
                        if step > best:
                            best, centres[count, 0], centres[count, 1] = step, x, y
            count += best > least_step**2
    return centres[:count]


@kernel
def _find(
    light: Floats, by_gamma: Floats, gamma: float, layers: Floats, usable: Mask, centres: Integers, speeds: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    shifts, sureness = np.zeros((len(centres), 2)), np.zeros((len(centres), 2, 2))
    changes, focus = np.zeros((len(centres), 2)), np.zeros((2, 3))
    rows, mix = np.zeros((_SIDE * _SIDE, _COLUMNS), np.float32), np.empty((_SIDE + 2, _SIDE + 2), np.float32)
    products = np.zeros((_COLUMNS, _COLUMNS))
    for n in range(len(centres)):
        x, y = centres[n, 0], centres[n, 1]
        _fill_picture(rows, light, by_gamma, layers, usable, x, y)
        _multiply(rows, products, _LIGHT + 1)
        pixels = products[_LEVEL, _LEVEL]
        if pixels < _LEAST_PIXELS:
            continue
        mean, mean_change = products[_LEVEL, _LIGHT] / pixels, products[_LEVEL, _BY_GAMMA] / pixels
        # Another gamma also changes the contrast, which shifts nothing.
        contrast = (products[_LIGHT, _BY_GAMMA] - pixels * mean * mean_change) / (
            products[_LIGHT, _LIGHT] - pixels * mean * mean + 1e-12
        )
        _eliminate(products, pixels)
        for v in range(_SIDE + 2):
            for u in range(_SIDE + 2):
                value = 0.0
                for k in range(layers.shape[2]):
                    value += products[k, _LIGHT] * layers[y + v - _HALF - 1, x + u - _HALF - 1, k]
                mix[v, u] = value
        _fill_derivatives(rows, mix, speeds[n, 0], speeds[n, 1])
        _multiply(rows, products, _COLUMNS - 1)
        _eliminate(products, pixels)

        xx, xy, yy = products[_BY_X, _BY_X], products[_BY_X, _BY_Y], products[_BY_Y, _BY_Y]
        pull_x, pull_y = products[_BY_X, _LIGHT], products[_BY_Y, _LIGHT]
        dx, dy = _damped_step(xx, xy, yy, pull_x, pull_y)
        one_level = gamma / 255 * max(mean + light[y, x], 1e-5) ** (1 - 1 / gamma)
        left_over = max(products[_LIGHT, _LIGHT] - dx * pull_x - dy * pull_y, 0.0) / pixels
        variance = _ERR_TOGETHER * (left_over + one_level**2)
        shifts[n, 0], shifts[n, 1] = dx, dy
        changes[n, 0], changes[n, 1] = _damped_step(
            xx, xy, yy, products[_BY_X, _BY_GAMMA] - contrast * pull_x, products[_BY_Y, _BY_GAMMA] - contrast * pull_y
        )
        _fill_root(sureness[n], xx / variance, xy / variance, yy / variance)

        weight = (
            1 / (1 + (dx * dx + dy * dy) / _IN_FOCUS**2) / (variance + products[_BY_BLUR, _BY_BLUR] * _SURE_BLUR**2)
        )
        for k in range(2):
            row = products[_BY_BLUR + k]
            focus[k, 0] += weight * row[_BY_BLUR]
            focus[k, 1] += weight * row[_BY_SHUTTER]
            focus[k, 2] += weight * (row[_LIGHT] - dx * row[_BY_X] - dy * row[_BY_Y])
    return shifts, sureness, changes, focus


@kernel
def _fill_picture(rows: Floats, light: Floats, by_gamma: Floats, layers: Floats, usable: Mask, x: int, y: int) -> None:
    """Values are taken from the middle pixel's, or single precision would not do."""
    for v in range(_SIDE):
        for u in range(_SIDE):
            i, j, at = np.uint32(y + v - _HALF), np.uint32(x + u - _HALF), v * _SIDE + u
            weight = _WINDOW[v, u] if usable[i, j] else np.float32(0)
            for k in range(layers.shape[2]):
                rows[at, k] = weight * (layers[i, j, k] - layers[y, x, k])
            rows[at, _LEVEL] = weight
            rows[at, _SLOPE_X], rows[at, _SLOPE_Y] = weight * (u / _HALF - 1), weight * (v / _HALF - 1)
            rows[at, _LIGHT] = weight * (light[i, j] - light[y, x])
            rows[at, _BY_GAMMA] = weight * (by_gamma[i, j] - by_gamma[y, x])


@kernel
def _fill_derivatives(rows: Floats, mix: Floats, speed_x: float, speed_y: float) -> None:
    """Of the mix: by a shift, by the square of the blur, and by the square of the shutter."""
    for v in range(_SIDE):
        for u in range(_SIDE):
            at, middle = v * _SIDE + u, mix[v + 1, u + 1]
            left, right, above, below = mix[v + 1, u], mix[v + 1, u + 2], mix[v, u + 1], mix[v + 2, u + 1]
            xx, yy = left + right - 2 * middle, above + below - 2 * middle
            xy = (mix[v, u] + mix[v + 2, u + 2] - mix[v, u + 2] - mix[v + 2, u]) / 4
            weight = rows[at, _LEVEL]
            rows[at, _BY_X], rows[at, _BY_Y] = weight * (left - right) / 2, weight * (above - below) / 2
            rows[at, _BY_BLUR] = weight * (xx + yy) / 2
            rows[at, _BY_SHUTTER] = weight * (xx * speed_x**2 + 2 * xy * speed_x * speed_y + yy * speed_y**2) / 24


@kernel
def _multiply(rows: Floats, products: Floats, count: int) -> None:
    """The first `count` columns times each column."""
    sums = np.empty((4, _COLUMNS), np.float32)
    for i in range(0, count, 4):  # four at a time, so that no sum waits for its last term
        for j in range(_COLUMNS):
            sums[0, j] = sums[1, j] = sums[2, j] = sums[3, j] = 0
        for at in range(_SIDE * _SIDE):
            a, b, c, d = rows[at, i], rows[at, i + 1], rows[at, i + 2], rows[at, i + 3]
            for j in range(_COLUMNS):
                value = rows[at, j]
                sums[0, j] += a * value
                sums[1, j] += b * value
                sums[2, j] += c * value
                sums[3, j] += d * value
        for k in range(4):
            for j in range(_COLUMNS):
                products[i + k, j] = sums[k, j]


@kernel
def _eliminate(products: Floats, pixels: float) -> None:
    """Gauss-Jordan on the layers, the level and the slope. Their rows then hold the best mix for each other column,
    and the other rows the products of what it leaves."""
    for i in range(_LIGHT):
        if i != _LEVEL:
            products[i, i] += _RIDGE * pixels
        scale = 1 / products[i, i]
        for j in range(_COLUMNS):
            products[i, j] *= scale
        for row in range(_COLUMNS - 1):
            if row != i:
                factor = products[row, i]
                for j in range(_COLUMNS):
                    products[row, j] -= factor * products[i, j]


@kernel
def _damped_step(xx: float, xy: float, yy: float, pull_x: float, pull_y: float) -> tuple[float, float]:
    """Damping keeps a patch on a straight edge from sliding along it."""
    damping = 0.01 * (xx + yy) + 1e-12
    determinant = (xx + damping) * (yy + damping) - xy * xy
    return ((yy + damping) * pull_x - xy * pull_y) / determinant, ((xx + damping) * pull_y - xy * pull_x) / determinant


@kernel
def _fill_root(root: Floats, xx: float, xy: float, yy: float) -> None:
    """Its rows are the directions across and along the edge, each over its standard deviation."""
    middle, spread, angle = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy), math.atan2(2 * xy, xx - yy) / 2
    across = max(middle + spread, 0.0)
    along = max(middle - spread - _SLIDE * across, 0.0)
    across, along = (
        math.sqrt(across / (1 + across * _BEST_DEVIATION**2)),
        math.sqrt(along / (1 + along * _BEST_DEVIATION**2)),
    )
    root[0, 0], root[0, 1] = across * math.cos(angle), across * math.sin(angle)
    root[1, 0], root[1, 1] = -along * math.sin(angle), along * math.cos(angle)
