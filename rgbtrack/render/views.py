"""Silhouettes of a mesh from all around, precomputed for matching against masks."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Integers, Mask
from rgbtrack.geometry.crop import square_pinhole
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.transforms import make_pose, rotation_facing, sphere_directions
from rgbtrack.render.raster import rasterise

VIEW_COUNT = 512
"""About 9° apart."""
VIEW_DISTANCE = 4.0
"""Diameters from the camera."""
CANVAS = 80
"""Cells a side of a normalised silhouette."""
SPREAD = 13.0
"""Cells that a normalised silhouette's root-mean-square radius spans."""
STEPS_PER_CELL = 8
_RENDER_SIZE = 128


@dataclass(frozen=True, eq=False)
class Views:
    """Silhouettes normalised by centroid and spread, so that distance and position drop out."""

    rotations: Floats
    """(V, 3, 3): `camera_from_object` of each view."""
    distances: Integers
    """(CANVAS², V) int8: steps outside (+) or inside (−) the outline. Views run last, to be compared at once."""
    areas: Floats
    """(V,) in cells."""
    origins: Floats
    """(V, 2): cells from the centroid to where the object's origin projects."""


def centroid_and_spread(mask: Mask) -> tuple[Floats, float]:
    """A mask's centroid (x, y) and its root-mean-square distance from it."""
    moments = cv2.moments(mask.view(np.uint8))
    area = max(moments["m00"], 1)
    spread = np.sqrt((moments["mu20"] + moments["mu02"]) / area)
    return np.array([moments["m10"], moments["m01"]]) / area, max(spread, 1.0)


def precompute_views(mesh: Mesh) -> Views:
    """The views of a centred mesh."""
    distance = VIEW_DISTANCE * mesh.diameter
    radius = np.linalg.norm(mesh.vertices, axis=1).max()
    pinhole = square_pinhole((_RENDER_SIZE / 2 - 2) * np.sqrt(distance**2 - radius**2) / radius, _RENDER_SIZE)
    rotations = np.array([rotation_facing(direction) for direction in sphere_directions(VIEW_COUNT)])

    def normalised(rotation: Floats) -> tuple[Floats, float, Floats]:
        silhouette = rasterise(mesh, make_pose(rotation, (0, 0, distance)), pinhole)[0] > 0
        centroid, spread = centroid_and_spread(silhouette)
        scale = SPREAD / spread
        # Distances are measured on a canvas of twice the cells, for sub-cell precision.
        shift = CANVAS - 0.5 - 2 * scale * centroid
        fine_from_render = np.array([[2 * scale, 0, shift[0]], [0, 2 * scale, shift[1]]])
        fine = (cv2.warpAffine(silhouette * np.uint8(255), fine_from_render, (2 * CANVAS,) * 2) > 127).view(np.uint8)
        signed = cv2.distanceTransform(1 - fine, cv2.DIST_L2, 3) - cv2.distanceTransform(fine, cv2.DIST_L2, 3)
        signed = np.clip(signed - np.sign(signed) / 2, -64, 64)
        cells = cv2.resize(signed, (CANVAS, CANVAS), interpolation=cv2.INTER_AREA) / 2
        steps = np.clip(np.round(cells * STEPS_PER_CELL), -127, 127).astype(np.int8).ravel()
        return steps, float((np.count_nonzero(silhouette) or 1) * scale**2), (pinhole.cx - centroid) * scale

    with ThreadPoolExecutor(2) as threads:
        distances, areas, origins = zip(*threads.map(normalised, rotations), strict=True)
    return Views(rotations, np.ascontiguousarray(np.transpose(distances), np.int8), np.array(areas), np.array(origins))
