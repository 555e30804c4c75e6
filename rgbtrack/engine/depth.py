"""The depth cue. It sets only the distance, which is what colour tells worst, and only where the two agree."""

import numpy as np

from rgbtrack.appearance.depth import compare_depth
from rgbtrack.appearance.evidence import Evidence
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Pose
from rgbtrack.geometry.transforms import make_pose
from rgbtrack.render.model import Model

LARGEST_CORRECTION = 0.06
"""Of the distance. Calibrations of colour and depth differ by a few percent; past this, one of them is wrong."""
_LEAST_AGREEMENT = 0.5


def at_measured_distance(model: Model, observation: Observation, crop_from_model: Pose) -> Pose:
    """The pose moved along its ray to where the frame's depth shows the mesh's surface."""
    offset = measured_offset(model, observation, crop_from_model) or 0.0
    return make_pose(crop_from_model[:3, :3], crop_from_model[:3, 3] + (0, 0, offset))


def measured_offset(model: Model, observation: Observation, crop_from_model: Pose) -> float | None:
    """The metres of that move. None unless the depth bears the pose out."""
    drawn = model.depth(crop_from_model, observation.focal(0), observation.size(0))
    found = compare_depth(observation, drawn * observation.usable[0], model.diameter)
    if found is None or found.agreement < _LEAST_AGREEMENT or abs(np.log(found.ratio)) > LARGEST_CORRECTION:
        return None
    return found.offset


def depth_ratio(model: Model, evidence: Evidence) -> float | None:
    """The measured distance over the pose's. None unless the readings show the mesh's surface at that scale."""
    drawn, ratio = evidence.depth * evidence.visible, 1.0
    for _ in range(2):
        if (found := compare_depth(evidence.observation, drawn * ratio, model.diameter * ratio)) is None:
            return None
        ratio *= found.ratio
    return ratio if found and found.agreement >= _LEAST_AGREEMENT else None
