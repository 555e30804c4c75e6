"""The z-buffer: which face is nearest at each pixel, and how far it is."""

import numpy as np

from rgbtrack.arrays import Floats, Integers, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh

NEAR = 1e-3
"""Metres. Surfaces are clipped at this distance in front of the camera."""
_Corner = tuple[float, float, float]
"""A pixel, and its inverse depth."""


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

    def fill(face: int, a: _Corner, b: _Corner, c: _Corner) -> None:
        """Unsigned indices and no branch in the inner loop: that is up to four times as fast."""
        (x0, y0, w0), (x1, y1, w1), (x2, y2, w2) = a, b, c
        left, right = max(np.ceil(min(x0, x1, x2)), 0.0), min(np.floor(max(x0, x1, x2)), width - 1.0)
        top, bottom = max(np.ceil(min(y0, y1, y2)), 0.0), min(np.floor(max(y0, y1, y2)), height - 1.0)
        area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
        if (left <= right) & (top <= bottom) & (abs(area) >= 1e-12):
            share = 1 / area
            b_x, b_y, c_x, c_y = (y2 - y0) * share, (x0 - x2) * share, (y0 - y1) * share, (x1 - x0) * share
            for y in range(np.uint32(top), np.uint32(bottom + 1)):
                for x in range(np.uint32(left), np.uint32(right + 1)):
                    beta, gamma = b_x * (x - x0) + b_y * (y - y0), c_x * (x - x0) + c_y * (y - y0)
                    w, before = np.float32(w0 + beta * (w1 - w0) + gamma * (w2 - w0)), depth[y, x]
                    hit = (beta >= -1e-9) & (gamma >= -1e-9) & (beta + gamma <= 1 + 1e-9) & (w > before)
                    depth[y, x] = w if hit else before
                    face_ids[y, x] += (np.int32(face) - face_ids[y, x]) * hit

    screen = [(0.0, 0.0, 0.0)] * len(points)
    for i in range(len(points)):
        w = 1 / max(points[i, 2], NEAR)
        screen[i] = fx * points[i, 0] * w + cx, fy * points[i, 1] * w + cy, w
    is_in_front = points[:, 2].min() >= NEAR
    for face in range(len(faces)):
        if is_in_front:
            first, second, third = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
            fill(face, screen[first], screen[second], screen[third])
            continue
        polygon = []
        for k in range(3):
            a, b = faces[face, k], faces[face, (k + 1) % 3]
            if points[a, 2] >= NEAR:
                polygon.append(screen[a])
            if (points[a, 2] >= NEAR) != (points[b, 2] >= NEAR):
                t = (NEAR - points[a, 2]) / (points[b, 2] - points[a, 2])
                cut = points[a] + t * (points[b] - points[a])
                polygon.append((fx * cut[0] / NEAR + cx, fy * cut[1] / NEAR + cy, 1 / NEAR))
        for k in range(2, len(polygon)):
            fill(face, polygon[0], polygon[k - 1], polygon[k])
    for y in range(height):
        for x in range(width):
            depth[y, x] = 1 / depth[y, x] if depth[y, x] > 0 else 0
