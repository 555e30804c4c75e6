"""The focal length at which a mesh fits several frames best. Only perspective tells it, so it is never precise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.outline import outline_matches
from rgbtrack.engine.solver import Matches, solve
from rgbtrack.engine.surface import surface_matches
from rgbtrack.engine.target import Target
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.pins import pose_for_camera
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import transform
from rgbtrack.hypotheses.key_frame import KeyFrame

FACTORS = np.geomspace(0.4, 2.5, 41)
_OUTLIER = 1.5
"""Standard deviations."""


def focal_factor(target: Target, views: Sequence[tuple[Frame, Pose, Region]]) -> tuple[float, float]:
    """The best of `FACTORS` on the target's focal length, and its relative spread when the views are resampled."""
    costs = np.array([_costs(target, *view) for view in views])
    draws = np.random.default_rng(0).multinomial(len(costs), np.full(len(costs), 1 / len(costs)), 200)
    spread = np.log(FACTORS[np.argmin(draws @ costs, axis=1)]).std()
    return float(FACTORS[np.argmin(costs.sum(axis=0))]), float(spread)


def with_focal(camera: Camera, factor: float) -> Camera:
    """The camera with a longer lens."""
    return replace(camera, fx=camera.fx * factor, fy=camera.fy * factor)


def _costs(target: Target, frame: Frame, pose: Pose, visible: Region) -> Floats:
    """The robust residual of one frame's matches at each factor, with its pose solved again."""
    matches, camera, model, costs = _matches(target, frame, pose, visible), target.camera, target.model, []
    for factor in FACTORS:
        moved = pose_for_camera(pose, camera, with_focal(camera, factor), model.shape.extreme_points[::4])
        for _ in range(2):
            moved = solve(moved, [matches], camera.fx * factor, 1, model.diameter, 1.0)
        points = transform(moved, matches[:, :3])
        x, y = (matches[:, 3:5] - camera.fx * factor * points[:, :2] / points[:, 2:]).T
        squared = matches[:, 5] * x * x + 2 * matches[:, 6] * x * y + matches[:, 7] * y * y
        costs.append(matches[:, 8] @ np.log1p(squared / _OUTLIER**2))
    return np.array(costs)


def _matches(target: Target, frame: Frame, pose: Pose, visible: Region) -> Matches:
    """In picture pixels from the principal point. Learned views are left out: they were made with the assumed lens."""
    key = KeyFrame(target, frame, visible, None)
    appearance, observation = key.target.appearance, target.observe(frame, pose).without(key.evidence(pose).hidden)
    crop = observation.crop
    placed = crop.into(pose)
    projection = appearance.projection(observation, 0, placed)
    found = [outline_matches(projection, observation, placed, appearance.foreground(observation)[0])]
    if file_view := appearance.file_view(placed):
        found.append(surface_matches(projection, observation, placed, file_view, 1.0))
    matches = np.concatenate(found)
    matches[:, 3:5] = crop.picture_pixels(matches[:, 3:5]) - (target.camera.cx, target.camera.cy)
    matches[:, 5:8] *= (crop.focal / target.camera.fx) ** 2
    return matches
