"""The edge cue: the outline against colours or a mask, and inner edges against the picture."""

import cv2
import numpy as np

from rgbtrack.appearance.lines import find_crossings
from rgbtrack.arrays import Floats
from rgbtrack.engine.solver import Matches, make_matches
from rgbtrack.engine.stage import Stage

_SPACING = (3.0, 2.0, 1.5)
_REACH = (4, 5, 6)
"""Pixels of each level."""


def outline_matches(stage: Stage, foreground: Floats, is_mask: bool) -> Matches:
    """Each edge point pulled across its edge. With `is_mask`, `foreground` is a given mask and sets the outline."""
    edges = stage.model.edges.sample(stage.crop_from_model, stage.focal, stage.depth, _SPACING[stage.level])
    picture = cv2.cvtColor(cv2.convertScaleAbs(foreground, alpha=255), cv2.COLOR_GRAY2RGB) if is_mask else stage.picture
    crossings = find_crossings(edges, picture, foreground, stage.usable, _REACH[stage.level])
    weights = crossings.strengths * crossings.shares
    if is_mask or stage.level == 2:
        weights *= edges.outer
    normals = edges.lines[:, 2:]
    pixels = edges.lines[:, :2] + normals * crossings.offsets[:, None]
    return make_matches(edges.points, pixels, normals[:, (0, 0, 1)] * normals[:, (0, 1, 1)], np.asarray(2 * weights))
