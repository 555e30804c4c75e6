"""The renderer seam, and the built-in renderer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Integers, Mask, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import PLAIN_GREY, Mesh
from rgbtrack.render.raster import move_points, rasterise


@dataclass(frozen=True, eq=False)
class Rendering:
    """One view of a mesh. Every array is zero where the mesh is not."""

    colour: Image
    """The surface's own colour, unlit."""
    depth: Floats
    """Metres along z."""
    normals: Floats
    """Unit face normals in the camera's frame, turned towards the camera."""

    @property
    def silhouette(self) -> Mask:
        """The pixels that the mesh covers."""
        return self.depth > 0


class Renderer(Protocol):
    """Draws one mesh. Registered under `rgbtrack.renderers`, and called with the mesh to make one."""

    def render(self, pinhole: Camera, poses: Sequence[Pose]) -> list[Rendering]:
        """The mesh at each `camera_from_object`, seen by a camera without distortion."""
        ...


class NumbaRenderer:
    """A software renderer with bilinear, mip-mapped textures."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        self._mipmaps: list[Image] = []
        if mesh.texture is not None and mesh.uv is not None:
            self._attributes = np.column_stack([mesh.uv, np.zeros(len(mesh.uv))]).astype(np.float32)
            self._mipmaps = [np.array(mesh.texture)]
            while min(self._mipmaps[-1].shape[:2]) >= 16:
                self._mipmaps.append(cv2.resize(self._mipmaps[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
            a, b, c = self._attributes[mesh.faces.T]
            texels = abs(np.cross(b - a, c - a)[:, 2]).sum() / 2 * mesh.texture.shape[0] * mesh.texture.shape[1]
            self._texels_per_metre = math.sqrt(texels / np.linalg.norm(mesh.face_vectors, axis=1).sum())
        else:
            plain = np.full(mesh.vertices.shape, PLAIN_GREY)
            self._attributes = np.array(plain if mesh.colours is None else mesh.colours, np.float32)

    def render(self, pinhole: Camera, poses: Sequence[Pose]) -> list[Rendering]:
        """The mesh at each `camera_from_object`, seen by a camera without distortion."""
        return [self._render_one(pinhole, pose) for pose in poses]

    def _render_one(self, pinhole: Camera, pose: Pose) -> Rendering:
        depth, face_ids = rasterise(self._mesh, pose, pinhole)
        points = move_points(self._mesh.vertices, pose)
        values, normals = _interpolate(points, self._mesh.faces, self._attributes, face_ids, depth, pinhole.matrix)
        if not self._mipmaps:
            return Rendering(cv2.convertScaleAbs(values), depth, normals)
        distance = abs(pose[2, :3] @ self._mesh.centre + pose[2, 3])
        texels_per_pixel = self._texels_per_metre * distance / math.sqrt(pinhole.fx * pinhole.fy)
        texture = self._mipmaps[min(round(math.log2(max(texels_per_pixel, 1))), len(self._mipmaps) - 1)]
        return Rendering(_sample_texture(texture, values, face_ids), depth, normals)


@kernel
def _interpolate(
    points: Floats, faces: Integers, attributes: Floats, face_ids: Integers, depth: Floats, matrix: Floats
) -> tuple[Floats, Floats]:
    """Vertex attributes and normals per pixel. Weights are taken in space, so perspective and clipping are exact."""
    height, width = depth.shape
    values, normals = np.zeros((height, width, 3), np.float32), np.zeros((height, width, 3), np.float32)
    for y in range(height):
        for x in range(width):
            if face_ids[y, x] < 0:
                continue
            a, b, c = faces[face_ids[y, x], 0], faces[face_ids[y, x], 1], faces[face_ids[y, x], 2]
            z = depth[y, x]
            ax, ay, az = points[a, 0], points[a, 1], points[a, 2]
            px, py, pz = (x - matrix[0, 2]) / matrix[0, 0] * z - ax, (y - matrix[1, 2]) / matrix[1, 1] * z - ay, z - az
            ux, uy, uz = points[b, 0] - ax, points[b, 1] - ay, points[b, 2] - az
            vx, vy, vz = points[c, 0] - ax, points[c, 1] - ay, points[c, 2] - az
            uu, uv, vv = ux * ux + uy * uy + uz * uz, ux * vx + uy * vy + uz * vz, vx * vx + vy * vy + vz * vz
            pu, pv = px * ux + py * uy + pz * uz, px * vx + py * vy + pz * vz
            squared_area = max(uu * vv - uv * uv, 1e-60)
            beta = min(max((vv * pu - uv * pv) / squared_area, 0.0), 1.0)
            gamma = min(max((uu * pv - uv * pu) / squared_area, 0.0), 1 - beta)
            for k in range(3):
                values[y, x, k] = (
                    (1 - beta - gamma) * attributes[a, k] + beta * attributes[b, k] + gamma * attributes[c, k]
                )
            nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
            scale = math.copysign(1 / math.sqrt(squared_area), -(nx * ax + ny * ay + nz * az))
            normals[y, x, 0], normals[y, x, 1], normals[y, x, 2] = nx * scale, ny * scale, nz * scale
    return values, normals


@kernel
def _sample_texture(texture: Image, uv: Floats, face_ids: Integers) -> Image:
    """Bilinear samples of a texture that repeats."""
    rows, columns = texture.shape[:2]
    colour = np.zeros((face_ids.shape[0], face_ids.shape[1], 3), np.uint8)
    for y in range(face_ids.shape[0]):
        for x in range(face_ids.shape[1]):
            if face_ids[y, x] < 0:
                continue
            u, v = uv[y, x, 0] * columns - 0.5, (1 - uv[y, x, 1]) * rows - 0.5
            left, top = math.floor(u), math.floor(v)
            s, t = u - left, v - top
            x0, x1, y0, y1 = left % columns, (left + 1) % columns, top % rows, (top + 1) % rows
            for k in range(3):
                upper = (1 - s) * texture[y0, x0, k] + s * texture[y0, x1, k]
                lower = (1 - s) * texture[y1, x0, k] + s * texture[y1, x1, k]
                colour[y, x, k] = (1 - t) * upper + t * lower + 0.5
    return colour
