"""Fits a calibration to a clip: turned with it, scaled to it, and never stretched."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from rgbtrack.errors import InputError
from rgbtrack.geometry.camera import Camera
from rgbtrack.inputs.calibration import read_calibration
from rgbtrack.inputs.intrinsics import Calibration

_SAME_SHAPE = 0.004
"""Relative difference in aspect ratio that rounding to even sizes explains."""


class ShapeMismatchError(InputError):
    """The calibration is of a picture of another shape."""

    def __init__(self, message: str, centre_crop: Camera) -> None:
        super().__init__(message)
        self.centre_crop = centre_crop
        """The camera if the clip is the middle of the calibrated picture."""


class Picture(Protocol):
    """What a camera is fitted to: a `Clip`, or just its shape."""

    width: int
    height: int
    quarter_turns: int


def read_camera(path: Path, clip: Picture) -> Camera:
    """A clip's camera from a calibration file."""
    return fit_camera(read_calibration(path), clip, str(path))


def fit_camera(calibration: Calibration, clip: Picture, source: str) -> Camera:
    """A clip's camera. `source` names the calibration in messages."""
    width, height = clip.width, clip.height
    stored = (height, width) if clip.quarter_turns % 2 else (width, height)
    turns = clip.quarter_turns % 4 if _is_of_stored_picture(calibration, stored, (width, height)) else 0
    size = calibration.size or (stored if turns else (width, height))
    camera = Camera(calibration.fx, calibration.fy, calibration.cx, calibration.cy, *size, calibration.distortion)
    for _ in range(turns):
        camera = _turned(camera)
    sx, sy = width / camera.width, height / camera.height
    if abs(sx / sy - 1) > _SAME_SHAPE:
        scale = max(sx, sy)
        cx, cy = (
            (camera.cx - camera.width / 2) * scale + width / 2,
            (camera.cy - camera.height / 2) * scale + height / 2,
        )
        cropped = Camera(camera.fx * scale, camera.fy * scale, cx, cy, width, height, camera.distortion)
        raise ShapeMismatchError(
            f"{source} is for {camera.width}×{camera.height}, but the clip is {width}×{height}, another shape. "
            f"If the clip is a centre crop of such a picture, its fx is {cropped.fx:.1f} and its cx {cropped.cx:.1f}.",
            cropped,
        )
    cx, cy = (camera.cx + 0.5) * sx - 0.5, (camera.cy + 0.5) * sy - 0.5
    camera = Camera(camera.fx * sx, camera.fy * sy, cx, cy, width, height, camera.distortion)
    if min(camera.fx, camera.fy) < 0.05 * max(width, height):
        raise InputError(
            f"{source} has a focal length of {camera.fx:g}; it must be in pixels of the {width}×{height} clip."
        )
    if not (-0.5 <= cx / width <= 1.5 and -0.5 <= cy / height <= 1.5):
        raise InputError(
            f"{source} has its principal point at ({cx:g}, {cy:g}), far outside the {width}×{height} clip. "
            "It belongs to another camera or resolution."
        )
    return camera


def camera_from_fov(degrees: float, width: int, height: int) -> Camera:
    """A pinhole camera with this field of view across the picture's longer side."""
    if not 1 <= degrees <= 160:
        raise InputError(f"The field of view must be between 1 and 160 degrees, not {degrees:g}.")
    focal = max(width, height) / 2 / math.tan(math.radians(degrees) / 2)
    return Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)


def camera_doubt(camera: Camera) -> str | None:
    """Why a matrix, which states no resolution, may not belong to this clip."""
    if max(abs(camera.cx / camera.width - 0.5), abs(camera.cy / camera.height - 0.5)) < 0.12:
        return None
    return (
        f"The camera's principal point ({camera.cx:.0f}, {camera.cy:.0f}) is far from the middle of the "
        f"{camera.width}×{camera.height} clip. Unless the clip was cropped, the calibration is for another resolution."
    )


def _is_of_stored_picture(calibration: Calibration, stored: tuple[int, int], shown: tuple[int, int]) -> bool:
    """A calibration turns with the picture, unless its shape or its own word says that it already has."""
    width, height = calibration.size or (2 * calibration.cx, 2 * calibration.cy)
    same_shape = (stored[0] > stored[1]) == (shown[0] > shown[1])
    return not calibration.upright if same_shape else (width > height) == (stored[0] > stored[1])


def _turned(camera: Camera) -> Camera:
    """The camera of the picture after a quarter turn anticlockwise, which takes (x, y) to (y, −x)."""
    d = list(camera.distortion)
    if d:
        d[2], d[3] = -d[3], d[2]
    if len(d) == 12:
        d[8:] = d[10], d[11], -d[8], -d[9]
    turned = Camera(camera.fy, camera.fx, camera.cy, camera.width - 1 - camera.cx, camera.height, camera.width)
    return replace(turned, distortion=tuple(d))
