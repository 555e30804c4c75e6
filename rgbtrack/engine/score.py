"""One number for how well a pose explains a frame. It has no ceiling, but is comparable between frames and masks."""

from rgbtrack.appearance.lines import CHANCE_EDGE, find_crossings
from rgbtrack.appearance.mask_fit import fit_mask
from rgbtrack.appearance.model import AppearanceModel
from rgbtrack.appearance.morphology import shrink
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.patches import find_patches
from rgbtrack.appearance.shading import shading_agreement
from rgbtrack.arrays import Pose
from rgbtrack.geometry.crop import square_pinhole

_LEVEL = 1
_HOPELESS = -0.1
"""A fit to the mask that shading cannot make up for."""


def score_pose(
    appearance: AppearanceModel, observation: Observation, crop_from_model: Pose, rough: bool = False
) -> float:
    """Agreement of outline, pattern and, where a mask is given, shading. `rough` leaves out what is slow."""
    pose, focal = crop_from_model, observation.focal(_LEVEL)
    picture, usable = observation.pictures[_LEVEL], observation.usable[_LEVEL]
    projection = appearance.projection(observation, _LEVEL, pose, exact=observation.masks is not None)
    if observation.masks is not None:
        mask = observation.masks[_LEVEL] > 0.5
        score = fit_mask(projection.depth > 0, mask, usable).score
        if rough and score < _HOPELESS:
            return score
        usable = shrink(mask & usable, 1)
        rendering = appearance.model.renderer.render(square_pinhole(focal, len(mask)), [pose])[0]
        score += 1.2 * shading_agreement(rendering, picture, usable & rendering.silhouette)
        if rough:
            return score
    else:
        rows = find_crossings(
            projection.edges, pose, focal, picture, appearance.foreground(observation)[_LEVEL], usable, 4
        ).rows
        outer, inner = rows[projection.edges.outer, 6], rows[~projection.edges.outer, 6]
        score = outer.sum() / (len(outer) + 5) + 0.5 * max((inner - CHANCE_EDGE).sum(), 0) / (len(rows) + 5)
    agreements = [0.0]
    for view in appearance.lasting_views(pose):
        patches = find_patches(projection.redrawn(view)[2], pose, focal, picture, usable)
        agreements.append(patches.weights @ patches.qualities / (patches.weights.sum() + 5))
    return float(score + 0.6 * max(agreements))
