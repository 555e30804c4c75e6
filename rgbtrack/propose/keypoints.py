"""Poses of a patterned object, from keypoints that a picture shares with key views."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.morphology import shrink
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.geometry.crop import square_pinhole
from rgbtrack.geometry.transforms import invert, make_pose, rotation_from_vector, transform

_RATIO = 0.8
_LEAST_INLIERS = 6
_VIEWS_TRIED = 2
_TOLERANCE = 4.0
"""Pixels of a crop."""

_described: WeakKeyDictionary[KeyView, tuple[Floats, Floats]] = WeakKeyDictionary()


def match_keypoints(observation: Observation, views: Sequence[KeyView]) -> list[Pose]:
    """`camera_from_model` from the views that best match what lies in the observation's mask."""
    pixels, descriptors = _detect(observation.pictures[0], observation.mask)
    if len(pixels) < _LEAST_INLIERS:
        return []
    crop, matched = observation.crop, []
    rays = crop.pinhole.rays(pixels)[:, :2]
    for points, known in map(_describe, views):
        squared = (descriptors**2).sum(axis=1) - 2 * known @ descriptors.T + (known**2).sum(axis=1)[:, None]
        two_best = np.partition(squared, 1, axis=1)
        clear = two_best[:, 0] < _RATIO**2 * two_best[:, 1]
        matched.append((points[clear], rays[squared.argmin(axis=1)[clear]]))
    matched.sort(key=lambda pair: -len(pair[0]))
    poses = (_solve_pnp(*pair, _TOLERANCE / crop.focal) for pair in matched[:_VIEWS_TRIED])
    return [crop.out_of(pose) for pose in poses if pose is not None]


def _detect(picture: Image, mask: Mask) -> tuple[Floats, Floats]:
    grey, sift = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.SIFT.create(contrastThreshold=0.02)
    keypoints, descriptors = sift.detectAndCompute(grey, shrink(mask, 2).view(np.uint8))
    return np.reshape([point.pt for point in keypoints], (-1, 2)), descriptors if keypoints else np.empty((0, 128))


def _describe(view: KeyView) -> tuple[Floats, Floats]:
    """The model points and descriptors of a view's keypoints."""
    if view not in _described:
        pixels, descriptors = _detect(view.pictures[0], view.depth > 0)
        x, y = np.rint(pixels).astype(int).T
        points = square_pinhole(view.focal, len(view.depth)).rays(pixels) * view.depth[y, x, None]
        _described[view] = transform(invert(view.crop_from_model), points), descriptors
    return _described[view]


def _solve_pnp(points: Floats, rays: Floats, tolerance: float) -> Pose | None:
    if len(points) < _LEAST_INLIERS:
        return None
    found, turn, shift, inliers = cv2.solvePnPRansac(
        points,
        np.ascontiguousarray(rays),
        np.eye(3),
        None,
        iterationsCount=200,
        reprojectionError=tolerance,
        flags=cv2.SOLVEPNP_AP3P,
    )
    if not found or len(np.unique(rays[inliers.ravel()], axis=0)) < _LEAST_INLIERS:
        return None
    return make_pose(rotation_from_vector(turn.ravel()), shift.ravel())
