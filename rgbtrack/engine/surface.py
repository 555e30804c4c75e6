"""The appearance cue: the pattern on the surface against the picture."""

import numpy as np

from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.patches import align_patches
from rgbtrack.engine.solver import Matches, make_matches
from rgbtrack.engine.stage import Stage

_PATCHES = (70, 50, 30)
"""At each level."""


def surface_matches(stage: Stage, view: KeyView, weight: float, search: int = 0) -> Matches:
    """Patches of a view, redrawn at the stage's pose and found in the picture. Only those that agree pull."""
    expected, known = view.redraw(stage.crop_from_model, stage.focal, stage.depth, stage.level, stage.model.diameter)
    patches = align_patches(expected, known, stage.picture, stage.usable, _PATCHES[stage.level], search)
    weights = weight * np.clip((patches.correlations - 0.5) / 0.3, 0, 1)
    return make_matches(stage.points_at(patches.pixels), patches.pixels + patches.shifts, patches.information, weights)
