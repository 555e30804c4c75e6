"""The mask tracker that needs no model: its last mask carried by optical flow, and corrected by the seeds' colours."""

from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.appearance.colours import ColourModel, ColourSample, colour_bins, histogram
from rgbtrack.appearance.morphology import grow, parts_touching, shrink
from rgbtrack.arrays import Floats, Image, Mask
from rgbtrack.compiled import kernel
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region, Window
from rgbtrack.inputs.mask import MaskFolder
from rgbtrack.settings import Settings

_BLOCKS = 64
_MARGIN = 0.45
"""Of the mask's longer side, searched around it."""
_SEARCH_BLOCKS = 400
_SMALLEST_FLOW = 16
"""Blocks a side that the flow needs."""
_CHANGE = 30.0
"""Grey levels by which a carried pixel may change and still half count as the same thing."""
_LEAST_AREA = 0.2
"""Of the seed's."""
_STILL = 7.0
"""Grey levels, root mean square, within which nothing has moved by a block."""


@dataclass(frozen=True, eq=False)
class _Anchor:
    window: Window
    picture: Image
    grey: Image
    mask: Mask

    @staticmethod
    def of(frame: Frame, mask: Region) -> "_Anchor | None":
        corners = mask.corners
        margin = max(_MARGIN * np.ptp(corners, axis=0).max(), _SMALLEST_FLOW)
        window = Window.around(np.array([corners[0] - margin, corners[2] + margin]), _size(frame), _BLOCKS)
        if window is None:
            return None
        picture = np.ascontiguousarray(window.cut(frame.image))
        return _Anchor(window, picture, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), mask.on(window))

    @property
    def colours(self) -> ColourSample:
        return ColourSample.of(colour_bins(self.picture), self.mask, np.ones_like(self.mask))


class FastMaskTracker:
    """See `MaskTracker`."""

    every_frame, reliable = True, False

    def __init__(self, settings: Settings, folder: MaskFolder | None = None) -> None:
        self._seeds: list[ColourSample] = []
        self._colours = ColourModel()
        self._anchor: _Anchor | None = None
        self._seed_area = 0.0
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)

    def learn(self, frame: Frame, mask: Region) -> None:
        """Take in a seed's colours."""
        self._seed_area, self._anchor = mask.area, _Anchor.of(frame, mask)
        self._seeds += [self._anchor.colours] if self._anchor else []
        self._colours = ColourModel(self._seeds)

    def resume(self, frame: Frame, mask: Region) -> None:
        """The object keeps the seeds' colours, so that the mask cannot creep; its surroundings are learned again."""
        self._anchor = anchor = _Anchor.of(frame, mask)
        if anchor:
            background = anchor.colours.background
            nearby = [ColourSample(seed.foreground, (seed.background + background) / 2) for seed in self._seeds]
            self._colours = ColourModel(nearby)

    def find(self, frame: Frame, expected: Region) -> Region | None:
        """The last mask carried on or, if little is left of it, the best patch of the object's colours."""
        found = self._anchor and self._carried(frame, self._anchor)
        if not found or found.area < _LEAST_AREA * self._seed_area:
            found = self._patch_of_colour(frame)
        if found:
            self.resume(frame, found)
        return found

    def _carried(self, frame: Frame, anchor: _Anchor) -> Region | None:
        """Pixels that moved here from the anchor's mask unchanged, or that adjoin them with the object's colours."""
        picture = np.ascontiguousarray(anchor.window.cut(frame.image))
        flow = np.zeros((*anchor.mask.shape, 2), np.float32)
        still = cv2.norm(picture, anchor.picture, cv2.NORM_L2SQR) < _STILL**2 * picture.size
        if not still and (side := min(anchor.mask.shape)) >= _SMALLEST_FLOW:
            self._flow.setFinestScale(1 if side >= 2 * _SMALLEST_FLOW else 0)
            flow = self._flow.calc(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), anchor.grey, None)
        layers = _carry(anchor.picture, anchor.mask, picture, flow, self._colours.probability(colour_bins(picture)))
        mask, carried = _decide(cv2.blur(layers, (3, 3)))
        return Region.from_mask(parts_touching(grow(shrink(mask, 1), 1), carried), anchor.window)

    def _patch_of_colour(self, frame: Frame) -> Region | None:
        """By purity, and by how near its size is to the seed's."""
        window = Window.around(np.array([(0.0, 0.0), _size(frame)]), _size(frame), _SEARCH_BLOCKS)
        if window is None:
            return None
        bins = colour_bins(np.ascontiguousarray(window.cut(frame.image)))
        probability = self._colours.against(histogram(bins, np.ones(bins.shape, bool))).take(bins)
        usual = max(self._seed_area / window.step**2, 1)
        radius = max(1, round(np.sqrt(usual) / 25))
        found = cv2.blur(probability, (2 * radius + 1,) * 2) > 0.6
        count, labels, stats, _ = cv2.connectedComponentsWithStats(shrink(grow(found, radius), radius).view(np.uint8))
        sizes = stats[:, cv2.CC_STAT_AREA] / usual
        purity = np.bincount(labels.ravel(), probability.ravel(), count) / np.maximum(stats[:, cv2.CC_STAT_AREA], 1)
        merit = purity * np.sqrt(np.minimum(sizes, 1 / np.maximum(sizes, 1e-9)))
        best = (n for n in np.argsort(-merit, kind="stable") if n and _LEAST_AREA < sizes[n] < 1 / _LEAST_AREA)
        return next((Region.from_mask(labels == label, window) for label in best), None)


@kernel
def _carry(before: Image, mask: Mask, picture: Image, flow: Floats, probability: Floats) -> Floats:
    """For each pixel: whether it comes from inside the mask, how much it has changed, and its colour's probability."""
    height, width = mask.shape
    layers = np.empty((height, width, 3), np.float32)
    for y in range(height):
        for x in range(width):
            i, j = (
                min(max(int(y + flow[y, x, 1] + 0.5), 0), height - 1),
                min(max(int(x + flow[y, x, 0] + 0.5), 0), width - 1),
            )
            change = np.float32(0)
            for k in range(3):
                change += abs(np.float32(picture[y, x, k]) - np.float32(before[i, j, k])) / np.float32(3 * _CHANGE)
            layers[y, x, 0], layers[y, x, 1], layers[y, x, 2] = mask[i, j], change, probability[y, x]
    return layers


@kernel
def _decide(layers: Floats) -> tuple[Mask, Mask]:
    """The object's pixels, and those that were carried. Where a pixel has changed, its colour counts for more."""
    mask, carried = np.empty(layers.shape[:2], np.bool_), np.empty(layers.shape[:2], np.bool_)
    for y in range(layers.shape[0]):
        for x in range(layers.shape[1]):
            prior = 0.5 + (layers[y, x, 0] - 0.5) * (0.3 + 0.62 / (1 + layers[y, x, 1] ** 4))
            mask[y, x], carried[y, x] = prior + min(max(layers[y, x, 2], 0.04), 0.96) > 1.05, layers[y, x, 0] > 0.5
    return mask, carried


def _size(frame: Frame) -> tuple[int, int]:
    return frame.image.shape[1], frame.image.shape[0]
