"""Walks away from a seed, chooses key frames by how the picture changes, and asks the mask tracker on them."""

import math
from collections.abc import Container, Generator, Iterable
from dataclasses import replace
from itertools import chain, pairwise

import cv2
import numpy as np

from rgbtrack.appearance.morphology import grow
from rgbtrack.arrays import Floats, Image
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region, Window
from rgbtrack.segment.seam import MaskTracker
from rgbtrack.settings import Settings
from rgbtrack.tracking.findings import Sighting

LEG = 12
"""Key frames after which the mask tracker starts afresh from its last mask, so that a stopped run can resume there."""
_TEMPLATE, _MARGIN, _REACH = 28, 3, 14
"""Cells: the mask's longer side, the surroundings that count with it, and how far it is sought in the next frame."""
_OVERVIEW = (64, 48)
_CHANGE = 0.42
"""The root-mean-square difference from the last key frame, over its contrast, at which another is due."""
_SOONEST = 3
"""Frames between two key frames, unless the change is twice that."""
_LONGEST = 1.5
"""Seconds."""
_PATIENCE, _FIRST_WAIT = 0.25, 0.1
"""While the object is not seen: the wait as a share of the time that this has lasted, and at the least in seconds."""


class Witness:
    """It is never told a pose, so its masks are evidence about any."""

    def __init__(self, tracker: MaskTracker, masks_are_given: bool, settings: Settings) -> None:
        self._tracker, self._given, self._interval = tracker, masks_are_given, settings.search_interval
        self._all_keys = settings.method == "paper"

    def segments(
        self,
        frames: Iterable[tuple[int, Frame | None]],
        absent: Container[int],
        start: Frame,
        seen: tuple[Frame, Region],
        direction: int,
    ) -> Generator[list[Sighting]]:
        """The sightings after the key frame `start`, up to and with each next one. `seen` is the last mask so far."""
        segment: list[Sighting] = []
        usable = ((index, None if index in absent else frame) for index, frame in frames)
        template, key, before, keys = _Template(*seen), start, _overview(start.image), 0
        change, present, lost_at = 0.0, seen[0].index == start.index, seen[0].time
        for (index, frame), (_, following) in pairwise(chain(usable, [(0, None)])):
            if frame is None:
                segment.append(Sighting(index, math.nan, direction, ruled_out=True))
                continue
            earlier, change, overview = change, template.follow(frame), _overview(frame.image)
            cut, before = _unlikeness(before, overview), overview
            mask = self._tracker.find(frame, template.expected) if self._tracker.every_frame else None
            wait = _LONGEST if present else max(min(_PATIENCE * abs(key.time - lost_at), self._interval), _FIRST_WAIT)
            is_key = (
                following is None
                or self._all_keys
                or abs(frame.time - key.time) > wait - 1e-6
                or (present and change > _CHANGE * (1 if abs(index - key.index) >= _SOONEST else 2))
                or (self._tracker.every_frame and present != (mask is not None))
            )
            if is_key and not self._tracker.every_frame:
                mask = self._tracker.find(frame, template.expected)
            packed = mask.pack() if mask and is_key else None
            step = math.sqrt(abs(change**2 - earlier**2)) if present else 1.0
            segment.append(Sighting(index, frame.time, direction, is_key, packed, self._given and not mask, step, cut))
            if is_key:
                key, present, keys = frame, mask is not None, keys + 1
                if mask:
                    seen, lost_at, change = (frame, mask), frame.time, 0.0
                if mask or keys % LEG == 0:
                    template = _Template(*seen)
                if keys % LEG == 0:
                    self._tracker.resume(*seen)
                yield segment
                segment = []
        if segment:
            yield segment


class _Template:
    """A small picture of what a mask showed. Sliding is no change, so it is sought in each frame before it is compared."""

    def __init__(self, frame: Frame, mask: Region) -> None:
        self._mask, corners = mask, mask.corners
        self._step = step = max(1, round(np.ptp(corners, axis=0).max() / _TEMPLATE))
        columns, rows = (np.ptp(corners, axis=0) // step + 2 * _MARGIN).astype(int).tolist()
        left, top = (np.rint(corners[0]).astype(int) - _MARGIN * step).tolist()
        self._start = self._window = Window(left, top, columns, rows, step)
        self._picture = _cut(frame.image, self._window)
        self._weights = grow(mask.on(self._window), _MARGIN).astype(np.float32)
        shown = self._picture[self._weights > 0].reshape(-1, 3)
        self._energy = len(shown) * (shown.var(axis=0).sum() + 3 * 12.0**2) if len(shown) else 1.0

    @property
    def expected(self) -> Region:
        """The mask, moved to where its picture was last found."""
        window = self._mask.window
        right, down = self._window.left - self._start.left, self._window.top - self._start.top
        return Region(replace(window, left=window.left + right, top=window.top + down), self._mask.blocks)

    def follow(self, frame: Frame) -> float:
        """How much it has changed."""
        now, step = self._window, self._step
        left, top = now.left - _REACH * step, now.top - _REACH * step
        around = _cut(frame.image, Window(left, top, now.width + 2 * _REACH, now.height + 2 * _REACH, step))
        costs = cv2.matchTemplate(around, self._picture, cv2.TM_SQDIFF, mask=self._weights)
        least, _, (x, y), _ = cv2.minMaxLoc(costs)
        self._window = replace(now, left=left + x * step, top=top + y * step)
        return math.sqrt(max(least, 0) / self._energy)


def _cut(image: Image, window: Window) -> Floats:
    """A window that may reach past the picture, blurred enough that a shift within a cell is no change."""
    rows = np.clip(np.arange(window.height * window.step) + window.top, 0, len(image) - 1)
    columns = np.clip(np.arange(window.width * window.step) + window.left, 0, image.shape[1] - 1)
    stride = max(window.step // 3, 1)
    part = image[rows[::stride]].take(columns[::stride], axis=1)
    small = cv2.resize(part, (window.width, window.height), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small.astype(np.float32), (0, 0), 0.8)


def _overview(image: Image) -> Floats:
    stride = max(len(image) // (4 * _OVERVIEW[1]), 1)
    small = cv2.resize(image[::stride, ::stride], _OVERVIEW, interpolation=cv2.INTER_AREA).astype(np.float32)
    return (small - small.mean(axis=(0, 1))).ravel()


def _unlikeness(a: Floats, b: Floats) -> float:
    return float(min(1 - a @ b / (math.sqrt(float(a @ a) * float(b @ b)) + 1e-6), 1))
