"""The built-in mask tracker: the last confirmed mask carried by optical flow, and corrected by colour."""

from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.appearance.colours import ColourModel, colour_bins, histogram
from rgbtrack.appearance.morphology import grow, parts_touching, shrink
from rgbtrack.arrays import Floats, Image, Mask
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region, Window
from rgbtrack.inputs.mask import MaskFolder
from rgbtrack.settings import Settings

_BLOCKS = 96
_MARGIN = 0.45
"""Of the mask's longer side, searched around it."""
_SEARCH_BLOCKS = 400
_SMALLEST_FLOW = 16
"""Blocks a side that the flow needs."""
_CHANGE = 30.0
"""Grey levels by which a carried pixel may change and still half count as the same thing."""
_PROPOSALS = 3


@dataclass(frozen=True, eq=False)
class _Anchor:
    window: Window
    picture: Image
    mask: Mask


class FastMaskTracker:
    """See `MaskTracker`."""

    def __init__(self, settings: Settings, folder: MaskFolder | None = None) -> None:
        self._colours = ColourModel()
        self._anchor: _Anchor | None = None
        self._usual_area = 0.0
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)

    def learn(self, frame: Frame, visible: Region) -> None:
        """Anchor on this frame, and take in its colours."""
        corners = visible.corners
        margin = max(_MARGIN * np.ptp(corners, axis=0).max(), _SMALLEST_FLOW)
        window = Window.around(np.array([corners[0] - margin, corners[2] + margin]), _size(frame), _BLOCKS)
        if window is None:
            return
        picture, mask = np.ascontiguousarray(window.cut(frame.image)), visible.on(window)
        self._anchor = _Anchor(window, picture, mask)
        self._usual_area = max(visible.area, 0.98 * self._usual_area)
        self._colours.learn(colour_bins(picture), mask, ~grow(mask, 1))

    def follow(self, frame: Frame) -> Region | None:
        """Pixels that moved here from the anchor's mask unchanged, or that adjoin them and have the object's colours."""
        if self._anchor is None:
            return None
        picture = np.ascontiguousarray(self._anchor.window.cut(frame.image))
        carried, unchanged = self._carry(self._anchor, picture)
        prior = 0.5 + (carried - 0.5) * (0.3 + 0.62 * unchanged)
        colour = np.clip(cv2.blur(self._colours.probability(colour_bins(picture)), (3, 3)), 0.04, 0.96)
        mask = grow(shrink(prior + colour > 1.05, 1), 1)
        return Region.from_mask(parts_touching(mask, carried > 0.5), self._anchor.window)

    def propose(self, frame: Frame) -> list[Region]:
        """Patches of the object's colours, ranked by purity and by how near their size is to the usual one."""
        window = Window.around(np.array([(0.0, 0.0), _size(frame)]), _size(frame), _SEARCH_BLOCKS)
        if window is None:
            return []
        bins = colour_bins(np.ascontiguousarray(window.cut(frame.image)))
        scene = histogram(bins, np.ones(bins.shape, bool))
        if scene is None:
            return []
        probability = self._colours.against(scene).take(bins)
        usual = max(self._usual_area / window.step**2, 1)
        radius = max(1, round(np.sqrt(usual) / 25))
        found = cv2.blur(probability, (2 * radius + 1,) * 2) > 0.6
        count, labels, stats, _ = cv2.connectedComponentsWithStats(shrink(grow(found, radius), radius).view(np.uint8))
        sizes = stats[:, cv2.CC_STAT_AREA] / usual
        purity = np.bincount(labels.ravel(), probability.ravel(), count) / np.maximum(stats[:, cv2.CC_STAT_AREA], 1)
        merit = purity * np.sqrt(np.minimum(sizes, 1 / np.maximum(sizes, 1e-9)))
        best = [label for label in np.argsort(-merit, kind="stable") if label and 0.1 < sizes[label] < 10]
        return [region for label in best[:_PROPOSALS] if (region := Region.from_mask(labels == label, window))]

    def _carry(self, anchor: _Anchor, picture: Image) -> tuple[Floats, Floats]:
        """For each pixel, how much it comes from inside the anchor's mask, and how little it has changed."""
        height, width = anchor.mask.shape
        sources = np.zeros((height, width, 2), np.float32)
        if min(height, width) >= _SMALLEST_FLOW:
            self._flow.setFinestScale(1 if min(height, width) >= 2 * _SMALLEST_FLOW else 0)
            sources = self._flow.calc(*(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY) for p in (picture, anchor.picture)), None)
        sources[..., 0] += np.arange(width, dtype=np.float32)
        sources[..., 1] += np.arange(height, dtype=np.float32)[:, None]
        carried = cv2.remap(anchor.mask.astype(np.float32), sources, None, cv2.INTER_LINEAR)
        change = cv2.absdiff(picture, cv2.remap(anchor.picture, sources, None, cv2.INTER_LINEAR))
        change = cv2.blur(cv2.cvtColor(change, cv2.COLOR_RGB2GRAY), (5, 5)).astype(np.float32) / _CHANGE
        return cv2.blur(carried, (3, 3)), 1 / (1 + np.square(np.square(change)))


def _size(frame: Frame) -> tuple[int, int]:
    return frame.image.shape[1], frame.image.shape[0]
