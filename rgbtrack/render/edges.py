"""Points along the edges that a mesh shows from one viewpoint, at sub-pixel precision."""

import math
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Integers, Mask, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.render.raster import NEAR, move_points

_CREASE_COSINE = math.cos(math.radians(50))
_SHORTEST_CREASE = 0.04
"""Diameters. Shorter sharp edges are a scan's noise or the decimator's."""
_DEPTH_STEP = 0.06
"""Diameters by which the surface must fall away for a fold to count as an inner edge."""
_MOST_POINTS = 600


@dataclass(frozen=True, eq=False)
class EdgePoints:
    """Evenly spaced samples of the outline and of inner edges (creases and depth steps)."""

    points: Floats
    """(N, 3) in the object's frame."""
    lines: Floats
    """(N, 4): the pixel, and the edge's unit normal in the picture, pointing off the surface."""
    outer: Mask
    """(N,): whether a sample lies on the outline."""


class EdgeTable:
    """A welded mesh's edges, each with the far vertex of the face on either side."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        corners = np.vstack([np.roll(mesh.faces, shift, axis=1) for shift in range(3)]).astype(np.int64)
        keys = corners[:, :2].min(axis=1) * len(mesh.vertices) + corners[:, :2].max(axis=1)
        order = np.argsort(keys, kind="stable")
        _, first, count = np.unique(keys[order], return_index=True, return_counts=True)
        self._edges = np.column_stack([corners[order[first]], corners[order[first + count - 1], 2]])
        a, b, c, d = mesh.vertices[self._edges.T]
        left, right = np.cross(b - a, c - a), np.cross(d - a, b - a)
        sizes = np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1)
        long_enough = np.linalg.norm(b - a, axis=1) > _SHORTEST_CREASE * mesh.diameter
        self._creases = ((left * right).sum(axis=1) < _CREASE_COSINE * sizes) & long_enough & (count > 1)
        self.has_creases = bool(np.linalg.norm(b - a, axis=1)[self._creases].sum() > 2 * mesh.diameter)

    def sample(self, pose: Pose, focal: float, depth: Floats, spacing: float) -> EdgePoints:
        """A point every `spacing` pixels along the edges that show in `depth`, a square crop's z-buffer at `pose`."""
        mesh = self._mesh
        moved = move_points(mesh.vertices, pose)
        step = _DEPTH_STEP * mesh.diameter
        return EdgePoints(*_sample(mesh.vertices, moved, self._edges, self._creases, focal, depth, spacing, step))


@kernel
def _sample(
    vertices: Floats,
    moved: Floats,
    edges: Integers,
    creases: Mask,
    focal: float,
    depth: Floats,
    spacing: float,
    step: float,
) -> tuple[Floats, Floats, Mask]:
    size = len(depth)
    screen = np.empty((len(moved), 2))
    for i in range(len(moved)):
        w = focal / max(moved[i, 2], NEAR)
        screen[i, 0], screen[i, 1] = moved[i, 0] * w + (size - 1) / 2, moved[i, 1] * w + (size - 1) / 2
    points, lines, outer = np.empty((_MOST_POINTS, 3)), np.empty((_MOST_POINTS, 4)), np.empty(_MOST_POINTS, np.bool_)
    count, along = 0, spacing / 2
    for edge in range(len(edges)):
        a, b, c, d = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
        ax, ay = screen[a, 0], screen[a, 1]
        ex, ey = screen[b, 0] - ax, screen[b, 1] - ay
        side_c = ex * (screen[c, 1] - ay) - ey * (screen[c, 0] - ax)
        side_d = ex * (screen[d, 1] - ay) - ey * (screen[d, 0] - ax)
        # The surface folds away where both faces lie on one side of their edge, whatever their winding.
        fold = side_c * side_d >= 0
        if not (fold or creases[edge]) or min(moved[a, 2], moved[b, 2]) <= NEAR:
            continue
        length = math.sqrt(ex * ex + ey * ey)
        sign = 1.0 if side_c + side_d > 0 else -1.0
        while along < length and count < _MOST_POINTS:
            s = along / length
            along += spacing
            x, y, nx, ny = ax + s * ex, ay + s * ey, sign * ey / length, -sign * ex / length
            if not (3 <= x <= size - 4 and 3 <= y <= size - 4):
                continue
            t = s * moved[a, 2] / (s * moved[a, 2] + (1 - s) * moved[b, 2])
            z = moved[a, 2] + t * (moved[b, 2] - moved[a, 2])
            beyond = depth[int(y + 0.9 * ny + 0.5), int(x + 0.9 * nx + 0.5)]
            within = depth[int(y - 0.9 * ny + 0.5), int(x - 0.9 * nx + 0.5)]
            on_outline = fold and beyond == 0
            in_sight = within > z - step
            if not (on_outline or (in_sight and (beyond > z + step if fold else beyond > z - step / 2))):
                continue
            for k in range(3):
                points[count, k] = vertices[a, k] + t * (vertices[b, k] - vertices[a, k])
            lines[count, 0], lines[count, 1], lines[count, 2], lines[count, 3] = x, y, nx, ny
            outer[count] = on_outline
            count += 1
        along = max(along - length, 0.0)
    return points[:count], lines[:count], outer[:count]
