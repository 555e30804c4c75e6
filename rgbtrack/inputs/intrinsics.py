"""The numbers of a calibration, whatever file they came from, and what makes them plausible."""

from dataclasses import dataclass, replace

import numpy as np

from rgbtrack.errors import InputError
from rgbtrack.geometry.lens import Lens


class AmbiguousLensError(InputError):
    """Four coefficients, and no word on which model they belong to."""


@dataclass(frozen=True)
class Calibration:
    """What a file says, before it is fitted to a clip."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    size: tuple[int, int] | None = None
    """Width and height, if the file states them."""
    upright: bool = False
    """Whether it is known to be of the picture as shown, and not as stored."""
    lens: Lens | None = None
    """The model of `distortion`, if the file tells it."""
    may_be_fisheye: bool = False
    projection: tuple[float, ...] = ()
    """fx, fy, cx and cy of the rectified picture, if the file gives those too."""

    def read_as(self, lens: Lens | None, source: str) -> "Calibration":
        """With no question left open. Without a `lens`, it is of the picture as the sensor gave it."""
        if lens is Lens.RECTIFIED:
            fx, fy, cx, cy = self.projection or (self.fx, self.fy, self.cx, self.cy)
            return Calibration(fx, fy, cx, cy, (), self.size, self.upright, Lens.PINHOLE)
        if lens and self.lens and lens is not self.lens:
            raise InputError(f"{source} describes a {self.lens} lens, not a {lens} one.")
        if self.may_be_fisheye and not lens:
            raise AmbiguousLensError(
                f"{source} has four distortion coefficients and names no model. They may be a pinhole lens's k1, k2, "
                "p1 and p2, or a fisheye's k1 to k4. Say which lens it is."
            )
        lens = lens or self.lens or Lens.PINHOLE
        if lens is Lens.FISHEYE and any(self.distortion[4:]):
            raise InputError(f"{source} has {len(self.distortion)} distortion coefficients, but a fisheye has four.")
        distortion = (*self.distortion, 0.0, 0.0, 0.0, 0.0)[:4] if lens is Lens.FISHEYE else self.distortion
        return replace(self, distortion=distortion, lens=lens, may_be_fisheye=False, projection=())


def from_matrix(numbers: list[float]) -> list[float]:
    """fx, fy, cx and cy, from those four or from K by rows or by columns."""
    if len(numbers) == 4:
        return numbers
    if len(numbers) in (9, 16):
        matrix = np.reshape(numbers, (3, 3) if len(numbers) == 9 else (4, 4))[:3, :3]
        for (fx, skew, cx), (zero, fy, cy), last in (matrix.tolist(), matrix.T.tolist()):
            if np.allclose([zero, *last], (0, 0, 0, 1)):
                check_skew(skew, fx)
                return [fx, fy, cx, cy]
    raise ValueError(
        f"expected the matrix fx 0 cx / 0 fy cy / 0 0 1 with decimal points, found {len(numbers)} other numbers"
    )


def check_skew(skew: float, focal: float) -> None:
    """Raises `ValueError` unless it is too small to matter."""
    if abs(skew) > 1e-3 * abs(focal):
        raise ValueError(f"it has a skew of {skew:g}, which is not supported")


def checked_calibration(
    intrinsics: list[float], distortion: list[float], size: list[float], lens: Lens | None = None
) -> Calibration:
    """Raises `ValueError` with the cause. `size` may be empty."""
    fx, fy, cx, cy = intrinsics
    if not np.isfinite(intrinsics + distortion + size).all():
        raise ValueError("a number is not finite")
    if min(fx, fy) <= 0 or not 0.2 < fx / fy < 5:
        raise ValueError(f"the focal lengths are {fx:g} and {fy:g}")
    if any(distortion[12:]):
        raise ValueError("the tilted-sensor lens model is not supported")
    used = len(np.trim_zeros(distortion, "b"))
    length = next(length for length in (0, 5, 8, 12) if length >= used)
    stated = (round(size[0]), round(size[1])) if len(size) == 2 and min(size) >= 1 else None
    return Calibration(fx, fy, cx, cy, tuple((distortion + [0.0] * length)[:length]), stated, lens=lens)
