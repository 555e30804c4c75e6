"""Calibrates a camera from a clip of a board."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import yaml

from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError
from rgbtrack.files import whole_file
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.lens import Lens
from rgbtrack.inputs.board_corners import BoardFinder, Corners
from rgbtrack.inputs.clip import Clip, read_frame, spread

_FRAMES, _LEAST_VIEWS = 40, 5
_WORST_ERROR = 0.002
"""Of the picture's longer side."""
_LEAST_TILT = np.radians(12)
"""Between the boards of two views. Parallel ones leave the focal length open, however small their error."""
_VAGUEST_FOCAL = 0.02
_CLEARLY = 1.25
"""Times its error, a rarer model must still be the better."""


@dataclass(frozen=True)
class BoardCalibration:
    """A camera, and how well it is founded."""

    camera: Camera
    board: str
    views: int
    error: float
    """Root mean square, in pixels."""

    def __str__(self) -> str:
        figures = "a fisheye, " * self.camera.fisheye + f"fx {self.camera.fx:.1f}, error {self.error:.2f} pixels"
        return f"Calibrated from {self.views} views of a {self.board}: {figures}."


@dataclass(frozen=True, eq=False)
class _Fit:
    camera: Camera
    errors: Floats
    """Each view's root mean square, in pixels."""
    turns: Sequence[Floats]
    focal_deviation: float

    @property
    def error(self) -> float:
        return float(np.sqrt(np.square(self.errors).mean()))


def calibrate(
    clip: Clip, report: Callable[[int, int], None] = lambda *_: None, lens: Lens | None = None
) -> BoardCalibration:
    """The intrinsics, as a fisheye's if that is asked for or fits clearly better. The squares' size does not matter."""
    if lens is Lens.RECTIFIED:
        raise InputError("A board is calibrated as a pinhole lens or as a fisheye.")
    finder, views = BoardFinder(), list[Corners]()
    indices = spread(range(len(clip.times)), _FRAMES)
    for done, index in enumerate(indices):
        report(done, len(indices))
        with suppress(InputError):
            views += filter(None, [finder.find(read_frame(clip, index).image)])
    models = [_fisheye] if lens is Lens.FISHEYE else [_pinhole] if lens else [_pinhole, _fisheye]
    for _ in range(2):  # the second round goes without the views that were blurred or misread
        if len(views) < _LEAST_VIEWS:
            raise InputError(
                f"{clip.path} shows a chessboard or ChArUco board clearly in {len(views)} of {len(indices)} frames "
                f"tried; {_LEAST_VIEWS} are needed."
            )
        fits, used = [], len(views)
        for model in models:
            with suppress(cv2.error):
                fits.append(model(views, (clip.width, clip.height)))
        if not (fits := [fit for fit in fits if np.isfinite(fit.error)]):
            raise InputError(f"{clip.path}: the views of the board do not determine a camera.")
        best = min(fits, key=lambda fit: fit.error * (_CLEARLY if fit.camera.fisheye else 1))
        views = [view for view, off in zip(views, best.errors, strict=True) if off <= 3 * np.median(best.errors)]
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in best.turns])
    if (
        abs(normals @ normals.T).min() > np.cos(_LEAST_TILT)
        or not best.focal_deviation < _VAGUEST_FOCAL * best.camera.fx
    ):
        raise InputError(
            f"{clip.path} does not fix the focal length. Bring the board closer, and tilt it in several directions."
        )
    if best.error > _WORST_ERROR * max(clip.width, clip.height):
        raise InputError(
            f"{clip.path} leaves an error of {best.error:.1f} pixels. "
            "The board must be flat and sharp, and the zoom fixed."
        )
    return BoardCalibration(best.camera, finder.kind, used, best.error)


def _pinhole(views: list[Corners], size: tuple[int, int]) -> _Fit:
    """Two radial and two tangential terms."""
    _, matrix, distortion, turns, _, deviations, _, errors = cv2.calibrateCameraExtended(
        *zip(*views, strict=True), size, None, None, flags=cv2.CALIB_FIX_K3
    )
    return _Fit(_camera(matrix, distortion, size, False), errors.ravel(), turns, deviations.ravel()[0])


def _fisheye(views: list[Corners], size: tuple[int, int]) -> _Fit:
    """OpenCV's solver only refines, and gives no deviations. So it gets several starts, and then each half alone."""

    def solve(chosen: list[Corners], focal: float, flags: int) -> _Fit:
        points, pixels = ([np.array(view[k][None], float) for view in chosen] for k in range(2))
        start = Camera(focal, focal, size[0] / 2, size[1] / 2, *size).matrix
        flags |= cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_RECOMPUTE_EXTRINSIC | cv2.CALIB_FIX_SKEW
        _, matrix, terms, turns, shifts = cv2.fisheye.calibrate(points, pixels, size, start, np.zeros(4), flags=flags)
        camera, errors = _camera(matrix, terms, size, True), []
        for board, seen, turn, shift in zip(points, pixels, turns, shifts, strict=True):
            misses = camera.project(board[0] @ cv2.Rodrigues(turn)[0].T + shift.ravel()) - seen[0]
            errors.append(np.sqrt(2 * np.square(misses).mean()))
        return _Fit(camera, np.nan_to_num(errors, nan=np.inf), turns, np.inf)

    fits = []
    for share, flags in product((0.3, 0.5, 0.9), (cv2.CALIB_FIX_K3 | cv2.CALIB_FIX_K4, 0)):
        with suppress(cv2.error):
            fits.append((solve(views, share * max(size), flags), flags))
    if not fits:
        raise cv2.error("no start converged")
    # The last two terms run wild outside the part of the picture that the board has covered.
    best, flags = min(fits, key=lambda entry: entry[0].error * (1 if entry[1] else _CLEARLY))
    halves = [solve(views[first::2], best.camera.fx, flags).camera.fx for first in range(2)]
    return replace(best, focal_deviation=abs(halves[0] - halves[1]) / 2)


def _camera(matrix: Floats, distortion: Floats, size: tuple[int, int], fisheye: bool) -> Camera:
    fx, fy, cx, cy = matrix[(0, 1, 0, 1), (0, 1, 2, 2)].tolist()
    return Camera(fx, fy, cx, cy, *size, tuple(distortion.ravel().tolist()), fisheye)


def write_calibration(found: BoardCalibration, path: Path) -> None:
    """As ROS's YAML; as JSON with the same keys if the name ends in `.json`."""
    camera = found.camera
    tree = {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_name": "camera",
        "upright": 1,
        "camera_matrix": {"rows": 3, "cols": 3, "data": camera.matrix.ravel().tolist()},
        "distortion_model": "equidistant" if camera.fisheye else "plumb_bob",
        "distortion_coefficients": {"rows": 1, "cols": len(camera.distortion), "data": list(camera.distortion)},
        "rectification_matrix": {"rows": 3, "cols": 3, "data": np.eye(3).ravel().tolist()},
        "projection_matrix": {"rows": 3, "cols": 4, "data": (camera.matrix @ np.eye(3, 4)).ravel().tolist()},
        "reprojection_error": found.error,
    }
    text = (
        json.dumps(tree, indent=1)
        if path.suffix.lower() == ".json"
        else yaml.safe_dump(tree, sort_keys=False, default_flow_style=None)
    )
    with whole_file(path) as draft:
        draft.write_text(text, encoding="utf-8")
