"""Camera intrinsics from a plain 3×3 matrix, as in `cam_K.txt`."""

from pathlib import Path

import numpy as np

from rgbtrack.errors import InputError
from rgbtrack.geometry.camera import Camera
from rgbtrack.inputs.text import read_numbers


def read_camera(path: Path, width: int, height: int) -> Camera:
    """The camera of a `width` × `height` clip."""
    numbers = read_numbers(path)
    layout = "fx 0 cx / 0 fy cy / 0 0 1, with decimal points"
    if len(numbers) != 9:
        raise InputError(f"{path} holds {len(numbers)} numbers; expected the nine of a camera matrix: {layout}.")
    fx, skew, cx, _, fy, cy = numbers[:6].tolist()
    if not np.allclose(numbers[[3, 6, 7, 8]], (0, 0, 0, 1)) or min(fx, fy) <= 0:
        raise InputError(f"{path} is not a camera matrix; expected {layout}.")
    if abs(skew) > 1e-3 * fx:
        raise InputError(f"{path} has a skew of {skew:g}; cameras with skew are not supported.")
    if min(fx, fy) < 0.05 * max(width, height):
        raise InputError(
            f"{path} has a focal length of {min(fx, fy):g}; it must be in pixels of the {width}×{height} clip."
        )
    if not (-0.5 <= cx / width <= 1.5 and -0.5 <= cy / height <= 1.5):
        raise InputError(
            f"{path} has its principal point at ({cx:g}, {cy:g}), far outside the {width}×{height} clip. "
            "It belongs to another camera or resolution."
        )
    return Camera(fx, fy, cx, cy, width, height)


def camera_doubt(camera: Camera) -> str | None:
    """Why a matrix, which states no resolution, may not belong to this clip."""
    if max(abs(camera.cx / camera.width - 0.5), abs(camera.cy / camera.height - 0.5)) < 0.12:
        return None
    return (
        f"The camera's principal point ({camera.cx:.0f}, {camera.cy:.0f}) is far from the middle of the "
        f"{camera.width}×{camera.height} clip. Unless the clip was cropped, the calibration is for another resolution."
    )
