"""The camera model. All lens distortion is applied and removed here."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image

_GRID = 4
"""Pixels between the rays that `ray_map` works out exactly."""
_WIDEST_ANGLE = np.radians(88)
"""From a fisheye's axis. Rays are points at z = 1, so none reaches 90°."""


@dataclass(frozen=True)
class Camera:
    """OpenCV's models: x right, y down, z forward, pixel centres at integers."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    distortion: tuple[float, ...] = ()
    """OpenCV's coefficients k1, k2, p1, p2[, k3…]; empty for a pinhole. A fisheye's are k1 to k4."""
    fisheye: bool = False
    """Kannala and Brandt's model: the distance from the principal point is a polynomial of the angle."""

    def __post_init__(self) -> None:
        if self.fisheye and len(self.distortion) != 4:
            raise ValueError("a fisheye has four coefficients")

    @property
    def matrix(self) -> Floats:
        """The 3×3 matrix K."""
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    @property
    def without_distortion(self) -> "Camera":
        """The pinhole camera with the same matrix."""
        return replace(self, distortion=(), fisheye=False)

    def project(self, points: Floats) -> Floats:
        """Pixels (N, 2) of points (N, 3) in front of the camera."""
        if not self.distortion or not len(points):
            return points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        if self.fisheye:
            aside = np.hypot(points[:, 0], points[:, 1]).clip(1e-30)
            radii = np.interp(np.arctan2(aside, points[:, 2]), *self._radius_of_angle)
            return points[:, :2] * (radii / aside)[:, None] * (self.fx, self.fy) + (self.cx, self.cy)
        # Far out of view the polynomial folds back into the picture, so there it is continued as a straight line.
        rays = points / points[:, 2:]
        beyond = np.maximum(np.hypot(rays[:, 0], rays[:, 1]) / self._widest_ray, 1)[:, None]
        rays[:, :2] /= beyond
        pixels = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), self.matrix, np.array(self.distortion))[0]
        return (pixels.reshape(-1, 2) - (self.cx, self.cy)) * beyond + (self.cx, self.cy)

    def rays(self, pixels: Floats) -> Floats:
        """The points (N, 3) at z = 1 that project to pixels (N, 2)."""
        rays = np.ones((len(pixels), 3))
        if self.distortion and len(pixels) and not self.fisheye:
            stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)
            source = np.asarray(pixels, np.float64).reshape(-1, 1, 2)
            found = cv2.undistortPoints(source, self.matrix, np.array(self.distortion), criteria=stop)
            rays[:, :2] = found.reshape(-1, 2)
        else:
            rays[:, :2] = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        if self.fisheye:
            radii = np.hypot(rays[:, 0], rays[:, 1]).clip(1e-30)
            angles = np.interp(radii, *self._radius_of_angle[::-1]).clip(max=_WIDEST_ANGLE)
            rays[:, :2] *= (np.tan(angles) / radii)[:, None]
        return rays

    def ray_map(self) -> Floats:
        """(height, width, 2): x and y of every pixel's ray, interpolated between those of a coarse grid."""
        columns, rows = self.width // _GRID + 3, self.height // _GRID + 3
        grid = (np.indices((rows, columns))[::-1].reshape(2, -1).T - 0.5) * _GRID - 0.5
        coarse = self.rays(grid)[:, :2].reshape(rows, columns, 2)
        return cv2.resize(coarse, None, fx=_GRID, fy=_GRID)[_GRID : _GRID + self.height, _GRID : _GRID + self.width]

    @cached_property
    def _widest_ray(self) -> float:
        """The radius at z = 1 up to which the lens model still moves outwards."""
        radii, zero = np.linspace(0.02, 5, 250), np.zeros(3)
        rays = np.column_stack([radii, 0 * radii, 0 * radii + 1])
        moved = cv2.projectPoints(rays, zero, zero, np.eye(3), np.array(self.distortion))[0].reshape(-1, 2)[:, 0]
        return float(radii[np.argmin(np.append(np.diff(moved) > 0.1 * np.diff(radii), False))])

    @cached_property
    def _radius_of_angle(self) -> tuple[Floats, Floats]:
        """A fisheye's curve as a table that serves both ways. Where the polynomial would fold back, it goes on."""
        angles = np.linspace(0, np.pi, 4000)
        steps = np.diff(angles * np.polyval((*self.distortion[::-1], 1), angles**2))
        steps[np.logical_or.accumulate(steps < 0.1 * angles[1])] = angles[1]
        return angles, np.append(0, np.cumsum(steps))

    def undistorted(self, image: Image) -> Image:
        """A picture as a camera with the same matrix and no distortion would have taken it."""
        if not self.distortion:
            return image
        return cv2.remap(image, self.lookup_for(self.without_distortion, np.eye(3)), None, cv2.INTER_LINEAR)

    def window(self, left: int, top: int, width: int, height: int, step: int = 1) -> "Camera":
        """The camera of a `width` × `height` picture whose pixels are blocks of `step`, from (left, top)."""
        cx, cy = (self.cx - left + 0.5) / step - 0.5, (self.cy - top + 0.5) / step - 0.5
        return Camera(self.fx / step, self.fy / step, cx, cy, width, height, self.distortion, self.fisheye)

    def resized(self, width: int, height: int) -> "Camera":
        """The camera of the whole picture, scaled or stretched."""
        sx, sy = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return Camera(self.fx * sx, self.fy * sy, cx, cy, width, height, self.distortion, self.fisheye)

    def with_focal(self, factor: float) -> "Camera":
        """The camera with a longer lens."""
        return replace(self, fx=self.fx * factor, fy=self.fy * factor)

    def turned(self) -> "Camera":
        """The camera of the picture after a quarter turn anticlockwise, which takes (x, y) to (y, −x)."""
        d = list(self.distortion)
        if d and not self.fisheye:
            d[2], d[3] = -d[3], d[2]
        if len(d) == 12:
            d[8:] = d[10], d[11], -d[8], -d[9]
        cy = self.width - 1 - self.cx
        return Camera(self.fy, self.fx, self.cy, cy, self.height, self.width, tuple(d), self.fisheye)

    def mirrored(self) -> "Camera":
        """The camera of the picture with left and right exchanged."""
        odd = () if self.fisheye else (3, 8, 9)
        distortion = tuple(-k if n in odd else k for n, k in enumerate(self.distortion))
        return replace(self, cx=self.width - 1 - self.cx, distortion=distortion)

    def lookup_for(self, pinhole: "Camera", pinhole_from_camera: Floats) -> Floats:
        """For each pixel of a rotated pinhole camera at the same place, our pixel: a map for `cv2.remap`."""
        coefficients = np.array(self.distortion) if self.distortion else None
        given = self.matrix, coefficients, pinhole_from_camera, pinhole.matrix, (pinhole.width, pinhole.height)
        if self.fisheye:
            return np.dstack(cv2.fisheye.initUndistortRectifyMap(*given, cv2.CV_32FC1))
        return cv2.initUndistortRectifyMap(*given, cv2.CV_32FC2)[0]
