"""Finds a chessboard's or a ChArUco board's corners without being told its size or dictionary."""

from typing import Any

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Integers

Corners = tuple[Floats, Floats]
"""Points on the board (N, 3) in squares, and their pixels (N, 2)."""

LEAST_CORNERS = 12
_DICTIONARIES = (
    "4X4_1000",
    "5X5_1000",
    "6X6_1000",
    "7X7_1000",
    "ARUCO_ORIGINAL",
    "ARUCO_MIP_36h12",
    "APRILTAG_16h5",
    "APRILTAG_25h9",
    "APRILTAG_36h10",
    "APRILTAG_36h11",
)
_LEAST_MARKERS, _MOST_COLUMNS, _MOST_ROWS = 8, 30, 80
_SEARCH_SIDE = 1000
"""Pixels. A larger picture is searched at this size, and its corners are refined at the full one."""


class BoardFinder:
    """The first picture that shows enough markers settles a ChArUco board's layout."""

    def __init__(self) -> None:
        self._charuco: Any = None

    @property
    def kind(self) -> str:
        """What has been found so far."""
        return "ChArUco board" if self._charuco else "chessboard"

    def find(self, image: Image) -> Corners | None:
        """The corners that show in a picture."""
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        self._charuco = self._charuco or _charuco_detector(grey)
        if self._charuco is None:
            return _chessboard(grey)
        pixels, ids = self._charuco.detectBoard(grey)[:2]
        board = self._charuco.getBoard()
        if ids is None or len(ids) < LEAST_CORNERS or board.checkCharucoCornersCollinear(ids):
            return None
        points, pixels = board.matchImagePoints(pixels, ids)
        return points.reshape(-1, 3), _refined(grey, pixels.reshape(-1, 2), 0.08)


def _chessboard(grey: Image) -> Corners | None:
    scale = min(_SEARCH_SIDE / max(grey.shape), 1)
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    found, pixels, grid = cv2.findChessboardCornersSBWithMeta(
        small, (3, 3), cv2.CALIB_CB_LARGER | cv2.CALIB_CB_NORMALIZE_IMAGE
    )
    if not found or grid.size < LEAST_CORNERS:
        return None
    points = np.array([(x, y, 0) for y, x in np.ndindex(grid.shape)], np.float32)
    return points, _refined(grey, (pixels.reshape(-1, 2) + 0.5) / scale - 0.5, 0.25)


def _refined(grey: Image, pixels: Floats, reach: float) -> Floats:
    """At sub-pixel precision, looking `reach` squares around."""
    square = np.median(np.sort(np.linalg.norm(pixels[:, None] - pixels, axis=2), axis=1)[:, 1])
    window, stop = (max(round(reach * square), 2),) * 2, (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)
    return cv2.cornerSubPix(grey, pixels.astype(np.float32), window, (-1, -1), stop).reshape(-1, 2)


def _charuco_detector(grey: Image) -> Any:
    """Dictionaries with as many bits take some of each other's markers for their own, so the layout decides."""
    dictionaries = [cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name}")) for name in _DICTIONARIES]
    found = [(*cv2.aruco.ArucoDetector(dictionary).detectMarkers(grey)[:2], dictionary) for dictionary in dictionaries]
    for corners, ids, dictionary in sorted(found, key=lambda entry: -len(entry[0])):
        if len(corners) >= _LEAST_MARKERS and (layout := _layout(np.reshape(corners, (-1, 4, 2)), ids.ravel())):
            (columns, first, marker), count = layout, len(dictionary.bytesList)
            # The board is made larger than it was seen to be, by whole pairs of rows.
            rows = min(2 * count // columns, _MOST_ROWS)
            first -= columns * min(-(-first // columns), max(rows // 2 - (ids.max() - first) // columns - 1, 0) // 2)
            all_ids = (first + np.arange(columns * rows // 2)) % count
            return cv2.aruco.CharucoDetector(cv2.aruco.CharucoBoard((columns, rows), 1.0, marker, dictionary, all_ids))
    return None


def _layout(corners: Floats, ids: Integers) -> tuple[int, int, float] | None:
    """The columns, an id that starts a row with a black square, and a marker's side in squares.

    Ids count along the rows, so only the true layout lets one homography carry them to their places.
    """
    fits = []
    for columns in range(3, _MOST_COLUMNS + 1):
        rows = 2 * (np.ptp(ids) // columns + 2)
        places = np.argwhere(np.indices((rows, columns)).sum(axis=0) % 2)[:, ::-1] + 0.5
        for first in range(ids.min() - columns + 1, ids.min() + 1):
            board_from_picture, inliers = cv2.findHomography(
                corners.mean(axis=1), places[ids - first], cv2.RANSAC, 0.2, maxIters=40
            )
            if board_from_picture is None or inliers.sum() < max(0.7 * len(ids), _LEAST_MARKERS):
                continue
            sides = cv2.perspectiveTransform(corners[inliers.ravel() > 0], board_from_picture)
            across, down = (np.median(sides[:, k] - sides[:, 0], axis=0) for k in (1, 3))
            if 0.3 < across[0] < 0.95 and np.allclose([across[1], down[0], down[1]], [0, 0, across[0]], atol=0.08):
                fits.append((inliers.sum(), first % columns == 0, -columns, first, float(across[0])))
    return (-max(fits)[2], *max(fits)[3:]) if fits else None
