"""Which colours belong to the object and which to its surroundings."""

import math
from functools import cache

import numpy as np

from rgbtrack.arrays import Floats, Image, Integers, Mask
from rgbtrack.compiled import kernel

_SHAPE = (10, 24, 24)
"""Bins of brightness and of two hues. Hue is relative to brightness, so shading and exposure move only the first."""

_BINS = math.prod(_SHAPE)
_UNSEEN = 0.1 / _BINS
"""Added to both histograms, so that a colour which neither has seen counts for neither."""

_FOREGROUND_RATE, _LASTING_RATE, _BACKGROUND_RATE = 0.2, 0.02, 0.4
_FAMILIAR = 4
"""Times as common as on the object that a colour may be, since only a part of it may show."""
_LIGHT = 2
"""Bins by which brightness may have changed."""


@cache
def _bin_table() -> Integers:
    red, green, blue = np.indices((64, 64, 64)) * 4.0 + 1.5
    total = red + green + blue
    hues = np.array([red - green, (red + green) / 2 - blue]) / (total + 40)
    hues = np.arcsinh(hues * 8) / np.arcsinh(0.7 * 8) / 2 + 0.5  # finer near grey
    places = [np.sqrt(total / 765), *hues]
    bins = [np.clip(place * count, 0, count - 1).astype(int) for place, count in zip(places, _SHAPE, strict=True)]
    return np.ravel_multi_index(bins, _SHAPE).astype(np.uint16)


def colour_bins(image: Image) -> Integers:
    """Each pixel's histogram bin."""
    return _look_up(image, _bin_table())


@kernel
def _look_up(image: Image, table: Integers) -> Integers:
    bins = np.empty(image.shape[:2], np.uint16)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            bins[y, x] = table[image[y, x, 0] >> 2, image[y, x, 1] >> 2, image[y, x, 2] >> 2]
    return bins


def histogram(bins: Integers, where: Mask) -> Floats | None:
    """The smoothed share of each colour among the chosen pixels, or None if they are too few."""
    shares, total = _histogram(bins.ravel(), where.ravel())
    return shares if total >= 20 else None


@kernel
def _histogram(bins: Integers, where: Mask) -> tuple[Floats, int]:
    counts, total = np.zeros(_BINS, np.float32), 0
    for i in range(len(bins)):
        if where[i]:
            counts[bins[i]] += 1
            total += 1
    for stride, length, spill in (
        (_SHAPE[1] * _SHAPE[2], _SHAPE[0], 0.2),
        (_SHAPE[2], _SHAPE[1], 0.12),
        (1, _SHAPE[2], 0.12),
    ):
        spread = np.zeros(_BINS, np.float32)
        for i in range(_BINS):
            if counts[i]:
                place = i // stride % length
                spread[i] += (1 - 2 * spill) * counts[i]
                spread[i - stride * (place > 0)] += spill * counts[i]
                spread[i + stride * (place < length - 1)] += spill * counts[i]
        counts = spread
    return counts * np.float32(1 / max(total, 1)), total


@kernel
def _take(table: Floats, bins: Integers) -> Floats:
    values = np.empty(bins.shape, np.float32)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            values[y, x] = table[bins[y, x]]
    return values


class ColourModel:
    """Histograms that follow the light, with a lasting one for sides of the object that have turned away."""

    def __init__(self) -> None:
        self._recent = self._lasting = self._background = np.zeros(_BINS, np.float32)
        self._lessons = 0
        self._table = self.against(self._background)

    def learn(self, bins: Integers, foreground: Mask, background: Mask) -> None:
        """Blend in the colours of pixels that are known to be the object's, and known not to be."""
        self._lessons += 1
        if (seen := histogram(bins, foreground)) is not None:
            self._recent = self._blend(self._recent, seen, _FOREGROUND_RATE)
            self._lasting = self._blend(self._lasting, seen, _LASTING_RATE)
        if (seen := histogram(bins, background)) is not None:
            self._background = self._blend(self._background, seen, _BACKGROUND_RATE)
        self._table = self.against(self._background)

    def probability(self, bins: Integers) -> Floats:
        """That each pixel is the object's, from its colour alone."""
        return _take(self._table, bins)

    def familiarity(self, bins: Integers, where: Mask) -> float:
        """0 to 1: the share of the chosen pixels whose colours the object has long had, in any one light."""
        if (seen := histogram(bins, where)) is None:
            return 0.0
        known = np.pad(_FAMILIAR * self._lasting.reshape(_SHAPE[0], -1), ((_LIGHT, _LIGHT), (0, 0)))
        return max(
            float(np.minimum(seen, known[shift : shift + _SHAPE[0]].ravel()).sum()) for shift in range(2 * _LIGHT + 1)
        )

    def against(self, background: Floats) -> Floats:
        """The probability of each bin being the object's, amid the given colours."""
        foreground = 0.7 * self._recent + 0.3 * self._lasting + _UNSEEN
        return (foreground / (foreground + background + _UNSEEN)).astype(np.float32)

    def _blend(self, old: Floats, new: Floats, rate: float) -> Floats:
        return old + max(rate, 1 / self._lessons) * (new - old)
