"""The edge cue: the outline against colours or a mask, and inner edges against the picture."""

import cv2

from rgbtrack.appearance.lines import find_crossings
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.projection import Projection
from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.solver import Matches

_REACH = (4, 5, 6)
"""Pixels of each level."""


def outline_matches(projection: Projection, observation: Observation, pose: Pose, foreground: Floats) -> Matches:
    """Each edge point pulled across its edge. If the observation has a mask, `foreground` is that mask."""
    level, is_mask = projection.level, observation.masks is not None
    picture = (
        cv2.cvtColor(cv2.convertScaleAbs(foreground, alpha=255), cv2.COLOR_GRAY2RGB)
        if is_mask
        else observation.pictures[level]
    )
    matches = find_crossings(
        projection.edges, pose, observation.focal(level), picture, foreground, observation.usable[level], _REACH[level]
    ).matches
    return matches[projection.edges.outer] if is_mask or level == 2 else matches
