"""A frame as the engine and the verifier see it: cropped around the object, at three scales."""

from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbtrack.appearance.colours import colour_bins
from rgbtrack.arrays import Floats, Image, Integers, Mask
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region

Pixels = TypeVar("Pixels", bound=NDArray[Any])


class Pyramid(Generic[Pixels]):
    """A picture at full size (level 0), half and quarter size. Each is made when it is first wanted."""

    def __init__(self, finest: Pixels) -> None:
        self._levels = [finest]

    def __getitem__(self, level: int) -> Pixels:
        while len(self._levels) <= level:
            last: Any = self._levels[-1]
            half = (
                last[::2, ::2] & last[1::2, 1::2]
                if last.dtype == bool
                else cv2.resize(last, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )
            self._levels.append(half)
        return self._levels[level]


@dataclass(frozen=True, eq=False)
class Observation:
    """Plain arrays are of the finest level."""

    frame: Frame
    crop: Crop
    pictures: Pyramid[Image]
    bins: Integers
    """Each pixel's colour bin."""
    inside: Mask
    """Pixels that lie inside the frame."""
    usable: Pyramid[Mask]
    """Pixels inside the frame where nothing is known to hide the object."""
    masks: Pyramid[Floats] | None = None
    """The share of each pixel that a given mask of the object covers."""

    @staticmethod
    def of(frame: Frame, crop: Crop) -> "Observation":
        """Cut a frame to a crop."""
        picture, inside = crop.cut(frame.image)
        return Observation(frame, crop, Pyramid(picture), colour_bins(picture), inside, Pyramid(inside))

    def hiding(self, hidden: Region | None) -> "Observation":
        """The same, with the pixels of something in front of the object left out."""
        return self if hidden is None else self.without(self.crop.coverage(hidden) > 0.5)

    def without(self, pixels: Mask) -> "Observation":
        """The same, with some pixels left out."""
        usable = Pyramid(np.greater(self.usable[0], pixels))
        return Observation(self.frame, self.crop, self.pictures, self.bins, self.inside, usable, self.masks)

    def with_mask(self, mask: Region) -> "Observation":
        """The same, with the object's visible pixels given."""
        return replace(self, masks=Pyramid(cv2.GaussianBlur(self.crop.coverage(mask), (0, 0), 0.8)))

    @property
    def mask(self) -> Mask:
        """The given mask, or else every usable pixel."""
        return self.masks[0] > 0.5 if self.masks else self.usable[0]

    def focal(self, level: int) -> float:
        """The focal length at a level."""
        return self.crop.focal / 2**level

    def size(self, level: int) -> int:
        """The side at a level."""
        return self.crop.size >> level
