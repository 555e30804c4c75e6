"""Renders a mesh as the real camera sees it, lens distortion included."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbtrack.arrays import Floats, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.region import Window
from rgbtrack.geometry.transforms import invert, make_pose, rotation_facing, transform
from rgbtrack.render.model import Model
from rgbtrack.render.raster import NEAR, rasterise
from rgbtrack.render.renderer import Renderer, Rendering

_MARGIN = 0.05
"""Of the box around a mesh's extreme points, since a lens bends the edges between them."""
_REACH = 8
"""Two-hundredths of a diameter by which a click may miss the mesh."""
_FINER, _LARGEST_PINHOLE = 1.5, 3
"""The resolution of a rendering that is bent afterwards, and its most in times the window's side."""
_LEAST_COSINE = 0.2


def window_of(mesh: Mesh, camera: Camera, pose: Pose, most_blocks: int | None = None) -> Window | None:
    """The part of the picture that a mesh may cover, or None if it is out of view."""
    points, size = transform(pose, mesh.extreme_points), (camera.width, camera.height)
    if points[:, 2].max() < NEAR:
        return None
    pixels = np.array([(0.0, 0.0), size])
    if points[:, 2].min() > NEAR:
        pixels = camera.project(points)
        margin = _MARGIN * np.ptp(pixels, axis=0).max() + 2
        pixels = np.array([pixels.min(axis=0) - margin, pixels.max(axis=0) + margin])
    return Window.around(pixels, size, most_blocks or max(size))


def render_in_window(renderer: Renderer, camera: Camera, pose: Pose, window: Window) -> Rendering:
    """The mesh on a window of the real picture."""
    grid = camera.window(window.left, window.top, window.width, window.height, window.step)
    if not camera.distortion:
        return renderer.render(grid, [pose])[0]
    # It is drawn by a pinhole camera that faces the window, since a flat picture stretches without bound to the side.
    rays = np.dstack([grid.ray_map(), np.ones((grid.height, grid.width))])
    facing = rotation_facing(rays[grid.height // 2, grid.width // 2])
    rays = rays @ facing.T
    ahead = np.maximum(rays[..., 2], _LEAST_COSINE * np.linalg.norm(rays, axis=2))
    flat = rays[..., :2] / ahead[..., None]
    low, sides = flat.min(axis=(0, 1)), np.ptp(flat, axis=(0, 1))
    focal = min(max(grid.fx, grid.fy) * _FINER, _LARGEST_PINHOLE * max(grid.width, grid.height) / (sides.max() + 1e-9))
    (cx, cy), (width, height) = 1 - focal * low, (focal * sides + 3).astype(int).tolist()
    rendering = renderer.render(Camera(focal, focal, cx, cy, width, height), [make_pose(facing) @ pose])[0]
    lookup = (focal * flat + (cx, cy)).astype(np.float32)

    def bent(layer: NDArray[Any]) -> NDArray[Any]:
        return cv2.remap(layer, lookup, None, cv2.INTER_NEAREST)

    depth = bent(rendering.depth) / ahead.astype(np.float32)
    return Rendering(bent(rendering.colour), depth, bent(rendering.normals) @ facing.astype(np.float32))


def point_under(model: Model, camera: Camera, camera_from_object: Pose, pixel: tuple[float, float]) -> Floats | None:
    """The point of the object that shows at a pixel, or the nearest one if that just misses its outline."""
    ray, pose = camera.rays(np.array([pixel]))[0], camera_from_object @ model.object_from_model
    focal = 200 * abs(pose[2, 3]) / model.diameter + 1
    near = Camera(focal, focal, _REACH - focal * ray[0], _REACH - focal * ray[1], 2 * _REACH + 1, 2 * _REACH + 1)
    depth = rasterise(model.shape, pose, near)[0]
    if not len(hits := np.argwhere(depth > 0)):
        return None
    y, x = hits[np.argmin(np.square(hits - _REACH).sum(axis=1))]
    return transform(invert(camera_from_object), near.rays(np.array([(x, y)]))[0] * depth[y, x])


def square_around(
    model: Model, camera: Camera, camera_from_object: Pose, room: float = 1.4
) -> tuple[float, float, float, float]:
    """Left, top, width and height of a square of the picture around the object, `room` diameters a side."""
    centre = (camera_from_object @ model.object_from_model)[:3, 3]
    centre[2] = max(centre[2], model.diameter / 2)
    x, y = camera.project(centre[None])[0].tolist()
    side = room * max(camera.fx, camera.fy) * model.diameter / centre[2]
    return x - side / 2, y - side / 2, side, side
