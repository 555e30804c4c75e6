"""How much the background grows from picture to picture. A zoom does that, and so does a camera that comes closer."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image
from rgbtrack.geometry.region import Region, clear_of

_SIDE, _FEATURES, _LEAST_MATCHES = 640, 1000, 25
_LEAST_SPREAD = 0.15
"""Of the picture. Less may be an arm, or something that it holds."""
_FLAT = 0.75
"""The share of the matches that must be exact."""
_EXACT, _LOOSE = 2.0, 10.0
"""Pixels of the reduced picture."""


@dataclass(frozen=True, eq=False)
class Background:
    """The keypoints of a picture, away from the objects."""

    points: Floats
    descriptors: Any
    area: int
    scale: float
    """Of the picture that they were found in."""

    @staticmethod
    def of(image: Image, objects: list[Region]) -> "Background":
        """In a picture of bounded size."""
        height, width = image.shape[:2]
        scale = min(_SIDE / max(width, height), 1)
        grey = cv2.cvtColor(
            cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY
        )
        clear = clear_of(objects, grey, scale)
        keypoints, descriptors = cv2.ORB.create(_FEATURES, fastThreshold=10).detectAndCompute(grey, clear)
        return Background(np.array([keypoint.pt for keypoint in keypoints], np.float32), descriptors, grey.size, scale)

    def matched(self, later: "Background") -> tuple[Floats, Floats] | None:
        """The points of both that look alike. None if they are too few."""
        if min(len(self.points), len(later.points)) < _LEAST_MATCHES:
            return None
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(self.descriptors, later.descriptors)
        if len(matches) < _LEAST_MATCHES:
            return None
        return self.points[[m.queryIdx for m in matches]], later.points[[m.trainIdx for m in matches]]

    def growth_to(self, later: "Background") -> tuple[float, bool]:
        """The logarithm of the scale, or 0 if unknown; and whether the whole scene moved without parallax."""
        if (pixels := self.matched(later)) is None:
            return 0.0, False
        before, after = pixels
        similarity, inliers = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=_EXACT)
        if similarity is None or np.count_nonzero(inliers) < _LEAST_MATCHES:
            return 0.0, False
        misses = np.linalg.norm(before @ similarity[:, :2].T + similarity[:, 2] - after, axis=1)
        spread = max(cv2.contourArea(cv2.convexHull(points[inliers.ravel() > 0])) for points in (before, after))
        is_flat = np.mean(misses[misses < _LOOSE] < _EXACT) > _FLAT and spread > _LEAST_SPREAD * self.area
        return math.log(math.hypot(*similarity[0, :2])), bool(is_flat)
