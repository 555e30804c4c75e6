"""Finds a patterned object anywhere in a frame, by matching keypoints with the key views."""

from weakref import WeakKeyDictionary

import cv2
import numpy as np

from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.morphology import shrink
from rgbtrack.arrays import Floats, Pose
from rgbtrack.geometry.crop import OBJECT_SIZE, square_pinhole
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.transforms import invert, make_pose, rotation_from_vector, transform
from rgbtrack.tracking.target import Target

_LARGEST_SIDE = 800
_RATIO = 0.8
_LEAST_INLIERS = 6
_VIEWS_TRIED = 3


class KeypointFinder:
    """Describes each key view once, when it is first needed."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._sift = cv2.SIFT.create(contrastThreshold=0.02)
        self._described: WeakKeyDictionary[KeyView, tuple[Floats, Floats]] = WeakKeyDictionary()

    def find(self, frame: Frame, distance: float) -> list[Pose]:
        """Poses from the views that match best. `distance` is a guess that sets the scale of the search."""
        camera = self._target.camera
        views = [
            found for view in self._target.look.key_views if len((found := self._describe(view))[0]) >= _LEAST_INLIERS
        ]
        if not views:
            return []
        # Square pixels, with the object no larger than it is in the views.
        focal = min(1.2 * OBJECT_SIZE * distance / self._target.model.diameter, max(camera.fx, camera.fy))
        focal = min(focal, _LARGEST_SIDE / max(camera.width / camera.fx, camera.height / camera.fy))
        size = (max(round(camera.width * focal / camera.fx), 16), max(round(camera.height * focal / camera.fy), 16))
        grey = cv2.cvtColor(cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)
        keypoints, descriptors = self._sift.detectAndCompute(grey, None)
        if len(keypoints) < _LEAST_INLIERS:
            return []
        pixels = (cv2.KeyPoint.convert(keypoints) + 0.5) * (camera.width / size[0], camera.height / size[1]) - 0.5
        rays = camera.rays(pixels)[:, :2]

        matched = []
        for points, known in views:
            squared = (descriptors**2).sum(axis=1) - 2 * known @ descriptors.T + (known**2).sum(axis=1)[:, None]
            two_best = np.partition(squared, 1, axis=1)
            clear = two_best[:, 0] < _RATIO**2 * two_best[:, 1]
            matched.append((points[clear], rays[squared.argmin(axis=1)[clear]]))
        matched.sort(key=lambda pair: -len(pair[0]))
        return [pose for pair in matched[:_VIEWS_TRIED] if (pose := _solve_pnp(*pair, 4 / focal)) is not None]

    def _describe(self, view: KeyView) -> tuple[Floats, Floats]:
        """The model points and descriptors of a view's keypoints."""
        if view not in self._described:
            grey = cv2.cvtColor(view.pictures[0], cv2.COLOR_RGB2GRAY)
            keypoints, descriptors = self._sift.detectAndCompute(grey, shrink(view.depth > 0, 2).view(np.uint8))
            pixels = np.array([keypoint.pt for keypoint in keypoints]).reshape(-1, 2)
            x, y = np.rint(pixels).astype(int).T
            points = square_pinhole(view.focal, len(grey)).rays(pixels) * view.depth[y, x, None]
            self._described[view] = transform(invert(view.crop_from_model), points), descriptors
        return self._described[view]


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
