"""Builds the networks' inputs: a hypothesis rendered into a crop, and the frame warped into the same crop."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.render.model import Model
from rgbtrack.render.renderer import Renderer

SIZE = 160
_RADIUS = 2
_SAME_DEPTH, _MOST_UNLIKE = 0.001, 0.8
"""Metres, and the share of its neighbours that may be missing or unlike a reading before it is dropped."""


class PairBuilder:
    """For one mesh."""

    def __init__(self, model: Model, make_renderer: Callable[[Mesh], Renderer]) -> None:
        self._model = model
        # The networks were trained on smooth shading, so vertex normals are drawn as if they were colours.
        normals = np.asarray(model.mesh.to_trimesh().vertex_normals)
        self._normals = make_renderer(
            Mesh(model.mesh.vertices, model.mesh.faces, (127.5 * (normals + 1)).astype(np.float32))
        )

    def build(
        self, image: Image, depth: Floats | None, camera: Camera, poses: Sequence[Pose], ratio: float, nearest: float
    ) -> tuple[Floats, Floats]:
        """Batches A and B, (N, 160, 160, 6). The crop spans `ratio` diameters; points before `nearest` are zero."""
        rendered, observed = np.zeros((2, len(poses), SIZE, SIZE, 6), np.float32)
        for a, b, pose in zip(rendered, observed, poses, strict=True):
            pinhole = crop_camera(camera, pose[:3, 3], ratio * self._model.diameter / 2)
            drawn, normals = self._model.renderer.render(pinhole, [pose])[0], self._normals.render(pinhole, [pose])[0]
            directions = normals.colour / 127.5 - 1
            facing = -(directions @ pose[2, :3]) / np.maximum(np.linalg.norm(directions, axis=2), 1e-6)
            a[..., :3] = np.minimum(drawn.colour / 255 * (0.8 + 0.5 * np.maximum(facing, 0))[..., None], 1)
            a[..., 3:] = self._points(drawn.depth, pinhole, pose, nearest)
            lookup = camera.lookup_for(pinhole, np.eye(3))
            b[..., :3] = cv2.remap(image, lookup, None, cv2.INTER_LINEAR) / 255
            if depth is not None:
                b[..., 3:] = self._points(cv2.remap(depth, lookup, None, cv2.INTER_NEAREST), pinhole, pose, nearest)
        return rendered, observed

    def _points(self, depth: Floats, pinhole: Camera, pose: Pose, nearest: float) -> Floats:
        points = np.dstack([pinhole.ray_map() * depth[..., None], depth])
        relative = (points - pose[:3, 3]) / (self._model.diameter / 2)
        return relative * ((depth[..., None] >= nearest) & (abs(relative) < 2))


def crop_camera(camera: Camera, centre: Floats, radius: float) -> Camera:
    """The camera of the square, with whole-pixel edges, that spans `radius` metres to each side of `centre`."""
    x, y, z = centre[0], centre[1], max(centre[2], 1e-3)
    u, v, half = (
        camera.fx * x / z + camera.cx,
        camera.fy * y / z + camera.cy,
        max(max(camera.fx, camera.fy) * radius / z, 1),
    )
    left, right, top, bottom = np.round([u - half, u + half, v - half, v + half]).tolist()
    sx, sy = SIZE / (right - left), SIZE / (bottom - top)
    return Camera(camera.fx * sx, camera.fy * sy, (camera.cx - left) * sx, (camera.cy - top) * sy, SIZE, SIZE)


def clean_depth(depth: Floats) -> Floats:
    """A depth image eroded and then smoothed, as FoundationPose does first."""
    padded, side = np.pad(depth, _RADIUS, "edge"), 2 * _RADIUS + 1
    unlike = sum(
        abs(padded[y : y + depth.shape[0], x : x + depth.shape[1]] - depth) > _SAME_DEPTH
        for y, x in np.ndindex(side, side)
    )
    eroded = np.where(unlike > _MOST_UNLIKE * side**2, 0, depth).astype(np.float32)
    return cv2.bilateralFilter(eroded, side, 0.01, _RADIUS) * (eroded > 0)
