"""Other tracked objects: they hide this one, and two things cannot be in one place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbtrack.appearance.morphology import grow
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Pose
from rgbtrack.render.model import Model

_SAME_PLACE = 0.15
"""Diameters between the centres of two copies of one mesh."""


@dataclass(frozen=True, eq=False)
class Neighbour:
    """Another object with a `tracking` pose on this frame."""

    model: Model
    camera_from_model: Pose


def behind(observation: Observation, model: Model, pose: Pose, neighbours: Sequence[Neighbour]) -> Observation:
    """The observation without the pixels where a neighbour is in front of `model` at `pose`, or beside it."""
    if not neighbours:
        return observation
    crop = observation.crop
    own = model.depth(crop.into(pose), crop.focal, crop.size)
    own = np.where(own > 0, own, math.hypot(*pose[:3, 3]))
    covered = np.zeros(own.shape, bool)
    for neighbour in neighbours:
        depth = neighbour.model.depth(crop.into(neighbour.camera_from_model), crop.focal, crop.size)
        covered |= (depth > 0) & (depth < own)
    return observation.without(grow(covered, 1))


def is_taken(model: Model, pose: Pose, neighbours: Sequence[Neighbour]) -> bool:
    """Whether another copy of the same mesh is already there."""
    return any(
        neighbour.model is model
        and math.dist(neighbour.camera_from_model[:3, 3], pose[:3, 3]) < _SAME_PLACE * model.diameter
        for neighbour in neighbours
    )
