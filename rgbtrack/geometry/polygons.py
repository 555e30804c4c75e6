"""Splits a flat polygon into triangles."""

import mapbox_earcut
import numpy as np

from rgbtrack.arrays import Floats


def triangles_of(points: Floats) -> list[list[int]]:
    """Triples of indices into a polygon's corners (N, 3), which may be concave."""
    if len(points) == 3:
        return [[0, 1, 2]]
    normal = np.cross(points - points[0], np.roll(points, -1, axis=0) - points[0]).sum(axis=0)
    flat = np.ascontiguousarray(np.delete(points, np.argmax(abs(normal)), axis=1), np.float64)
    found = mapbox_earcut.triangulate_float64(flat, np.array([len(points)], np.uint32)).reshape(-1, 3).tolist()
    return found or [[0, n, n + 1] for n in range(1, len(points) - 1)]  # one that is far from flat can cross itself
