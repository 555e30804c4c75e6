"""Fits a calibration to a clip: turned with it, scaled to it, and never stretched."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.lens import Lens
from rgbtrack.inputs.calibration import read_calibration
from rgbtrack.inputs.clip import Clip
from rgbtrack.inputs.intrinsics import Calibration
from rgbtrack.inputs.presentation import SAME_SHAPE, Presentation, Size


class ShapeMismatchError(InputError):
    """The calibration is of a picture of another shape."""

    def __init__(self, message: str, centre_crop: Camera) -> None:
        super().__init__(message)
        self.centre_crop = centre_crop
        """The camera if the clip is the middle of the calibrated picture."""


def read_camera(path: Path, clip: Clip, lens: Lens | str | None = None) -> Camera:
    """A clip's camera from a calibration file. `lens` says how a file that allows several readings is meant."""
    return fit_camera(read_calibration(path), clip.presentation, str(path), Lens(lens) if lens else None)


def fit_camera(calibration: Calibration, clip: Presentation, source: str, lens: Lens | None = None) -> Camera:
    """The camera of the picture as it is shown. `source` names the calibration in messages."""
    stated, (width, height) = calibration.read_as(lens, source), clip.shown
    turns = clip.quarter_turns % 4 if _is_of_stored_picture(stated, clip) else 0
    sizes = (clip.stored, clip.stretched) if turns else (clip.unstretched, clip.shown)
    own = min(sizes, key=lambda size: _misfit(stated, size, sizes[1]))
    numbers = stated.fx, stated.fy, stated.cx, stated.cy
    camera = Camera(*numbers, *(stated.size or own), stated.distortion, stated.lens is Lens.FISHEYE)
    is_same_shape = abs(own[0] / camera.width * camera.height / own[1] - 1) <= SAME_SHAPE
    for _ in range(turns):
        camera = camera.turned()
    if not is_same_shape:
        scale = max(width / camera.width, height / camera.height)
        cx, cy = (
            (camera.cx - camera.width / 2) * scale + width / 2,
            (camera.cy - camera.height / 2) * scale + height / 2,
        )
        cropped = replace(camera, fx=camera.fx * scale, fy=camera.fy * scale, cx=cx, cy=cy, width=width, height=height)
        raise ShapeMismatchError(
            f"{source} is for {camera.width}×{camera.height}, but the clip is {width}×{height}, another shape. "
            f"If the clip is a centre crop of such a picture, its fx is {cropped.fx:.1f} and its cx {cropped.cx:.1f}.",
            cropped,
        )
    camera = camera.resized(width, height)
    cx, cy = camera.cx, camera.cy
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


def rectified_reading(calibration: Calibration, clip: Presentation, camera: Camera) -> Camera | None:
    """The camera if the footage has been rectified, where a file describes that too and it is not `camera`."""
    with suppress(InputError):
        if calibration.projection and (other := fit_camera(calibration, clip, "", Lens.RECTIFIED)) != camera:
            return other
    return None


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


def _is_of_stored_picture(calibration: Calibration, clip: Presentation) -> bool:
    """A calibration turns with the picture, unless its shape or its own word says that it already has.

    No lens mirrors, so under a mirror flag it is of the picture as shown.
    """
    width, height = calibration.size or (2 * calibration.cx, 2 * calibration.cy)
    stored, shown = clip.stretched, clip.shown
    if (stored[0] > stored[1]) == (shown[0] > shown[1]):
        return not (calibration.upright or clip.mirrored)
    return (width > height) == (stored[0] > stored[1])


def _misfit(calibration: Calibration, size: Size, square: Size) -> float:
    """How ill a calibration suits a picture of that size, which with square pixels has the size `square`."""
    if calibration.size:
        return abs(math.log(calibration.size[0] / calibration.size[1] * size[1] / size[0]))
    stretch = calibration.fx / calibration.fy * square[0] / size[0] * size[1] / square[1]
    return abs(math.log(stretch)) + abs(2 * calibration.cx / size[0] - 1) + abs(2 * calibration.cy / size[1] - 1)
