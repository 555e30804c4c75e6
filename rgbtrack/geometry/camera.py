"""The camera model. All lens distortion is applied and removed here."""

from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.arrays import Floats


@dataclass(frozen=True)
class Camera:
    """OpenCV's model: x right, y down, z forward, pixel centres at integers."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    distortion: tuple[float, ...] = ()
    """OpenCV's coefficients k1, k2, p1, p2[, k3…]; empty for a pinhole."""

    @property
    def matrix(self) -> Floats:
        """The 3×3 matrix K."""
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    def project(self, points: Floats) -> Floats:
        """Pixels (N, 2) of points (N, 3) in front of the camera."""
        if not self.distortion:
            return points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        zero = np.zeros(3)
        return cv2.projectPoints(points, zero, zero, self.matrix, np.array(self.distortion))[0].reshape(-1, 2)

    def rays(self, pixels: Floats) -> Floats:
        """The points (N, 3) at z = 1 that project to pixels (N, 2)."""
        rays = np.ones((len(pixels), 3))
        if self.distortion:
            stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)
            source = np.asarray(pixels, np.float64).reshape(-1, 1, 2)
            rays[:, :2] = cv2.undistortPoints(source, self.matrix, np.array(self.distortion), criteria=stop).reshape(
                -1, 2
            )
        else:
            rays[:, :2] = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        return rays

    def window(self, left: int, top: int, width: int, height: int, step: int = 1) -> "Camera":
        """The camera of a `width` × `height` picture whose pixels are blocks of `step`, from (left, top)."""
        cx, cy = (self.cx - left + 0.5) / step - 0.5, (self.cy - top + 0.5) / step - 0.5
        return Camera(self.fx / step, self.fy / step, cx, cy, width, height, self.distortion)

    def lookup_for(self, pinhole: "Camera", pinhole_from_camera: Floats) -> Floats:
        """For each pixel of a rotated pinhole camera at the same place, our pixel: a map for `cv2.remap`."""
        coefficients = np.array(self.distortion) if self.distortion else None
        size = (pinhole.width, pinhole.height)
        return cv2.initUndistortRectifyMap(
            self.matrix, coefficients, pinhole_from_camera, pinhole.matrix, size, cv2.CV_32FC2
        )[0]
