"""Rotations that could explain a mask, found by laying its border over every precomputed silhouette."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rgbtrack.appearance.morphology import shrink
from rgbtrack.arrays import Floats, Integers, Mask
from rgbtrack.compiled import kernel
from rgbtrack.geometry.transforms import rotation_from_vector
from rgbtrack.render.views import CANVAS, SPREAD, STEPS_PER_CELL, Views, centroid_and_spread

_ROLLS = 36
_BORDER_POINTS = 64
_SCALES = (1.03, 0.96, 0.89, 0.81, 0.73, 0.64, 0.55)
"""The mask's spread over the whole silhouette's: smaller as more is hidden."""
_INSIDE_CAP, _OUTSIDE_CAP = 1.6, 5.0
"""Cells. A border point deep inside may be an occluder's edge; one outside has no excuse."""
_COST_OF_HIDING = 0.9
"""Cells of mean distance that hiding all of the object would be worth."""
_DISTINCT = 1 + 2 * math.cos(math.radians(17))
"""The trace of the rotation between two hypotheses that are just kept apart."""


@dataclass(frozen=True, eq=False)
class SilhouetteMatch:
    """A rotation, and where the whole object would lie in the crop if it were right."""

    crop_from_model: Floats
    """3×3."""
    origin: Floats
    """The pixel of the model's origin."""
    area: float
    """Pixels of the whole silhouette, hidden parts included."""


def propose_rotations(views: Views, mask: Mask, inside: Mask, count: int) -> list[SilhouetteMatch]:
    """The best distinct hypotheses. Half are picked as if nothing were hidden, so that those are never crowded out."""
    centroid, spread = centroid_and_spread(mask)
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    border = np.concatenate([np.empty((0, 1, 2), int), *contours])[:, 0]
    border = border[shrink(inside, 2)[border[:, 1], border[:, 0]]]
    if len(border) < 8:
        return []
    border = (border[np.linspace(0, len(border) - 1, _BORDER_POINTS).astype(int)] - centroid) * SPREAD / spread
    area = np.count_nonzero(mask) * (SPREAD / spread) ** 2

    chosen: list[SilhouetteMatch] = []
    for scales, total in ((_SCALES[:2], count // 2), (_SCALES[2:], count)):
        placements = _placements(scales)
        costs, best = _compare(views.distances, views.areas, border, area, placements)
        rotations = np.array([match.crop_from_model.ravel() for match in chosen]).reshape(-1, 9)
        for index in np.argsort(costs, axis=None)[: 40 * count]:
            roll, view = divmod(int(index), len(views.areas))
            unroll = rotation_from_vector(np.array([0, 0, -2 * math.pi * roll / _ROLLS]))
            rotation = unroll @ views.rotations[view]
            scale, *shift = placements[best[roll, view]]
            pixels_per_cell = spread / SPREAD / scale
            whole = views.areas[view] * pixels_per_cell**2
            alike = np.flatnonzero(rotations @ rotation.ravel() > _DISTINCT)
            if any(abs(chosen[other].area / whole - 1) < 0.25 for other in alike):
                continue
            origin = centroid + unroll[:2, :2] @ (views.origins[view] - shift) * pixels_per_cell
            chosen.append(SilhouetteMatch(rotation, origin, whole))
            rotations = np.vstack([rotations, rotation.ravel()])
            if len(chosen) >= total:
                break
    return chosen


@cache
def _placements(scales: tuple[float, ...]) -> Floats:
    """Rows of scale and shift. The more is hidden, the further the mask's centroid may be from the silhouette's."""
    rows = []
    for scale in scales:
        reach = 2.2 + 27 * max(1 - scale, 0)
        steps = np.arange(-12, 13) * (1.5 if scale > 0.85 else 2.0)
        rows += [(scale, x, y) for x in steps for y in steps if math.hypot(x, y) <= reach]
    return np.array(rows)


@kernel
def _compare(
    distances: Integers, areas: Floats, border: Floats, area: float, placements: Floats
) -> tuple[Floats, Integers]:
    """For each roll and view, the least cost over all placements, and that placement."""
    count = len(areas)
    costs, best = np.full((_ROLLS, count), np.inf, np.float32), np.zeros((_ROLLS, count), np.int32)
    capped, hiding = np.empty(distances.shape, np.uint8), np.empty(count, np.float32)
    totals = np.empty(count, np.uint16)
    scale = 0.0
    for placement in range(len(placements)):
        if placements[placement, 0] != scale:
            scale = placements[placement, 0]
            inner, outer = int(_INSIDE_CAP * STEPS_PER_CELL * scale), int(_OUTSIDE_CAP * STEPS_PER_CELL * scale)
            for cell in range(len(distances)):
                for view in range(count):
                    capped[cell, view] = max(min(-distances[cell, view], inner), min(distances[cell, view], outer))
            for view in range(count):
                hiding[view] = _COST_OF_HIDING * abs(1 - area * scale**2 / areas[view])
        per_step = np.float32(1 / (STEPS_PER_CELL * scale * len(border)))
        for roll in range(_ROLLS):
            cosine, sine = scale * math.cos(2 * math.pi * roll / _ROLLS), scale * math.sin(2 * math.pi * roll / _ROLLS)
            totals[:] = 0
            for point in border:
                x = int(cosine * point[0] - sine * point[1] + placements[placement, 1] + CANVAS / 2)
                y = int(sine * point[0] + cosine * point[1] + placements[placement, 2] + CANVAS / 2)
                row = capped[min(max(y, 0), CANVAS - 1) * CANVAS + min(max(x, 0), CANVAS - 1)]
                for view in range(count):
                    totals[view] += row[view]
            for view in range(count):
                cost = totals[view] * per_step + hiding[view]
                if cost < costs[roll, view]:
                    costs[roll, view], best[roll, view] = cost, placement
    return costs, best
