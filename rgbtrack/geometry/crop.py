"""A virtual camera turned towards the object, so that work never depends on resolution, position or lens."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.region import Region, Window
from rgbtrack.geometry.transforms import make_pose, rotation_facing

CROP_SIZE = 192
"""Pixels a side. Divisible by 8, for the pyramid."""

OBJECT_SIZE = 128
"""Pixels that the object's diameter spans in a crop."""

_WIDEST_TANGENT = 1.7
"""Of half the field of view. A pinhole picture stretches without bound past this."""

_MIN_DEPTH = 0.05
"""Rays are taken no closer to the image plane than this cosine."""


def square_pinhole(focal: float, size: int) -> Camera:
    """A camera with square pixels and its principal point in the middle."""
    return Camera(focal, focal, (size - 1) / 2, (size - 1) / 2, size, size)


@dataclass(frozen=True, eq=False)
class Crop:
    """A square pinhole camera at the same place as `camera`."""

    camera: Camera
    crop_from_camera: Pose
    focal: float
    size: int = CROP_SIZE

    @staticmethod
    def around(camera: Camera, centre: Floats, diameter: float, size: int = CROP_SIZE) -> "Crop":
        """The crop centred on an object at `centre` in the camera's frame."""
        focal = OBJECT_SIZE / CROP_SIZE * size * math.hypot(*centre) / diameter
        return Crop(camera, make_pose(rotation_facing(centre)), max(focal, size / 2 / _WIDEST_TANGENT), size)

    @staticmethod
    def around_region(camera: Camera, region: Region, share: float) -> "Crop":
        """The crop in which the diagonal of the region's box takes `share` of the side."""
        rays = camera.rays(region.corners)
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        diagonal = max(math.dist(rays[0], rays[2]), math.dist(rays[1], rays[3]))
        return Crop.around(camera, rays.mean(axis=0), diagonal * OBJECT_SIZE / CROP_SIZE / share)

    @cached_property
    def pinhole(self) -> Camera:
        """The crop's own intrinsics."""
        return square_pinhole(self.focal, self.size)

    def into(self, camera_from_object: Pose) -> Pose:
        """`crop_from_object`."""
        return self.crop_from_camera @ camera_from_object

    def out_of(self, crop_from_object: Pose) -> Pose:
        """`camera_from_object`."""
        return self.crop_from_camera.T @ crop_from_object

    def picture_pixels(self, pixels: Floats) -> Floats:
        """Where crop pixels (N, 2) lie in the real picture."""
        rays = self.pinhole.rays(pixels) @ self.crop_from_camera[:3, :3]
        rays[:, 2] = np.maximum(rays[:, 2], _MIN_DEPTH)
        return self.camera.project(rays)

    def cut(self, image: Image) -> tuple[Image, Mask]:
        """The crop's picture, and which of its pixels lie inside the real one."""
        window = self._footprint
        if window is None:
            return np.zeros((self.size, self.size, 3), np.uint8), np.zeros((self.size, self.size), bool)
        lookup = self._lookup(window)
        inside = cv2.inRange(lookup, (-0.5, -0.5), (window.width - 0.5, window.height - 0.5)) > 0
        return cv2.remap(window.cut(image), lookup, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), inside

    def coverage(self, region: Region) -> Floats:
        """The share of each crop pixel that a region covers."""
        return cv2.remap(region.blocks.astype(np.float32), self._lookup(region.window), None, cv2.INTER_LINEAR)

    def to_region(self, mask: Mask) -> Region | None:
        """A mask of this crop as a region of the real picture."""
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        window = self._window_of(x - 1, y - 1, x + width, y + height, OBJECT_SIZE) if width else None
        if window is None:
            return None
        grid = self.camera.window(window.left, window.top, window.width, window.height, window.step)
        crop_from_rays = self.pinhole.matrix @ self.crop_from_camera[:3, :3]
        if grid.distortion:
            lookup = cv2.perspectiveTransform(grid.ray_map().astype(np.float32), crop_from_rays)
            cover = cv2.remap(mask * np.uint8(255), lookup, None, cv2.INTER_LINEAR)
        else:
            grid_from_crop = grid.matrix @ np.linalg.inv(crop_from_rays)
            cover = cv2.warpPerspective(mask * np.uint8(255), grid_from_crop, (window.width, window.height))
        return Region.from_mask(cover > 127, window)

    @cached_property
    def _footprint(self) -> Window | None:
        # Averaging blocks before sampling keeps a large object from aliasing.
        return self._window_of(-2, -2, self.size + 1, self.size + 1, self.size)

    def _window_of(self, left: float, top: float, right: float, bottom: float, blocks: int) -> Window | None:
        border = np.array(
            [(x, y) for x in (left, (left + right) / 2, right) for y in (top, (top + bottom) / 2, bottom)]
        )
        return Window.around(self.picture_pixels(border), (self.camera.width, self.camera.height), blocks)

    def _lookup(self, window: Window) -> Floats:
        grid = self.camera.window(window.left, window.top, window.width, window.height, window.step)
        return grid.lookup_for(self.pinhole, self.crop_from_camera[:3, :3])
