"""One pose drawn at one pyramid level: what every cue starts from."""

from dataclasses import dataclass

import numpy as np

from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.render.model import Model


@dataclass(frozen=True, eq=False)
class Stage:
    """The picture at a level, and the model's z-buffer there."""

    model: Model
    level: int
    crop_from_model: Pose
    focal: float
    picture: Image
    usable: Mask
    depth: Floats

    @staticmethod
    def of(model: Model, observation: Observation, level: int, crop_from_model: Pose) -> "Stage":
        """Draw the pose."""
        focal = observation.focal(level)
        depth = model.depth(crop_from_model, focal, observation.size(level))
        return Stage(
            model, level, crop_from_model, focal, observation.pictures[level], observation.usable[level], depth
        )

    def points_at(self, pixels: Floats) -> Floats:
        """The model's points under whole pixels (N, 2) of the silhouette."""
        x, y = pixels.astype(int).T
        points = np.ones((len(pixels), 3))
        points[:, :2] = (pixels - (len(self.depth) - 1) / 2) / self.focal
        return (points * self.depth[y, x, None] - self.crop_from_model[:3, 3]) @ self.crop_from_model[:3, :3]
