"""The renderer seam on a CUDA device."""

from collections.abc import Sequence
from importlib import import_module
from threading import Lock
from typing import Any

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.errors import ModelUnavailableError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import PLAIN_GREY, Mesh
from rgbtrack.render.raster import NEAR
from rgbtrack.render.renderer import Rendering
from rgbtrack.segment.networks import choose_device, load_torch

_FAR = 1000.0
_MULTIPLE = 8
"""Older versions of the CUDA rasteriser take only sides that are multiples of this."""


class NvdiffrastRenderer:
    """See `Renderer`."""

    def __init__(self, mesh: Mesh) -> None:
        self._torch = load_torch()
        try:
            self._dr = import_module("nvdiffrast.torch")
        except ImportError as error:
            raise ModelUnavailableError(
                "nvdiffrast is not installed. It needs CUDA, and is for non-commercial use: see "
                "https://github.com/NVlabs/nvdiffrast. The renderer 'numba' needs nothing."
            ) from error
        self._device = choose_device("cuda")
        self._context, self._lock = self._dr.RasterizeCudaContext(self._device), Lock()
        self._vertices, self._faces = self._upload(mesh.vertices), self._upload(mesh.faces, np.int32)
        self._normals = self._upload(
            mesh.face_vectors / (np.linalg.norm(mesh.face_vectors, axis=1, keepdims=True) + 1e-30)
        )
        self._texture = None
        if mesh.texture is not None and mesh.uv is not None:
            # Mip-maps need sides that are powers of two, and nvdiffrast's first row is that of v = 0.
            size = [2 ** round(np.log2(side)) for side in mesh.texture.shape[1::-1]]
            self._texture = self._upload(cv2.resize(mesh.texture, size, interpolation=cv2.INTER_AREA)[None, ::-1])
            self._attributes = self._upload(mesh.uv)
        else:
            self._attributes = self._upload(
                np.full(mesh.vertices.shape, PLAIN_GREY) if mesh.colours is None else mesh.colours
            )

    def render(self, pinhole: Camera, poses: Sequence[Pose]) -> list[Rendering]:
        """The mesh at each `camera_from_object`, seen by a camera without distortion."""
        with self._lock, self._torch.inference_mode():
            return [self._render_one(pinhole, pose) for pose in poses]

    def _render_one(self, pinhole: Camera, pose: Pose) -> Rendering:
        dr, rotation = self._dr, self._upload(pose[:3, :3])
        height, width = (-(-side // _MULTIPLE) * _MULTIPLE for side in (pinhole.height, pinhole.width))
        points, projection = (
            self._vertices @ rotation.T + self._upload(pose[:3, 3]),
            self._upload(clip_from_camera(pinhole, width, height)),
        )
        clip = (points @ projection[:, :3].T + projection[:, 3])[None].contiguous()
        raster, derivatives = dr.rasterize(self._context, clip, self._faces, (height, width))
        values, slopes = dr.interpolate(self._attributes[None], raster, self._faces, derivatives, "all")
        colour = (
            values
            if self._texture is None
            else dr.texture(self._texture, values, slopes, filter_mode="linear-mipmap-linear")
        )
        seen, face_ids = (
            dr.interpolate(points[None].contiguous(), raster, self._faces)[0][0],
            raster[0, ..., 3].long() - 1,
        )
        normals = self._normals[face_ids] @ rotation.T
        normals *= -(normals * seen).sum(dim=2, keepdim=True).sign()
        layers = self._torch.cat([colour[0], seen[..., 2:], normals], dim=2) * (face_ids >= 0)[..., None]
        layers = layers[: pinhole.height, : pinhole.width].cpu().numpy()
        return Rendering(cv2.convertScaleAbs(layers[..., :3].copy()), layers[..., 3].copy(), layers[..., 4:].copy())

    def _upload(self, array: Any, kind: type = np.float32) -> Any:
        return self._torch.from_numpy(np.array(array, kind, order="C")).to(self._device)


def clip_from_camera(pinhole: Camera, width: int, height: int) -> Floats:
    """OpenGL's clip space for a canvas. Its first row is that of y = −1, so y points down and nothing is flipped."""
    return np.array(
        [
            [2 * pinhole.fx / width, 0, (2 * pinhole.cx + 1) / width - 1, 0],
            [0, 2 * pinhole.fy / height, (2 * pinhole.cy + 1) / height - 1, 0],
            [0, 0, (_FAR + NEAR) / (_FAR - NEAR), -2 * _FAR * NEAR / (_FAR - NEAR)],
            [0, 0, 1, 0],
        ]
    )
