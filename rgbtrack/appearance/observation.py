"""A frame as the engine and the judge see it: cropped around the object, at three scales."""

from dataclasses import dataclass, replace
from typing import TypeVar

import cv2
import numpy as np

from rgbtrack.appearance.colours import colour_bins
from rgbtrack.arrays import Floats, Image, Integers, Mask
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region

LEVELS = 3

Pixels = TypeVar("Pixels", Image, Floats)


def pyramid(image: Pixels) -> tuple[Pixels, ...]:
    """The picture at full, half and quarter size."""
    levels = [image]
    for _ in range(LEVELS - 1):
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return tuple(levels)


def _flags_pyramid(mask: Mask) -> tuple[Mask, ...]:
    return tuple(level > 127 for level in pyramid(mask * np.uint8(255)))


@dataclass(frozen=True, eq=False)
class Observation:
    """Tuples hold one entry per pyramid level, the finest first."""

    frame: Frame
    crop: Crop
    pictures: tuple[Image, ...]
    bins: Integers
    """Colour bins of the finest level."""
    inside: Mask
    """Pixels of the finest level that lie inside the frame."""
    usable: tuple[Mask, ...]
    """Pixels inside the frame where nothing is known to hide the object."""
    masks: tuple[Floats, ...] | None = None
    """The share of each pixel that a given mask of the object covers."""

    @staticmethod
    def of(frame: Frame, crop: Crop) -> "Observation":
        """Cut a frame to a crop."""
        picture, inside = crop.cut(frame.image)
        return Observation(frame, crop, pyramid(picture), colour_bins(picture), inside, _flags_pyramid(inside))

    def hiding(self, hidden: Region | None) -> "Observation":
        """The same, with the pixels of something in front of the object left out."""
        return self if hidden is None else self.without(self.crop.coverage(hidden) > 0.5)

    def without(self, pixels: Mask) -> "Observation":
        """The same, with some pixels of the finest level left out."""
        return replace(self, usable=_flags_pyramid(self.usable[0] & ~pixels))

    def with_mask(self, mask: Region) -> "Observation":
        """The same, with the object's visible pixels given."""
        return replace(self, masks=pyramid(cv2.GaussianBlur(self.crop.coverage(mask), (0, 0), 0.8)))

    @property
    def mask(self) -> Mask:
        """The given mask at the finest level, or else every usable pixel."""
        return self.masks[0] > 0.5 if self.masks else self.usable[0]

    def focal(self, level: int) -> float:
        """The focal length at a level."""
        return self.crop.focal / 2**level

    def size(self, level: int) -> int:
        """The side at a level."""
        return self.crop.size >> level
