"""One object, with what is known of its appearance and the engine that fits it to pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rgbtrack.appearance.colours import ColourModel
from rgbtrack.appearance.evidence import Evidence
from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.model import AppearanceModel
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Floats, Pose
from rgbtrack.compiled import kernel
from rgbtrack.engine.seam import PoseEngine
from rgbtrack.engine.solver import information
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.symmetry import Symmetry
from rgbtrack.inputs.mask import MaskFolder
from rgbtrack.plugins import load_plugin
from rgbtrack.render.model import Model
from rgbtrack.settings import Settings, SymmetryChoice, SymmetryOverride

RIGHT = 0.2
"""The `Target.distance` within which two poses are the same answer."""
ALONG_THE_RAY = 0.6
"""The weight of a shift along the line of sight, which one camera tells far worse."""
_STEPS = RIGHT * np.array([2, 2, 2, 1, 1, 1 / ALONG_THE_RAY])
"""The radians and diameters that each make that distance."""
_TRIMS, _TRIMMED = 3, 4
"""Rounds in which the matches that weigh most are left out. A hidden feature that grazes the outline gives a few."""


@dataclass(frozen=True, eq=False)
class Target:
    """The parts that proposing, following and verifying all work with. Poses are `camera_from_model`."""

    model: Model
    camera: Camera
    symmetry: Symmetry
    """Of the shape."""
    like_poses: Symmetry
    """Those symmetries that the file's colours have too, so that no picture can tell them apart."""
    settings: Settings
    appearance: AppearanceModel
    engine: PoseEngine
    mask_folder: MaskFolder | None = None

    @staticmethod
    def of(
        model: Model,
        camera: Camera,
        settings: Settings,
        symmetry: SymmetryChoice = "auto",
        mask_folder: MaskFolder | None = None,
    ) -> "Target":
        """A target of which nothing has been learned."""
        if isinstance(symmetry, SymmetryOverride):
            flip = None if symmetry.flip is None else np.array(symmetry.flip)
            shape = like = Symmetry.about(np.array(symmetry.axis), symmetry.order, flip)
        else:
            shape, like = (model.symmetry, model.like_poses) if symmetry == "auto" else (Symmetry(), Symmetry())
        appearance = AppearanceModel(model)
        engine = load_plugin("engines", settings.engine)(appearance, settings)
        return Target(model, camera, shape, like, settings, appearance, engine, mask_folder)

    def knowing(self, colours: ColourModel, key_views: Sequence[KeyView] = ()) -> "Target":
        """The same object, with this appearance and no other."""
        appearance = AppearanceModel(self.model, colours, key_views)
        engine = load_plugin("engines", self.settings.engine)(appearance, self.settings)
        return replace(self, appearance=appearance, engine=engine)

    def observe(self, frame: Frame, pose: Pose) -> Observation:
        """The frame cropped around a pose."""
        return Observation.of(frame, Crop.around(self.camera, pose[:3, 3], self.model.diameter))

    def distance(self, a: Pose, b: Pose) -> float:
        """The furthest that two poses put a point apart, in diameters, up to like poses."""
        return _furthest(self.like_poses.nearest(a, b), b, self.model.shape.extreme_points) / self.model.diameter

    def loosest(self, evidence: Evidence) -> tuple[float, Floats]:
        """The change of pose, about `RIGHT` in size, that the picture would notice least: a turn and a shift in
        diameters along the crop's axes. With it, the sum of squared pixels by which it would move the matches."""
        crop = evidence.observation.crop
        pose = crop.into(evidence.camera_from_model)
        each = np.nan_to_num(information(pose, evidence.matches, crop.focal, crop.size, self.model.diameter))
        each, free = each * np.outer(_STEPS, _STEPS), np.eye(6) * 1e-3
        if self.like_poses.axis is not None:
            spins = np.eye(3) if self.like_poses.spherical else (pose[:3, :3] @ self.like_poses.axis)[None]
            free[:3, :3] += 1e8 * spins.T @ spins
        for _ in range(_TRIMS):
            leverage = (each * np.linalg.inv(each.sum(axis=0) + free)).sum(axis=(1, 2))
            each = each[np.argsort(leverage, kind="stable")[:-_TRIMMED]]
        values, vectors = np.linalg.eigh(each.sum(axis=0) + free)
        return max(float(values[0]), 0), vectors[:, 0] * _STEPS

    def can_see(self, pose: Pose) -> bool:
        """Whether a pose is a finite one in front of the camera."""
        return math.isfinite(pose.sum()) and bool(pose[2, 3] > 0.05 * self.model.diameter)


@kernel
def _furthest(a: Pose, b: Pose, points: Floats) -> float:
    change, ray = a - b, a[:3, 3] + b[:3, 3]
    change[:3, 3] -= (1 - ALONG_THE_RAY) * ray * (ray * change[:3, 3]).sum() / (ray * ray).sum()
    furthest = 0.0
    for x, y, z in points:
        squared = 0.0
        for row in change[:3]:
            squared += (row[0] * x + row[1] * y + row[2] * z + row[3]) ** 2
        furthest = max(furthest, squared)
    return math.sqrt(furthest)
