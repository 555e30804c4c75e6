"""Renders meshes into pictures that look enough like a camera's to test a tracker."""

from collections.abc import Sequence

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.transforms import unit
from rgbtrack.render.picture import render_in_window, window_of
from rgbtrack.render.renderer import NumbaRenderer

_TOWARDS_LIGHT = unit(np.array([-0.4, -0.6, -0.7]))
_SAMPLES = 2
"""A side, for each pixel."""


class Scene:
    """Meshes in front of a backdrop, under one light."""

    def __init__(self, camera: Camera, backdrop: Image, meshes: Sequence[Mesh]) -> None:
        self.camera, self._backdrop = camera, backdrop
        self._meshes = [(mesh, NumbaRenderer(mesh)) for mesh in meshes]
        self._fine = camera.resized(camera.width * _SAMPLES, camera.height * _SAMPLES)

    def picture(self, poses: Sequence[Pose]) -> tuple[Image, Floats]:
        """The picture with each mesh at its `camera_from_object`, and the meshes' depth (0 where there are none)."""
        image = cv2.resize(self._backdrop, (self._fine.width, self._fine.height), interpolation=cv2.INTER_NEAREST)
        depth = np.zeros(image.shape[:2], np.float32)
        for (mesh, renderer), pose in zip(self._meshes, poses, strict=True):
            if window := window_of(mesh, self._fine, pose):
                drawn = render_in_window(renderer, self._fine, pose, window)
                box = np.s_[window.top : window.top + window.height, window.left : window.left + window.width]
                front = drawn.silhouette & ((depth[box] == 0) | (drawn.depth < depth[box]))
                light = 0.55 + 0.45 * np.maximum(drawn.normals[front] @ _TOWARDS_LIGHT, 0)
                image[box][front], depth[box][front] = drawn.colour[front] * light[:, None], drawn.depth[front]
        size = (self.camera.width, self.camera.height)
        covered = cv2.resize((depth > 0).astype(np.float32), size, interpolation=cv2.INTER_AREA)
        depth = cv2.resize(depth, size, interpolation=cv2.INTER_AREA) / np.maximum(covered, 0.1) * (covered >= 0.5)
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA), depth


def with_noise(image: Image, deviation: float, seed: int) -> Image:
    """A picture with a sensor's grain."""
    noise = np.random.default_rng(seed).standard_normal(image.shape[:2], np.float32) * deviation
    return np.clip(image + noise[..., None], 0, 255).astype(np.uint8)
