"""Compares a frame's depth with a rendered surface."""

from dataclasses import dataclass

import numpy as np

from rgbtrack.appearance.morphology import shrink
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Floats

_STRIDE = 4
_LEAST_READINGS = 25
_SAME_SURFACE = 0.04
"""Diameters."""


@dataclass(frozen=True)
class DepthFit:
    """Of the largest group of readings that lie on one copy of the surface."""

    offset: float
    """Metres by which that copy is further away."""
    ratio: float
    """The same as a factor."""
    agreement: float
    """The group's share of all readings on the object."""


def compare_depth(observation: Observation, drawn: Floats, diameter: float) -> DepthFit | None:
    """`drawn` is a z-buffer of the crop, zero where it is not to be compared. None if there are too few readings."""
    depth, crop = observation.frame.depth, observation.crop
    if depth is None:
        return None
    places = np.argwhere(shrink(drawn > 0, 3)[::_STRIDE, ::_STRIDE])[:, ::-1] * _STRIDE
    x, y = np.rint(crop.picture_pixels(places)).astype(int).clip(0, np.array(depth.shape[::-1]) - 1).T
    measured = depth[y, x] / (crop.pinhole.rays(places) @ crop.crop_from_camera[:3, 2])  # along the crop's axis
    expected = drawn[places[:, 1], places[:, 0]][measured > 0]
    if len(expected) < _LEAST_READINGS:
        return None
    offset, agreement = densest(measured[measured > 0] - expected, 2 * _SAME_SURFACE * diameter)
    return DepthFit(offset, max(1 + offset / float(expected.mean()), 1e-3), agreement)


def densest(values: Floats, width: float) -> tuple[float, float]:
    """The median and the share of the most values that lie within `width`. A hand or the background lies elsewhere."""
    values = np.sort(values)
    ends = np.searchsorted(values, values + width, "right")
    start = int(np.argmax(ends - np.arange(len(values))))
    return float(np.median(values[start : ends[start]])), (ends[start] - start) / len(values)
