"""Registration as RGBTrack was published."""

import math

import numpy as np

from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Floats
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.target import Target
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import make_pose, rotation_facing, rotation_from_vector
from rgbtrack.propose.depth_search import SearchStep, masked_depth
from rgbtrack.propose.search import Scored, refine_and_rank

_PRECISION = 0.01
"""Metres."""
_ROLLS = 6


def icosphere_rotations() -> list[Floats]:
    """The 252 hypotheses: 42 viewpoints, each at six rolls."""
    import trimesh

    rolls = [rotation_from_vector(np.array([0, 0, 2 * math.pi * step / _ROLLS])) for step in range(_ROLLS)]
    return [roll @ rotation_facing(view) for view in np.array(trimesh.creation.icosphere(1).vertices) for roll in rolls]


def bisect_on_area(
    target: Target, observation: Observation, mask: Region, z_range: tuple[float, float]
) -> tuple[list[Scored], tuple[SearchStep, ...]]:
    """All hypotheses, refined and scored at the interval's midpoint, round after round. With depth, one round."""
    (low, high), ray = z_range, target.camera.rays(mask.corners.mean(axis=0)[None])[0]
    measured, steps, previous = masked_depth(observation.frame, mask), [], math.inf
    while True:
        z = measured or (low + high) / 2
        rough = target.engine.refine(
            observation, [make_pose(turn, ray * z) for turn in icosphere_rotations()], Effort.ROUGH
        )
        ranked = refine_and_rank(target.engine, observation, rough, Effort.FINE)
        refined, crop = ranked[0].pose, observation.crop
        area = np.count_nonzero(target.model.depth(crop.into(refined), crop.focal, crop.size))
        steps.append(SearchStep(low, high, z, area / np.count_nonzero(observation.mask)))
        low, high = (z, high) if steps[-1].area_ratio > 1 else (low, z)
        if measured or abs(refined[2, 3] - previous) < _PRECISION or high - low < _PRECISION:
            return ranked, tuple(steps)
        previous = refined[2, 3]
