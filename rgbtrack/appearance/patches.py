"""Aligns small patches of an expected picture with the real one, whatever the local brightness and contrast."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rgbtrack.arrays import Floats, Image, Mask
from rgbtrack.compiled import kernel

SIDE = 10
"""Pixels of a patch."""
_ROW = 3 * SIDE
_SIZE = SIDE * _ROW
_FLAT = 2.5
"""Grey levels. A patch that varies less than this is noise."""
_FULL_CONTRAST = 10.0
_INDEPENDENT_SAMPLES = 10.0
"""Neighbouring pixels and channels err together, so a patch is worth about this many."""
_BEST_DEVIATION = 0.5
"""Pixels. No match is trusted further than this."""


@dataclass(frozen=True, eq=False)
class Patches:
    """One row per patch that had enough known pixels and some pattern."""

    pixels: Floats
    """(N, 2): a pixel on the surface near the patch's middle."""
    shifts: Floats
    """(N, 2): where the patch was found, relative to where it was expected."""
    information: Floats
    """(N, 3): xx, xy and yy of the shift's inverse covariance."""
    correlations: Floats
    """(N,): −1 to 1, at the place found."""
    contrasts: Floats
    """(N,): the expected patch's standard deviation in grey levels."""

    @property
    def weights(self) -> Floats:
        """0 to 1: a faint patch has a smaller say."""
        return np.minimum(self.contrasts / _FULL_CONTRAST, 1)

    @cached_property
    def qualities(self) -> Floats:
        """0 to 1: alike, and where it was expected."""
        return np.clip((self.correlations - 0.45) / 0.3, 0, 1) * np.clip(2 - self.misfits / 1.75, 0, 1)

    @property
    def misfits(self) -> Floats:
        """How far each patch moved, in pixels, leaving out any slide along an edge."""
        x, y = self.shifts.T
        xx, xy, yy = self.information.T
        return np.sqrt(np.maximum(xx * x * x + 2 * xy * x * y + yy * y * y, 0) / np.maximum(np.maximum(xx, yy), 1e-9))


def align_patches(expected: Floats, known: Mask, picture: Image, usable: Mask, count: int, search: int = 0) -> Patches:
    """Up to about `count` patches on a grid. They are sought `search` pixels around, and then followed downhill."""
    stride = max(3, round(math.sqrt(np.count_nonzero(known) / count)))
    rows = _align(expected, known & usable, picture.reshape(len(picture), -1), stride, search)
    return Patches(rows[:, :2], rows[:, 2:4], rows[:, 4:7], rows[:, 7], rows[:, 8])


