"""Which colours belong to the object and which to its surroundings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rgbtrack.appearance.morphology import grow, shrink
from rgbtrack.arrays import Floats, Image, Integers, Mask
from rgbtrack.compiled import kernel

_SHAPE = (10, 24, 24)
"""Bins of brightness and of two hues. Hue is relative to brightness, so shading and exposure move only the first."""

_BINS = math.prod(_SHAPE)
_UNSEEN = 0.1 / _BINS
"""Added to both histograms, so that a colour which neither has seen counts for neither."""

_SEED_SHARE = 0.3
_FAMILIAR = 4
"""Times as common as on the object that a colour may be, since only a part of it may show."""
_FOREIGN, _RARE = 100.0, 2e-4
"""Times as common elsewhere as on the object that a colour may be, and a share too small to count."""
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


def histogram(bins: Integers, where: Mask) -> Floats:
    """The smoothed share of each colour among the chosen pixels."""
    return _histogram(bins.ravel(), where.ravel())


@kernel
def _histogram(bins: Integers, where: Mask) -> Floats:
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
    return counts * np.float32(1 / max(total, 1))


@kernel
def _take(table: Floats, bins: Integers) -> Floats:
    values = np.empty(bins.shape, np.float32)
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            values[y, x] = table[bins[y, x]]
    return values


@dataclass(frozen=True, eq=False)
class ColourSample:
    """The histograms inside a mask and around it."""

    foreground: Floats
    background: Floats

    @staticmethod
    def of(bins: Integers, mask: Mask, inside: Mask) -> "ColourSample":
        """`inside` is the part of the picture that lies in the frame."""
        around = grow(mask, 24) & ~grow(mask, 2) & inside
        return ColourSample(histogram(bins, shrink(mask, 1) & inside), histogram(bins, around))

    def likeness(self, known: "ColourSample") -> float:
        """0 to 1: the share of this foreground whose colours another has too, in any one light."""
        padded = np.pad(_FAMILIAR * known.foreground.reshape(_SHAPE[0], -1), ((_LIGHT, _LIGHT), (0, 0)))
        lit = (padded[shift : shift + _SHAPE[0]].ravel() for shift in range(2 * _LIGHT + 1))
        return max(float(np.minimum(self.foreground, colours).sum()) for colours in lit)


def foreignness(foreground: Floats, elsewhere: Floats, bins: Integers) -> Floats:
    """Log-odds against each pixel, from 0 up: for a colour that the object has not shown in any light, and that other
    things have. Both histograms are in shares of the object's area."""
    shown = cv2.dilate(foreground.reshape(_SHAPE[0], -1), np.ones((3, 1), np.uint8)).ravel()
    return _take(np.log1p(elsewhere / (_FOREIGN * shown + _RARE)).astype(np.float32), bins)


class ColourModel:
    """The colours of nearby frames, and the seeds' for sides of the object that have turned away."""

    def __init__(self, nearby: Sequence[ColourSample] = (), seeds: Sequence[ColourSample] = ()) -> None:
        self._foreground = background = np.zeros(_BINS, np.float32)
        if nearby := nearby or seeds:
            recent, lasting = (
                np.mean([s.foreground for s in samples], axis=0) for samples in (nearby, seeds or nearby)
            )
            self._foreground = recent + _SEED_SHARE * (lasting - recent)
            background = np.mean([sample.background for sample in nearby], axis=0)
        self._table = self.against(background)

    def probability(self, bins: Integers) -> Floats:
        """That each pixel is the object's, from its colour alone."""
        return _take(self._table, bins)

    def against(self, background: Floats) -> Floats:
        """The probability of each bin being the object's, amid the given colours."""
        return ((self._foreground + _UNSEEN) / (self._foreground + background + 2 * _UNSEEN)).astype(np.float32)
