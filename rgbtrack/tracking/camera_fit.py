"""How well the mesh would fit a frame under another camera. Only perspective tells two cameras apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.outline import outline_matches
from rgbtrack.engine.solver import Matches, solve
from rgbtrack.engine.surface import surface_matches
from rgbtrack.engine.target import Target
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import make_pose, rotation_facing, transform
from rgbtrack.hypotheses.key_frame import KeyFrame

_LEAST_MATCHES = 20
_FACTORS = np.geomspace(0.4, 2.5, 41)
_OUTLIER = 1.5
"""Standard deviations."""
_AXES = np.array([(0, 0), (30, 0), (-30, 0), (0, 30), (0, -30)])
"""Crop pixels from its middle, by which a change of camera is followed there."""


@dataclass(frozen=True, eq=False)
class View:
    """Where points of the mesh were found in one frame."""

    index: int
    crop: Crop
    pose: Pose
    """`crop_from_model`."""
    diameter: float
    matches: Matches
    pixels: Floats
    """Of `_AXES` and then the matches, in the picture."""

    @staticmethod
    def of(target: Target, frame: Frame, camera_from_model: Pose, visible: Region) -> "View | None":
        """Learned views are left out: they were made with the camera in question."""
        key = KeyFrame(target, frame, visible, None)
        observation = target.observe(frame, camera_from_model).without(key.evidence(camera_from_model).hidden)
        appearance, crop = key.target.appearance, observation.crop
        pose = crop.into(camera_from_model)
        projection = appearance.projection(observation, 0, pose)
        found = [outline_matches(projection, observation, pose, appearance.foreground(observation)[0])]
        if file_view := appearance.file_view(pose):
            found.append(surface_matches(projection, observation, pose, file_view, 1.0))
        matches = np.concatenate(found)
        matches = matches[matches[:, 8] > 0]
        if len(matches) < _LEAST_MATCHES:
            return None
        pixels = crop.picture_pixels(np.vstack([_AXES + (crop.size - 1) / 2, matches[:, 3:5]]))
        return View(frame.index, crop, pose, target.model.diameter, matches, pixels)

    def refit(self, camera: Camera, stretch: Floats | None = None) -> tuple[float, Pose]:
        """The robust residual and the `camera_from_model` under a camera, for a mesh under a 3×3 `stretch`.

        It is measured in the crop's pixels whatever the camera, or one that shrinks the picture would always win.
        """
        rays = camera.rays(self.pixels)
        facing = rotation_facing(rays[0])
        flat = (turned := rays @ facing.T)[:, :2] / turned[:, 2:]
        flat_from_crop = np.column_stack([flat[1] - flat[2], flat[3] - flat[4]]) / np.ptp(_AXES)
        focal = float(abs(np.linalg.det(flat_from_crop))) ** -0.5
        old_from_new, matches = np.linalg.inv(focal * flat_from_crop), self.matches.copy()
        information = old_from_new.T @ matches[:, (5, 6, 6, 7)].reshape(-1, 2, 2) @ old_from_new
        matches[:, 3:5], matches[:, 5:8] = focal * flat[len(_AXES) :], information.reshape(-1, 4)[:, (0, 1, 3)]
        if stretch is not None:
            matches[:, :3] = matches[:, :3] @ stretch
        pose = make_pose(self.pose[:3, :3], self.pose[:3, 3] * (1, 1, focal / self.crop.focal))
        for _ in range(2):
            pose = solve(pose, [matches], focal, 1, self.diameter, 1.0)
        points = transform(pose, matches[:, :3])
        x, y = (matches[:, 3:5] - focal * points[:, :2] / points[:, 2:]).T
        squared = matches[:, 5] * x * x + 2 * matches[:, 6] * x * y + matches[:, 7] * y * y
        return float(matches[:, 8] @ np.log1p(squared.clip(0) / _OUTLIER**2)), make_pose(facing.T) @ pose


def focal_factor(camera: Camera, views: Sequence[View]) -> tuple[float, float]:
    """The best factor on a camera's focal length, and its relative spread when the views are resampled."""
    costs = np.array([[view.refit(camera.with_focal(factor))[0] for factor in _FACTORS] for view in views])
    draws = np.random.default_rng(0).multinomial(len(costs), np.full(len(costs), 1 / len(costs)), 200)
    spread = np.log(_FACTORS[np.argmin(draws @ costs, axis=1)]).std()
    return float(_FACTORS[np.argmin(costs.sum(axis=0))]), float(spread)
