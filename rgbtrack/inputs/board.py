"""Calibrates a camera from a clip of a board."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml

from rgbtrack.errors import InputError
from rgbtrack.files import whole_file
from rgbtrack.geometry.camera import Camera
from rgbtrack.inputs.board_corners import BoardFinder, Corners
from rgbtrack.inputs.clip import Clip, read_frame

_FRAMES, _LEAST_VIEWS = 40, 5
_WORST_ERROR = 0.002
"""Of the picture's longer side."""
_LEAST_TILT = np.radians(12)
"""Between the boards of two views. Parallel ones leave the focal length open, however small their error."""
_VAGUEST_FOCAL = 0.02


@dataclass(frozen=True)
class BoardCalibration:
    """A camera, and how well it is founded."""

    camera: Camera
    board: str
    views: int
    error: float
    """Root mean square, in pixels."""

    def __str__(self) -> str:
        figures = f"fx {self.camera.fx:.1f}, error {self.error:.2f} pixels"
        return f"Calibrated from {self.views} views of a {self.board}: {figures}."


def calibrate(clip: Clip, report: Callable[[int, int], None] = lambda *_: None) -> BoardCalibration:
    """The intrinsics, with two radial and two tangential terms. The squares' real size does not affect them."""
    finder, views = BoardFinder(), list[Corners]()
    indices = np.unique(np.linspace(0, len(clip.times) - 1, _FRAMES).astype(int)).tolist()
    for done, index in enumerate(indices):
        report(done, len(indices))
        with suppress(InputError):
            views += filter(None, [finder.find(read_frame(clip, index).image)])
    for _ in range(2):  # the second round goes without the views that were blurred or misread
        if len(views) < _LEAST_VIEWS:
            raise InputError(
                f"{clip.path} shows a chessboard or ChArUco board clearly in {len(views)} of {len(indices)} frames "
                f"tried; {_LEAST_VIEWS} are needed."
            )
        used, (points, pixels) = len(views), zip(*views, strict=True)
        try:
            error, matrix, distortion, turns, _, deviations, _, errors = cv2.calibrateCameraExtended(
                points, pixels, (clip.width, clip.height), None, None, flags=cv2.CALIB_FIX_K3
            )
        except cv2.error as failure:
            raise InputError(f"{clip.path}: the views of the board do not determine a camera.") from failure
        views = [view for view, off in zip(views, errors.ravel(), strict=True) if off <= 3 * np.median(errors)]
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    if (
        abs(normals @ normals.T).min() > np.cos(_LEAST_TILT)
        or not deviations.ravel()[0] < _VAGUEST_FOCAL * matrix[0, 0]
    ):
        raise InputError(
            f"{clip.path} does not fix the focal length. Bring the board closer, and tilt it in several directions."
        )
    if error > _WORST_ERROR * max(clip.width, clip.height):
        raise InputError(
            f"{clip.path} leaves an error of {error:.1f} pixels. The board must be flat and sharp, and the zoom fixed."
        )
    fx, fy, cx, cy = matrix[(0, 1, 0, 1), (0, 1, 2, 2)].tolist()
    return BoardCalibration(
        Camera(fx, fy, cx, cy, clip.width, clip.height, tuple(distortion.ravel().tolist())), finder.kind, used, error
    )


def write_calibration(found: BoardCalibration, path: Path) -> None:
    """As ROS's YAML; as JSON with the same keys if the name ends in `.json`."""
    camera = found.camera
    tree = {
        "image_width": camera.width,
        "image_height": camera.height,
        "upright": 1,
        "camera_matrix": {"rows": 3, "cols": 3, "data": camera.matrix.ravel().tolist()},
        "distortion_model": "plumb_bob",
        "distortion_coefficients": {"rows": 1, "cols": 5, "data": list(camera.distortion)},
        "reprojection_error": found.error,
    }
    text = (
        json.dumps(tree, indent=1)
        if path.suffix.lower() == ".json"
        else yaml.safe_dump(tree, sort_keys=False, default_flow_style=None)
    )
    with whole_file(path) as draft:
        draft.write_text(text, encoding="utf-8")
