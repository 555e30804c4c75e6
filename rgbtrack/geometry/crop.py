"""A virtual camera turned towards the object, so that work never depends on resolution, position or lens."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.region import Region, Window
from rgbtrack.geometry.transforms import make_pose, rotation_facing

CROP_SIZE = 192
"""Pixels a side. Divisible by 8, for the pyramid."""

OBJECT_SIZE = 128
"""Pixels that the object's diameter spans in a crop."""

_REGION_BLOCKS = 96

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
        rays = pixels @ self._rays_from_crop[:, :2].T + self._rays_from_crop[:, 2]
        rays[:, 2] = np.maximum(rays[:, 2], _MIN_DEPTH)
        return self.camera.project(rays)

    def cut(self, image: Image) -> tuple[Image, Mask]:
        """The crop's picture, and which of its pixels lie inside the real one."""
        window = self._footprint
        if window is None:
            return np.zeros((self.size, self.size, 3), np.uint8), np.zeros((self.size, self.size), bool)
        picture = self._sample(window.cut(image), window, cv2.BORDER_REPLICATE)
        far = (window.left + (window.width + 1) * window.step, window.top + (window.height + 1) * window.step)
        if min(window.left, window.top, self.camera.width - far[0], self.camera.height - far[1]) > 0:
            return picture, np.ones((self.size, self.size), bool)
        return picture, self._sample(np.full((window.height, window.width), 255, np.uint8), window) > 127

    def coverage(self, region: Region) -> Floats:
        """The share of each crop pixel that a region covers."""
        return self._sample(region.blocks.astype(np.float32), region.window)

    def to_region(self, mask: Mask, blocks: int = _REGION_BLOCKS) -> Region | None:
        """A mask of this crop as a region of the real picture, of about `blocks` a side or fewer."""
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        window = self._window_of(x - 1, y - 1, x + width, y + height, blocks) if width else None
        if window is None:
            return None
        grid = self.camera.window(window.left, window.top, window.width, window.height, window.step)
        if grid.distortion:
            crop_from_rays = self.pinhole.matrix @ self.crop_from_camera[:3, :3]
            lookup = cv2.perspectiveTransform(grid.ray_map().astype(np.float32), crop_from_rays)
            cover = cv2.remap(mask * np.uint8(255), lookup, None, cv2.INTER_LINEAR)
        else:
            cover = cv2.warpPerspective(
                mask * np.uint8(255), grid.matrix @ self._rays_from_crop, (window.width, window.height)
            )
        return Region.from_mask(cover > 127, window)

    @cached_property
    def _footprint(self) -> Window | None:
        # Averaging blocks before sampling keeps a large object from aliasing.
        return self._window_of(-2, -2, self.size + 1, self.size + 1, self.size)

    @cached_property
    def _rays_from_crop(self) -> Floats:
        """The homography from a crop pixel to its ray in the real camera's frame."""
        middle, step = (self.size - 1) / 2 / self.focal, 1 / self.focal
        return self.crop_from_camera[:3, :3].T @ np.array(((step, 0, -middle), (0, step, -middle), (0, 0, 1)))

    def _window_of(self, left: float, top: float, right: float, bottom: float, blocks: int) -> Window | None:
        border = np.array(
            [(x, y) for x in (left, (left + right) / 2, right) for y in (top, (top + bottom) / 2, bottom)]
        )
        return Window.around(self.picture_pixels(border), (self.camera.width, self.camera.height), blocks)

    def _sample(self, pixels: NDArray[Any], window: Window, border: int = cv2.BORDER_CONSTANT) -> NDArray[Any]:
        """The crop's view of an array that covers a window."""
        grid = self.camera.window(window.left, window.top, window.width, window.height, window.step)
        if grid.distortion:
            lookup = grid.lookup_for(self.pinhole, self.crop_from_camera[:3, :3])
            return cv2.remap(pixels, lookup, None, cv2.INTER_LINEAR, borderMode=border)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            pixels, grid.matrix @ self._rays_from_crop, (self.size, self.size), flags=flags, borderMode=border
        )
