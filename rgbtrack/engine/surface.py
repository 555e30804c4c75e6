"""The appearance cue: the pattern on the surface against the picture."""

from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.patches import find_patches
from rgbtrack.appearance.projection import Projection
from rgbtrack.arrays import Pose
from rgbtrack.engine.solver import Matches


def surface_matches(
    projection: Projection, observation: Observation, pose: Pose, view: KeyView, weight: float, search: int = 0
) -> Matches:
    """Patches of a view, found in the picture near their places at `pose`. Only those that agree pull."""
    level, templates = projection.level, projection.redrawn(view)[2]
    picture, usable = observation.pictures[level], observation.usable[level]
    return find_patches(templates, pose, observation.focal(level), picture, usable, search, weight).matches
