"""Turns a solve's covariance into bounds that hold together 95% of the time. docs/benchmarks.md says how well."""

import math
from dataclasses import replace

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.refine.equations import by_focal
from rgbtrack.refine.selected import Tracked
from rgbtrack.tracking.results import Result

_POSITIONS, _TURNS = 2.6, 3.2
"""Roots of the covariance's trace. Errors have longer tails than a normal distribution, and turns the longest."""
_OUTLINE = 1.0
"""Pixels by which the object's width may be misjudged on every frame alike, which no residual would show."""
_LEAST_TURN = math.radians(0.5)
_OFF_CENTRE = math.radians(2)
"""By how much the axis of a camera that was not calibrated may miss the middle of the picture."""


def bounds_of(tracked: Tracked, pose: Pose, covariance: Floats) -> tuple[float, float]:
    """Metres and radians for a `camera_from_model`, given the mesh and the camera."""
    target, distance = tracked.target, math.hypot(*pose[:3, 3])
    diameter, like = target.model.diameter, target.like_poses
    seen = np.eye(3) * (not like.spherical)
    if like.axis is not None and not like.spherical:
        seen -= np.outer(axis := pose[:3, :3] @ like.axis, axis)
    width = max(target.camera.fx, target.camera.fy) * diameter / distance
    position = _POSITIONS * diameter * math.sqrt(covariance[3:, 3:].trace())
    turn = _TURNS * math.sqrt(max((seen @ covariance[:3, :3] @ seen).trace(), 0))
    return math.hypot(position, _OUTLINE * distance / width), math.hypot(turn, _LEAST_TURN)


def bounded(
    tracked: Tracked,
    result: Result,
    pose: Pose,
    bounds: tuple[float, float],
    by_focal_length: Floats,
    focal_spread: float,
) -> Result:
    """A result with a refined `camera_from_model`, and with its bounds widened by what was only estimated.

    `by_focal_length` is as in `Reduced.by_shared`. A fixed frame keeps its pose, which is then further off.
    """
    model, (position, turn) = tracked.target.model, bounds
    slip = focal_spread * (by_focal_length + by_focal(pose, model.diameter))
    distance, aside = math.hypot(*pose[:3, 3]), _OFF_CENTRE * (focal_spread > 0)
    along = 2 * model.diameter * math.hypot(*slip[3:]), 2 * tracked.scale_spread * distance
    position, turn = math.hypot(position, *along, aside * distance), math.hypot(turn, 2 * math.hypot(*slip[:3]), aside)
    if result.frame in tracked.fixed and result.pose is not None:
        given = result.pose @ model.object_from_model
        position += math.dist(given[:3, 3], pose[:3, 3])
        turn += angle_between(tracked.target.like_poses.nearest(pose, given), given)
    else:
        result = replace(result, pose=pose @ model.model_from_object)
    return replace(result, error_mm=1000 * position, error_deg=math.degrees(min(turn, math.pi)))
