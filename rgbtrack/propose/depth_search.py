"""RGBTrack's bisection: a mesh of known size is at the distance where it covers as many pixels as it should."""

import math
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Pose
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import make_pose, unit
from rgbtrack.propose.silhouettes import SilhouetteMatch
from rgbtrack.render.model import Model

_PRECISION = 0.04
"""Of the distance. Refinement takes over from there."""
_SIZE = 64


@dataclass(frozen=True)
class SearchStep:
    """One round: the interval, the z tried, and the rendered area over the wanted one."""

    low: float
    high: float
    z: float
    area_ratio: float


def masked_depth(frame: Frame, mask: Region) -> float | None:
    """The median of the frame's depth readings inside a mask, if there are any."""
    if frame.depth is None:
        return None
    readings = frame.depth[mask.to_mask(*frame.depth.shape[::-1]) & (frame.depth > 0)]
    return float(np.median(readings)) if len(readings) else None


def search_depth(
    model: Model, crop: Crop, match: SilhouetteMatch, low: float, high: float, first: float | None = None
) -> tuple[Pose, tuple[SearchStep, ...]]:
    """`camera_from_model` of a match at the z in [low, high] that gives it its area, and the steps taken.

    `first` is the z to try first, such as a measured one.
    """
    ray = crop.pinhole.rays(match.origin[None])[0]
    ray /= max(ray @ crop.crop_from_camera[:3, 2], 0.05)  # now one step along it is one metre of the camera's z
    steps: list[SearchStep] = []
    while True:
        # Size goes by ratios, so the interval is halved in ratio.
        z = first if first and not steps and low < first < high else math.sqrt(low * high)
        pose = make_pose(match.crop_from_model, ray * z)
        if high - low < _PRECISION * low:
            return crop.out_of(pose), tuple(steps)
        distance = math.hypot(*pose[:3, 3])
        ratio = _area_ratio(model, crop, match, distance)
        too_near = ratio > 1 or distance < model.diameter / 2
        steps.append(SearchStep(low, high, z, ratio))
        low, high = (z, high) if too_near else (low, z)


def place(model: Model, crop: Crop, match: SilhouetteMatch) -> Pose:
    """The same without an interval, in one step: area falls with the square of distance."""
    guess = crop.focal * model.diameter / math.sqrt(3 * match.area)
    distance = guess * math.sqrt(_area_ratio(model, crop, match, guess))
    ray = unit(crop.pinhole.rays(match.origin[None])[0])
    return crop.out_of(make_pose(match.crop_from_model, ray * max(distance, model.diameter)))


def _area_ratio(model: Model, crop: Crop, match: SilhouetteMatch, distance: float) -> float:
    """Drawn on the axis and at a size that fills the buffer, so the area is exact even far outside the crop."""
    focal = 0.6 * _SIZE * distance / model.diameter
    depth = model.depth(make_pose(match.crop_from_model, (0, 0, distance)), focal, _SIZE)
    return float(np.count_nonzero(depth) * (crop.focal / focal) ** 2 / match.area)