@kernel
def _align(expected: Floats, known: Mask, picture: Image, stride: int, search: int) -> Floats:
    size = len(known)
    rows = np.empty(((size // stride + 1) ** 2, 9))
    # Rows: the weights, the template, its two gradients, and the picture's patch.
    work = np.empty((5, _SIZE), np.float32)
    count = 0
    for top in range(1, size - SIDE - 1, stride):
        for left in range(1, size - SIDE - 1, stride):
            if not known[top + SIDE // 2, left + SIDE // 2]:
                continue
            pixels = _cut_template(expected, known, left, top, work)
            if pixels < 0.4 * SIDE * SIDE:
                continue
            energy, xx, xy, yy = _dot(work, 1, 1), _dot(work, 2, 2), _dot(work, 2, 3), _dot(work, 3, 3)
            contrast = math.sqrt(energy / (3 * pixels))
            if contrast < _FLAT:
                continue
            # Damping keeps a patch on a straight edge from sliding along it.
            damping = 0.02 * (xx + yy) + 1e-3
            determinant = (xx + damping) * (yy + damping) - xy * xy
            dx, dy, correlation = 0.0, 0.0, -1.0
            for v in range(-search, search + 1 if search else 0):
                for u in range(-search, search + 1):
                    here = _compare(picture, left + u, top + v, work, pixels, energy)[0] - 0.004 * (u * u + v * v)
                    if here > correlation:
                        dx, dy, correlation = float(u), float(v), here
            for _ in range(5):
                correlation, gain = _compare(picture, left + dx, top + dy, work, pixels, energy)
                ex = correlation * _dot(work, 2, 1) - gain * _dot(work, 2, 4)
                ey = correlation * _dot(work, 3, 1) - gain * _dot(work, 3, 4)
                step_x = ((yy + damping) * ex - xy * ey) / determinant
                step_y = ((xx + damping) * ey - xy * ex) / determinant
                length = math.sqrt(step_x * step_x + step_y * step_y)
                dx, dy = dx + step_x / max(1.0, length / 1.5), dy + step_y / max(1.0, length / 1.5)
                if length < 0.1 or gain == 0:
                    break
            # Information is (noise × H⁻¹ + floor × I)⁻¹.
            noise = (
                energy * (2.02 - 2 * correlation) / _INDEPENDENT_SAMPLES / max(xx * yy - xy * xy, 1e-4 * determinant)
            )
            a, b, c = noise * yy + _BEST_DEVIATION**2, -noise * xy, noise * xx + _BEST_DEVIATION**2
            row = rows[count]
            row[0], row[1], row[2], row[3] = left + SIDE // 2, top + SIDE // 2, dx, dy
            row[4], row[5], row[6] = c / (a * c - b * b), -b / (a * c - b * b), a / (a * c - b * b)
            row[7], row[8] = correlation, contrast
            count += 1
    return rows[:count]


@kernel
def _dot(work: Floats, a: int, b: int) -> float:
    total = np.float32(0)
    for i in range(_SIZE):
        total += work[a, i] * work[b, i]
    return float(total)


@kernel
def _cut_template(expected: Floats, known: Mask, left: int, top: int, work: Floats) -> int:
    """Fill the first four rows of `work`, each with its channel means removed; return the pixels used."""
    pixels = 0
    for v in range(SIDE):
        for u in range(SIDE):
            x, y = left + u, top + v
            whole = known[y, x] & known[y, x - 1] & known[y, x + 1] & known[y - 1, x] & known[y + 1, x]
            weight = np.float32(whole)
            pixels += whole
            for k in range(3):
                i = v * _ROW + 3 * u + k
                work[0, i], work[1, i] = weight, weight * expected[y, x, k]
                work[2, i] = np.float32(0.5) * weight * (expected[y, x + 1, k] - expected[y, x - 1, k])
                work[3, i] = np.float32(0.5) * weight * (expected[y + 1, x, k] - expected[y - 1, x, k])
    for row in range(1, 4):
        red, green, blue = _channel_sums(work, row)
        for i in range(SIDE * SIDE):
            share = work[0, 3 * i] / np.float32(max(pixels, 1))
            work[row, 3 * i] -= red * share
            work[row, 3 * i + 1] -= green * share
            work[row, 3 * i + 2] -= blue * share
    return pixels


@kernel
def _channel_sums(work: Floats, row: int) -> tuple[np.float32, np.float32, np.float32]:
    red = green = blue = np.float32(0)
    for i in range(SIDE * SIDE):
        red, green, blue = red + work[row, 3 * i], green + work[row, 3 * i + 1], blue + work[row, 3 * i + 2]
    return red, green, blue


@kernel
def _compare(picture: Image, x: float, y: float, work: Floats, pixels: int, energy: float) -> tuple[float, float]:
    """Sample the picture's patch into `work`; return its correlation, and the gain that matches its contrast."""
    if not (0 <= x < len(picture) - SIDE and 0 <= y < len(picture) - SIDE):
        return 0.0, 0.0
    left, top = int(x), int(y)
    s, t = np.float32(x - left), np.float32(y - top)
    for v in range(SIDE):
        upper, lower = picture[top + v, 3 * left :], picture[top + v + 1, 3 * left :]
        weights, patch = work[0, v * _ROW :], work[4, v * _ROW :]
        for i in range(_ROW):
            a, b, c, d = np.float32(upper[i]), np.float32(upper[i + 3]), np.float32(lower[i]), np.float32(lower[i + 3])
            patch[i] = weights[i] * (a + s * (b - a) + t * (c - a + s * (a - b - c + d)) - np.float32(128))
    red, green, blue = _channel_sums(work, 4)
    found = max(_dot(work, 4, 4) - (red * red + green * green + blue * blue) / pixels, 0.0) + 3 * pixels
    return _dot(work, 1, 4) / math.sqrt(energy * found), math.sqrt(energy / found)
