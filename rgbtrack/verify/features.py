"""Compares a masked picture with shaded renderings, by DINOv2's patch features."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.mesh import PLAIN_GREY
from rgbtrack.geometry.region import Region
from rgbtrack.render.model import Model
from rgbtrack.render.renderer import Rendering
from rgbtrack.segment.networks import fastest_precision, fetching, load_torch, load_weights, to_input

PATCH, _SIDE = 14, 126
_SHARE_OF_CROP = 1.15
"""Of the mask's diagonal."""
_LAYERS = 6
"""Of twelve. They tell a right pose from its best rival as often as more do, and more often than all."""
_LAMP = np.array([-0.3, -0.5, -0.8])


def load_dinov2(name: str, device: str, layers: int | None = _LAYERS) -> Any:
    """DINOv2 from the hub or a folder: its first `layers`, or all."""
    with fetching(name, "Tracking from a click or a mask works without it.") as transformers:
        network = load_weights(transformers.Dinov2Model, name, device, dtype=fastest_precision(device))
    network.encoder.layer = network.encoder.layer[:layers]
    return network


def describe(network: Any, pictures: Sequence[Image], size: tuple[int, int]) -> Floats:
    """(N, 1 + patches, features) at that size: a unit vector for each whole picture, then its patches' row by row."""
    torch = load_torch()
    pixels = torch.cat([to_input(picture, size, network.device) for picture in pictures])
    with torch.inference_mode():
        tokens = network(pixels.to(network.dtype)).last_hidden_state.float()
        return torch.nn.functional.normalize(tokens, dim=2).cpu().numpy()


class MaskedFeatures:
    """The features of what a mask shows. Renderings are cut to the same mask, so an occluder counts for neither."""

    def __init__(self, network: Any, camera: Camera, frame: Frame, mask: Region) -> None:
        around = Crop.around_region(camera, mask, _SHARE_OF_CROP)
        self._crop = Crop(camera, around.crop_from_camera, around.focal * _SIDE / around.size, _SIDE)
        self._network, self._picture = network, self._crop.cut(frame.image)[0]
        self._mask = self._crop.coverage(mask)[..., None]
        weights = cv2.resize(self._mask, (_SIDE // PATCH,) * 2, interpolation=cv2.INTER_AREA).ravel()
        self._weights = weights / (weights.sum() + 1e-6)
        self._patches = self._describe([self._picture])[0]
        mean = self._weights @ self._patches
        self.summary: Floats = mean / (np.linalg.norm(mean) + 1e-6)
        """One unit vector for the whole of it."""

    def agreement(self, model: Model, poses: Sequence[Pose]) -> Floats:
        """For each `camera_from_model`, the mean cosine between the picture's patches and the rendering's."""
        renderings = model.renderer.render(self._crop.pinhole, [self._crop.into(pose) for pose in poses])
        patches = self._describe([self._shaded(model, rendering) for rendering in renderings])
        return (patches * self._patches).sum(axis=2) @ self._weights

    def _shaded(self, model: Model, rendering: Rendering) -> Image:
        """Under a lamp by the camera, in the picture's own mean colour."""
        light = 0.25 + 0.75 * np.maximum(rendering.normals @ _LAMP, 0)
        # One colour all over says nothing, and a dark or pure one would leave no shading.
        paint = (
            rendering.colour
            if model.is_patterned
            else rendering.silhouette[..., None] * np.full(3, PLAIN_GREY, np.uint8)
        )
        drawn = paint * light[..., None]
        shared = rendering.silhouette & (self._mask[..., 0] > 0.5)
        if shared.any():
            gain = (self._picture[shared].mean(axis=0) + 5) / (drawn[shared].mean(axis=0) + 5)
            drawn *= gain.mean() if model.is_patterned else gain
        return cv2.GaussianBlur(cv2.convertScaleAbs(drawn), (0, 0), 0.8)

    def _describe(self, pictures: Sequence[Image]) -> Floats:
        cut = [cv2.convertScaleAbs(self._mask * picture) for picture in pictures]
        return describe(self._network, cut, (_SIDE, _SIDE))[:, 1:]
