"""The object as a frame shows it, at the picture's own resolution and in units of light."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from rgbtrack.appearance.observation import Pyramid
from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.transforms import make_pose, rotation_facing
from rgbtrack.refine.optics import Optics

_ROOM, _BORDER = 1.06, 10
"""For the pose to move in, and pixels for the patches on the outline."""
_LUMINANCE = np.array([[0.3, 0.59, 0.11]], np.float32)
_LEVELS = (np.arange(256, dtype=np.float32) + 2) / 257
_BURNT_OUT = 245


def luminance(image: Image, gamma: float) -> Floats:
    """0 to 1. Video keeps colour at half the resolution, and a little out of place, so it is not used."""
    return cv2.transform(cv2.LUT(image, _LEVELS**gamma), _LUMINANCE)


@dataclass(frozen=True, eq=False)
class CloseUp:
    """Arrays are of the crop."""

    crop: Crop
    picture: Image
    inside: Mask
    """Pixels that lie inside the frame."""
    gamma: float
    """See `Optics`."""

    @staticmethod
    def of(target: Target, frame: Frame, pose: Pose, optics: Optics) -> "CloseUp":
        """Around a `camera_from_model`."""
        camera, centre = target.camera, pose[:3, 3]
        radius = _ROOM * float(np.linalg.norm(target.model.shape.extreme_points, axis=1).max())
        tangent = radius / math.sqrt(max(centre @ centre - radius**2, radius**2 / 2))
        focal = min(max(camera.fx, camera.fy), optics.largest / 2 / tangent)
        crop = Crop(camera, make_pose(rotation_facing(centre)), focal, 8 * math.ceil((focal * tangent + _BORDER) / 4))
        return CloseUp(crop, *crop.cut(frame.image), optics.gamma)

    def halved(self) -> "CloseUp":
        """With half the pixels a side, in which a pose may be twice as far off."""
        crop = replace(self.crop, focal=self.crop.focal / 2, size=self.crop.size // 2)
        return CloseUp(crop, Pyramid(self.picture)[1], Pyramid(self.inside)[1], self.gamma)

    @cached_property
    def light(self) -> Floats:
        """See `luminance`."""
        return luminance(self.picture, self.gamma)

    @cached_property
    def by_gamma(self) -> Floats:
        """The derivative of `light`."""
        return cv2.transform(cv2.LUT(self.picture, _LEVELS**self.gamma * np.log(_LEVELS)), _LUMINANCE)

    @cached_property
    def burnt_out(self) -> Floats:
        """0 to 1: how surely a pixel is beside one whose light is past measuring."""
        white = cv2.inRange(self.picture, (_BURNT_OUT,) * 3, (255,) * 3)
        return cv2.blur(white, (5, 5)).astype(np.float32).clip(max=64) / 64
