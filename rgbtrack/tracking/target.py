"""One object as one stretch of tracking knows it."""

import math
from dataclasses import dataclass

import numpy as np

from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.appearance.look import Look
from rgbtrack.appearance.morphology import grow
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import PoseEngine
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.symmetry import Symmetry
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.inputs.mask import MaskFolder
from rgbtrack.plugins import load_plugin
from rgbtrack.render.model import Model
from rgbtrack.settings import Settings, SymmetryChoice, SymmetryOverride

_DISTANCE_WEIGHT = 0.5
"""One camera tells distance far worse than direction."""


@dataclass(frozen=True, eq=False)
class Target:
    """The parts that registration, recovery and the tracker all work with."""

    model: Model
    camera: Camera
    symmetry: Symmetry
    settings: Settings
    look: Look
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
        """A target of which nothing has been learned yet."""
        look = Look(model)
        engine = load_plugin("engines", settings.engine)(look, settings)
        return Target(model, camera, _resolve(symmetry, model), settings, look, engine, mask_folder)

    def observe(self, frame: Frame, camera_from_model: Pose) -> Observation:
        """The frame cropped around a pose."""
        return Observation.of(frame, Crop.around(self.camera, camera_from_model[:3, 3], self.model.diameter))

    def study(self, frame: Frame, camera_from_object: Pose, mask: Region | None) -> Evidence:
        """Learn from a frame whose pose is known, and measure it. `mask` says which pixels show the object."""
        pose = camera_from_object @ self.model.object_from_model
        observation = self.observe(frame, pose)
        observation = observation.with_mask(mask) if mask else observation
        self.learn(gather_evidence(self.look, observation, pose), as_key_view=True)
        return gather_evidence(self.look, observation, pose)

    def learn(self, evidence: Evidence, as_key_view: bool) -> None:
        """Take in a frame that is beyond doubt."""
        self.look.learn_colours(
            evidence.observation, evidence.visible & ~grow(evidence.foreign, 3), ~evidence.silhouette
        )
        if evidence.file.weight > 5:
            self.look.learn_file_agreement(evidence.file.share)
        if as_key_view:
            self.look.learn_view(evidence.as_key_view)
        self.engine.learn(evidence)

    def gap(self, a: Pose, b: Pose) -> float:
        """About how far two `camera_from_object` put a point apart, in diameters, the least over the symmetries."""
        a, b = a @ self.model.object_from_model, b @ self.model.object_from_model
        shift = (a[:3, 3] - b[:3, 3]) * (1, 1, _DISTANCE_WEIGHT) / self.model.diameter
        return math.hypot(*shift) + self.symmetry.angle(a, b) / 2

    def shift(self, a: Pose, b: Pose) -> float:
        """About how far two nearby `camera_from_model` put a point apart in the picture, in diameters."""
        (ax, ay, az), (bx, by, bz) = a[:3, 3].tolist(), b[:3, 3].tolist()
        across = math.hypot(ax / az - bx / bz, ay / az - by / bz) * az / self.model.diameter
        return across + 0.4 * abs(az / bz - 1) + 0.3 * angle_between(a, b)

    def can_see(self, camera_from_model: Pose) -> bool:
        """Whether a pose is a finite one in front of the camera."""
        return math.isfinite(camera_from_model.sum()) and bool(camera_from_model[2, 3] > 0.05 * self.model.diameter)


def _resolve(choice: SymmetryChoice, model: Model) -> Symmetry:
    if isinstance(choice, SymmetryOverride):
        return Symmetry.about(
            np.array(choice.axis), choice.order, None if choice.flip is None else np.array(choice.flip)
        )
    return model.symmetry if choice == "auto" else Symmetry()
