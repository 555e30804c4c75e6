"""Which colours belong to the object and which to its surroundings."""

import numpy as np
from scipy.ndimage import correlate1d

from rgbtrack.arrays import Floats, Image, Integers, Mask
from rgbtrack.compiled import kernel

_SHAPE = (10, 24, 24)
"""Bins of brightness and of two hues. Hue is relative to brightness, so shading and exposure move only the first."""

_UNSEEN = 0.1 / np.prod(_SHAPE)
"""Added to both histograms, so that a colour which neither has seen counts for neither."""

_FOREGROUND_RATE, _LASTING_RATE, _BACKGROUND_RATE = 0.15, 0.01, 0.3


def _bin_table() -> Integers:
    red, green, blue = np.indices((64, 64, 64)) * 4.0 + 1.5
    total = red + green + blue
    hues = np.array([red - green, (red + green) / 2 - blue]) / (total + 40)
    hues = np.arcsinh(hues * 8) / np.arcsinh(0.7 * 8) / 2 + 0.5  # finer near grey
    places = [np.sqrt(total / 765), *hues]
    bins = [np.clip(place * count, 0, count - 1).astype(int) for place, count in zip(places, _SHAPE, strict=True)]
    return np.ravel_multi_index(bins, _SHAPE).astype(np.uint16)


_BIN_OF_COLOUR = _bin_table()


def colour_bins(image: Image) -> Integers:
    """Each pixel's histogram bin."""
    return _look_up(image, _BIN_OF_COLOUR)


@kernel
def _look_up(image: Image, table: Integers) -> Integers:
    bins = np.empty(image.shape[:2], np.uint16)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            bins[y, x] = table[image[y, x, 0] >> 2, image[y, x, 1] >> 2, image[y, x, 2] >> 2]
    return bins


@kernel
def _count(bins: Integers, where: Mask, size: int) -> Floats:
    counts = np.zeros(size, np.float32)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            counts[bins[y, x]] += where[y, x]
    return counts


def histogram(bins: Integers, where: Mask) -> Floats | None:
    """The smoothed share of each colour among the chosen pixels, or None if they are too few."""
    counts = _count(bins, where, int(np.prod(_SHAPE))).reshape(_SHAPE)
    if (total := counts.sum()) < 20:
        return None
    for axis, spill in enumerate((0.2, 0.12, 0.12)):
        counts = correlate1d(counts, (spill, 1 - 2 * spill, spill), axis, mode="nearest")
    return counts.ravel() / total


class ColourModel:
    """Histograms that follow the light, with a lasting one for sides of the object that have turned away."""

    def __init__(self) -> None:
        self._recent = self._lasting = self._background = np.zeros(np.prod(_SHAPE), np.float32)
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
        return self._table.take(bins)

    def against(self, background: Floats) -> Floats:
        """The probability of each bin being the object's, amid the given colours."""
        foreground = 0.7 * self._recent + 0.3 * self._lasting + _UNSEEN
        return (foreground / (foreground + background + _UNSEEN)).astype(np.float32)

    def _blend(self, old: Floats, new: Floats, rate: float) -> Floats:
        return old + max(rate, 1 / self._lessons) * (new - old)
