"""Finds small patches of the object's surface in a picture, whatever the local brightness and contrast."""

import math
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.compiled import kernel
from rgbtrack.render.raster import project_points

SIDE = 10
"""Pixels of a patch."""
_ROW = 32
"""A row's 30 values, padded so that loops over it vectorise."""
_SIZE = SIDE * _ROW
_CHANNELS = np.array([[i % _ROW % 3 == k for i in range(_SIZE)] for k in range(3)], np.float32)
_FLAT = 2.5
"""Grey levels. A patch that varies less than this is noise."""
_FULL_CONTRAST = 10.0
_INDEPENDENT_SAMPLES = 10.0
"""Neighbouring pixels and channels err together, so a patch is worth about this many."""
_BEST_DEVIATION = 0.5
"""Pixels. No match is trusted further than this."""


@dataclass(frozen=True, eq=False)
class Templates:
    """Patches of an expected picture that have enough known pixels and some pattern."""

    points: Floats
    """(N, 3): each one's middle, in the model's frame."""
    values: Floats
    """(N, 4, _SIZE): which pixels count, then the colours and their two gradients, each less its channel means."""
    sums: Floats
    """(N, 7): the pixel count; the products of colour with itself, with x and with y; and xx, xy, yy."""


@dataclass(frozen=True, eq=False)
class Patches:
    """Templates as they were found in a picture."""

    matches: Floats
    """(N, 9), as the solver takes them. Only those that look alike have a weight."""
    pixels: Floats
    """(N, 2): where each was expected."""
    correlations: Floats
    """(N,): −1 to 1, at the place found."""
    qualities: Floats
    """(N,): 0 to 1: alike, and where it was expected."""
    weights: Floats
    """(N,): 0 to 1: a faint patch has a smaller say."""


def cut_templates(expected: Floats, known: Mask, depth: Floats, pose: Pose, focal: float, count: int) -> Templates:
    """Up to about `count` patches on a grid, from a square crop with the z-buffer `depth` at `pose`."""
    stride = max(3, round(math.sqrt(np.count_nonzero(known) / count)))
    return Templates(*_cut(expected.reshape(len(known), -1), known, depth, pose, focal, stride))


def find_patches(
    templates: Templates, pose: Pose, focal: float, picture: Image, usable: Mask, search: int = 0, weight: float = 1.0
) -> Patches:
    """Each template is sought `search` pixels around its place at `pose`, and then followed downhill."""
    pixels = project_points(templates.points, pose, focal, len(picture))
    rows = picture.reshape(len(picture), -1)
    return Patches(*_find(templates.points, templates.values, templates.sums, pixels, rows, usable, search, weight))


@kernel
def _cut(
    expected: Floats, known: Mask, depth: Floats, pose: Pose, focal: float, stride: int
) -> tuple[Floats, Floats, Floats]:
    size, half = len(known), SIDE // 2
    places = [
        (x, y)
        for y in range(half + 1, size - half - 1, stride)
        for x in range(half + 1, size - half - 2, stride)
        if known[y, x]
    ]
    points, values, sums = (
        np.empty((len(places), 3)),
        np.empty((len(places), 4, _SIZE), np.float32),
        np.empty((len(places), 7)),
    )
    count = 0
    for x, y in places:
        work = values[count]
        pixels = _fill_template(expected, known, x - half, y - half, work)
        if pixels < 0.4 * SIDE * SIDE or _dot(work[1], work[1]) < _FLAT**2 * 3 * pixels:
            continue
        sums[count, 0] = pixels
        for column, (a, b) in enumerate(((1, 1), (1, 2), (1, 3), (2, 2), (2, 3), (3, 3))):
            sums[count, column + 1] = _dot(work[a], work[b])
        z = depth[y, x]
        px, py = (x - (size - 1) / 2) / focal * z - pose[0, 3], (y - (size - 1) / 2) / focal * z - pose[1, 3]
        for k in range(3):
            points[count, k] = pose[0, k] * px + pose[1, k] * py + pose[2, k] * (z - pose[2, 3])
        count += 1
    return points[:count], values[:count], sums[:count]


@kernel
def _fill_template(expected: Floats, known: Mask, left: int, top: int, work: Floats) -> int:
    """Fill a template's four rows, and return the pixels used."""
    pixels = 0
    for v in range(SIDE):
        y, at = top + v, v * _ROW
        work[0, at + _ROW - 2] = work[0, at + _ROW - 1] = 0
        for u in range(SIDE):
            x = left + u
            whole = known[y, x] & known[y, x - 1] & known[y, x + 1] & known[y - 1, x] & known[y + 1, x]
            work[0, at + 3 * u] = work[0, at + 3 * u + 1] = work[0, at + 3 * u + 2] = whole
            pixels += whole
        above, row, below = expected[y - 1, 3 * left :], expected[y, 3 * left - 3 :], expected[y + 1, 3 * left :]
        weights, colours, across, down = work[0, at:], work[1, at:], work[2, at:], work[3, at:]
        for i in range(_ROW):
            colours[i] = weights[i] * row[i + 3]
            across[i] = np.float32(0.5) * weights[i] * (row[i + 6] - row[i])
            down[i] = np.float32(0.5) * weights[i] * (below[i] - above[i])
    for layer in range(1, 4):
        line, share = work[layer], np.float32(1 / max(pixels, 1))
        red, green, blue = (
            _dot(line, _CHANNELS[0]) * share,
            _dot(line, _CHANNELS[1]) * share,
            _dot(line, _CHANNELS[2]) * share,
        )
        for i in range(_SIZE):
            line[i] -= work[0, i] * (red * _CHANNELS[0, i] + green * _CHANNELS[1, i] + blue * _CHANNELS[2, i])
    return pixels


