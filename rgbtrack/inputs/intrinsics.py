"""The numbers of a calibration, whatever file they came from, and what makes them plausible."""

from dataclasses import dataclass

import numpy as np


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


def from_matrix(numbers: list[float]) -> list[float]:
    """fx, fy, cx and cy, from those four or from K by rows or by columns."""
    if len(numbers) == 4:
        return numbers
    if len(numbers) in (9, 16):
        matrix = np.reshape(numbers, (3, 3) if len(numbers) == 9 else (4, 4))[:3, :3]
        for (fx, skew, cx), (zero, fy, cy), last in (matrix.tolist(), matrix.T.tolist()):
            if np.allclose([zero, *last], (0, 0, 0, 1)):
                if abs(skew) > 1e-3 * abs(fx):
                    raise ValueError(f"it has a skew of {skew:g}, which is not supported")
                return [fx, fy, cx, cy]
    raise ValueError(
        f"expected the matrix fx 0 cx / 0 fy cy / 0 0 1 with decimal points, found {len(numbers)} other numbers"
    )


def checked_calibration(
    intrinsics: list[float], distortion: list[float], size: list[float], upright: bool = False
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
    return Calibration(fx, fy, cx, cy, tuple((distortion + [0.0] * length)[:length]), stated, upright)
