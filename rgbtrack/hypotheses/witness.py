"""Walks away from a seed, chooses key frames by how the picture changes, and asks the mask tracker on them."""

import math
from collections.abc import Container, Generator, Iterable
from dataclasses import replace
from itertools import chain, pairwise

import cv2
import numpy as np

from rgbtrack.appearance.colours import ColourModel, ColourSample, colour_bins
from rgbtrack.appearance.morphology import grow
from rgbtrack.appearance.sharpness import sharpness
from rgbtrack.arrays import Floats, Image, Integers
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region, Window
from rgbtrack.hypotheses.findings import CUT, Sighting
from rgbtrack.segment.seam import MaskTracker
from rgbtrack.settings import Settings

LEG = 12
"""Key frames after which the mask tracker starts afresh from its last mask, so that a stopped run can resume there."""
_TEMPLATE, _MARGIN, _REACH = 28, 3, 14
"""Cells: the mask's longer side, the surroundings that count with it, and how far it is sought in the next frame."""
_OVERVIEW = (24, 18)
_CHANGES = (0.75, 0.6, 0.55, 0.5, 0.5, 0.45, 0.45, 0.4)
"""The root-mean-square difference from the last key frame, over its contrast, at which another is due: a thirtieth
of a second after it, two, and so on."""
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
            is_key = bool(
                following is None
                or self._all_keys
                or abs(frame.time - key.time) > wait - 1e-6
                or (present and change > np.interp(30 * abs(frame.time - key.time) - 1, range(len(_CHANGES)), _CHANGES))
                or cut > CUT[0]
                or (self._tracker.every_frame and present != (mask is not None))
            )
            if is_key and not self._tracker.every_frame:
                mask = self._tracker.find(frame, template.expected)
            packed = mask.pack() if mask and is_key else None
            step = math.sqrt(abs(change**2 - earlier**2)) if present else 1.0
            shown = mask or (template.expected if present and not is_key else None)
            sharp, ruled_out = sharpness(frame.image, shown) if shown else None, self._given and not mask
            segment.append(Sighting(index, frame.time, direction, is_key, packed, ruled_out, step, cut, sharp))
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
    """Where a mask's colours lay, in a few cells. Sliding is no change, so it is sought before it is compared.

    Colours stand in for the outline here. The pattern on a surface would change much sooner than the pose is in doubt.
    """

    def __init__(self, frame: Frame, mask: Region) -> None:
        self._mask, corners = mask, mask.corners
        step = max(1, round(np.ptp(corners, axis=0).max() / _TEMPLATE))
        columns, rows = (np.ptp(corners, axis=0) // step + 2 * _MARGIN).astype(int).tolist()
        left, top = (np.rint(corners[0]).astype(int) - _MARGIN * step).tolist()
        self._start = self._window = Window(left, top, columns, rows, step)
        around = self._around()
        marked = mask.on(around)
        self._colours = ColourModel([ColourSample.of(_bins(frame.image, around), marked, grow(marked, 2 * _MARGIN))])
        self._shape = self._shape_in(frame, around)[_REACH:-_REACH, _REACH:-_REACH]
        self._weights = grow(mask.on(self._window), _MARGIN).astype(np.float32)
        shown = self._shape[self._weights > 0]
        self._energy = len(shown) * (shown.var() + 0.01) if len(shown) else 1.0

    @property
    def expected(self) -> Region:
        """The mask, moved to where its picture was last found."""
        window = self._mask.window
        right, down = self._window.left - self._start.left, self._window.top - self._start.top
        return Region(replace(window, left=window.left + right, top=window.top + down), self._mask.blocks)

    def follow(self, frame: Frame) -> float:
        """How much it has changed."""
        around = self._around()
        costs = cv2.matchTemplate(self._shape_in(frame, around), self._shape, cv2.TM_SQDIFF, mask=self._weights)
        least, _, (x, y), _ = cv2.minMaxLoc(costs)
        slid = math.hypot(x - _REACH, y - _REACH) / _REACH  # a follower may not keep up with that
        self._window = replace(self._window, left=around.left + x * around.step, top=around.top + y * around.step)
        return math.sqrt(max(least, 0) / self._energy + (0.6 * slid) ** 2)

    def _around(self) -> Window:
        now, reach = self._window, _REACH * self._window.step
        return Window(now.left - reach, now.top - reach, now.width + 2 * _REACH, now.height + 2 * _REACH, now.step)

    def _shape_in(self, frame: Frame, window: Window) -> Floats:
        """Blurred enough that a shift within a cell is no change."""
        return cv2.GaussianBlur(self._colours.probability(_bins(frame.image, window)), (0, 0), 1.0)


def _bins(image: Image, window: Window) -> Integers:
    """Of a window that may reach past the picture."""
    stride = max(window.step // 2, 1)
    rows = np.clip(np.arange(0, window.height * window.step, stride) + window.top, 0, len(image) - 1)
    columns = np.clip(np.arange(0, window.width * window.step, stride) + window.left, 0, image.shape[1] - 1)
    part = image[rows].take(columns, axis=1)
    return colour_bins(cv2.resize(part, (window.width, window.height), interpolation=cv2.INTER_AREA))


def _overview(image: Image) -> Floats:
    stride = max(len(image) // (4 * _OVERVIEW[1]), 1)
    small = cv2.resize(image[::stride, ::stride], _OVERVIEW, interpolation=cv2.INTER_AREA).astype(np.float32)
    return (small - small.mean(axis=(0, 1))).ravel()


def _unlikeness(a: Floats, b: Floats) -> float:
    return float(min(1 - a @ b / (math.sqrt(float(a @ a) * float(b @ b)) + 1e-6), 1))