@kernel
def _dot(a: Floats, b: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _find(
    points: Floats,
    values: Floats,
    sums: Floats,
    pixels: Floats,
    picture: Image,
    usable: Mask,
    search: int,
    weight: float,
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    size, half, patch = len(usable), SIDE // 2, np.empty(_SIZE, np.float32)
    matches, places, scores = np.empty((len(points), 9)), np.empty((len(points), 2)), np.empty((3, len(points)))
    count = 0
    for n in range(len(points)):
        x, y, work = pixels[n, 0], pixels[n, 1], values[n]
        if not (half < x < size - half - 1 and half < y < size - half - 1):
            continue
        i, j = int(y + 0.5), int(x + 0.5)
        if not (usable[i - 2, j - 2] and usable[i - 2, j + 2] and usable[i + 2, j - 2] and usable[i + 2, j + 2]):
            continue
        used, energy, along_x, along_y = sums[n, 0], sums[n, 1], sums[n, 2], sums[n, 3]
        xx, xy, yy = sums[n, 4], sums[n, 5], sums[n, 6]
        # Damping keeps a patch on a straight edge from sliding along it.
        damping = 0.02 * (xx + yy) + 1e-3
        determinant = (xx + damping) * (yy + damping) - xy * xy
        dx, dy, correlation = 0.0, 0.0, -1.0
        for v in range(-search, search + 1 if search else 0):
            for u in range(-search, search + 1):
                here = _compare(picture, x - half + u, y - half + v, work, patch, used, energy)[0] - 0.004 * (
                    u * u + v * v
                )
                if here > correlation:
                    dx, dy, correlation = float(u), float(v), here
        for _ in range(5):
            correlation, gain, seen_x, seen_y = _compare(
                picture, x - half + dx, y - half + dy, work, patch, used, energy
            )
            ex, ey = correlation * along_x - gain * seen_x, correlation * along_y - gain * seen_y
            step_x = ((yy + damping) * ex - xy * ey) / determinant
            step_y = ((xx + damping) * ey - xy * ex) / determinant
            length = math.sqrt(step_x * step_x + step_y * step_y)
            dx, dy = dx + step_x / max(1.0, length / 1.5), dy + step_y / max(1.0, length / 1.5)
            if length < 0.15 or gain == 0:
                break
        # Information is (noise × H⁻¹ + floor × I)⁻¹.
        noise = energy * (2.02 - 2 * correlation) / _INDEPENDENT_SAMPLES / max(xx * yy - xy * xy, 1e-4 * determinant)
        a, b, c = noise * yy + _BEST_DEVIATION**2, -noise * xy, noise * xx + _BEST_DEVIATION**2
        a, b, c = c / (a * c - b * b), -b / (a * c - b * b), a / (a * c - b * b)
        row = matches[count]
        row[0], row[1], row[2], row[3], row[4] = points[n, 0], points[n, 1], points[n, 2], x + dx, y + dy
        row[5], row[6], row[7], row[8] = a, b, c, weight * _unit((correlation - 0.5) / 0.3)
        misfit = math.sqrt(
            max(a * dx * dx + 2 * b * dx * dy + c * dy * dy, 0.0) / max(a, c, 1e-9)
        )  # less any slide along an edge
        places[count, 0], places[count, 1], scores[0, count] = x, y, correlation
        scores[1, count] = _unit((correlation - 0.45) / 0.3) * _unit(2 - misfit / 1.75)
        scores[2, count] = _unit(math.sqrt(energy / (3 * used)) / _FULL_CONTRAST)
        count += 1
    return matches[:count], places[:count], scores[0, :count], scores[1, :count], scores[2, :count]


@kernel
def _unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@kernel
def _compare(
    picture: Image, x: float, y: float, work: Floats, patch: Floats, pixels: float, energy: float
) -> tuple[float, float, float, float]:
    """The correlation with the picture's patch, the gain that matches its contrast, and its two gradient sums."""
    if not (0 <= x < len(picture) - SIDE - 1 and 0 <= y < len(picture) - SIDE):
        return 0.0, 0.0, 0.0, 0.0
    left, top = int(x), int(y)
    s, t = np.float32(x - left), np.float32(y - top)
    for v in range(SIDE):
        upper, lower, out = picture[top + v, 3 * left :], picture[top + v + 1, 3 * left :], patch[v * _ROW :]
        for i in range(_ROW):
            a, b, c, d = np.float32(upper[i]), np.float32(upper[i + 3]), np.float32(lower[i]), np.float32(lower[i + 3])
            out[i] = a + s * (b - a) + t * (c - a + s * (a - b - c + d)) - np.float32(128)
    red = green = blue = squares = colour = across = down = np.float32(0)
    for i in range(_SIZE):
        value = patch[i] * work[0, i]
        red, green, blue = (
            red + value * _CHANNELS[0, i],
            green + value * _CHANNELS[1, i],
            blue + value * _CHANNELS[2, i],
        )
        squares, colour = squares + value * value, colour + value * work[1, i]
        across, down = across + value * work[2, i], down + value * work[3, i]
    found = max(float(squares - (red * red + green * green + blue * blue) / pixels), 0.0) + 3 * pixels
    return float(colour) / math.sqrt(energy * found), math.sqrt(energy / found), float(across), float(down)
