"""The z-buffer: which face is nearest at each pixel, and how far it is."""

import math

import numpy as np

from rgbtrack.arrays import Floats, Integers, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh

NEAR = 1e-3
"""Metres. Surfaces are clipped at this distance in front of the camera."""


def rasterise(mesh: Mesh, camera_from_object: Pose, pinhole: Camera) -> tuple[Floats, Integers]:
    """Depth along z (0 where empty) and face index (−1 where empty). Both sides of a face are drawn."""
    depth = np.zeros((pinhole.height, pinhole.width), np.float32)
    face_ids = np.full(depth.shape, -1, np.int32)
    points = move_points(mesh.vertices, camera_from_object)
    _draw(points, mesh.faces, pinhole.fx, pinhole.fy, pinhole.cx, pinhole.cy, depth, face_ids)
    return depth, face_ids


@kernel
def move_points(points: Floats, pose: Pose) -> Floats:
    """Points (N, 3) moved by a pose; faster than a matrix product at these shapes."""
    moved = np.empty((len(points), 3))
    for i in range(len(points)):
        for k in range(3):
            moved[i, k] = pose[k, 0] * points[i, 0] + pose[k, 1] * points[i, 1] + pose[k, 2] * points[i, 2] + pose[k, 3]
    return moved


@kernel
def project_points(points: Floats, pose: Pose, focal: float, size: int) -> Floats:
    """The pixels (N, 2) of points (N, 3) in a square crop."""
    moved, pixels = move_points(points, pose), np.empty((len(points), 2))
    for i in range(len(points)):
        w = focal / max(moved[i, 2], NEAR)
        pixels[i, 0], pixels[i, 1] = moved[i, 0] * w + (size - 1) / 2, moved[i, 1] * w + (size - 1) / 2
    return pixels


@kernel
def _draw(
    points: Floats, faces: Integers, fx: float, fy: float, cx: float, cy: float, depth: Floats, face_ids: Integers
) -> None:
    # Inverse depth is linear across the picture, so the buffer holds that until the end.
    height, width = depth.shape
    screen = np.empty((len(points), 3))
    for i in range(len(points)):
        w = 1 / max(points[i, 2], NEAR)
        screen[i, 0], screen[i, 1], screen[i, 2] = fx * points[i, 0] * w + cx, fy * points[i, 1] * w + cy, w
    polygon = np.empty((4, 3))
    for face in range(len(faces)):
        corners = 0
        for k in range(3):
            a, b = faces[face, k], faces[face, k + 1 if k < 2 else 0]
            if points[a, 2] >= NEAR:
                polygon[corners, 0], polygon[corners, 1], polygon[corners, 2] = screen[a, 0], screen[a, 1], screen[a, 2]
                corners += 1
            if (points[a, 2] >= NEAR) != (points[b, 2] >= NEAR):
                t = (NEAR - points[a, 2]) / (points[b, 2] - points[a, 2])
                polygon[corners, 0] = fx * (points[a, 0] + t * (points[b, 0] - points[a, 0])) / NEAR + cx
                polygon[corners, 1] = fy * (points[a, 1] + t * (points[b, 1] - points[a, 1])) / NEAR + cy
                polygon[corners, 2] = 1 / NEAR
                corners += 1
        for k in range(2, corners):
            x0, y0, w0 = polygon[0, 0], polygon[0, 1], polygon[0, 2]
            x1, y1, w1 = polygon[k - 1, 0], polygon[k - 1, 1], polygon[k - 1, 2]
            x2, y2, w2 = polygon[k, 0], polygon[k, 1], polygon[k, 2]
            left, right = math.ceil(max(min(x0, x1, x2), 0.0)), math.floor(min(max(x0, x1, x2), width - 1.0))
            top, bottom = math.ceil(max(min(y0, y1, y2), 0.0)), math.floor(min(max(y0, y1, y2), height - 1.0))
            area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
            if left > right or top > bottom or abs(area) < 1e-12:
                continue
            b_x, b_y, c_x, c_y = (y2 - y0) / area, (x0 - x2) / area, (y0 - y1) / area, (x1 - x0) / area
            for y in range(top, bottom + 1):
                for x in range(left, right + 1):
                    beta, gamma = b_x * (x - x0) + b_y * (y - y0), c_x * (x - x0) + c_y * (y - y0)
                    if min(beta, gamma, 1 - beta - gamma) >= -1e-9:
                        w = w0 + beta * (w1 - w0) + gamma * (w2 - w0)
                        if w > depth[y, x]:
                            depth[y, x], face_ids[y, x] = w, face
    for y in range(height):
        for x in range(width):
            depth[y, x] = 1 / depth[y, x] if depth[y, x] > 0 else 0
