"""Works out which stretches need tracking, and where each starts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Integers, Pose
from rgbtrack.geometry.region import Region
from rgbtrack.project.document import Document
from rgbtrack.project.edits import fixed_frames
from rgbtrack.project.spans import Spans
from rgbtrack.project.track import Track
from rgbtrack.tracking.results import Check, State

_SEED_LESSONS, _TRACKED_LESSONS = 6, 8

MaskOnFrame = Callable[[int], Region | None]


@dataclass(frozen=True, eq=False)
class Anchor:
    """A frame whose `camera_from_object` is known."""

    frame: int
    pose: Pose
    mask: Region | None
    doubt: Check | None = None


@dataclass(frozen=True, eq=False)
class Stretch:
    """One pass of one tracker, forwards or backwards."""

    object_id: int
    frames: range
    start: Anchor
    lessons: tuple[Anchor, ...]
    """Other frames from which to learn the object's looks first."""
    two_sided: bool
    """Whether these frames are tracked forwards and then joined by a pass backwards."""


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a run needs. It shares nothing that changes with the project, so any thread may carry it out."""

    revision: int
    document: Document
    tracks: dict[int, Track]
    stretches: tuple[Stretch, ...]

    @property
    def steps(self) -> int:
        """The frames to be tracked, counted once for each object and pass."""
        return sum(len(stretch.frames) for stretch in self.stretches)


def plan_stretches(track: Track, sure_confidence: float, mask_on: MaskOnFrame) -> Iterator[Stretch]:
    """The passes that bring one object up to date. Tracked frames at `sure_confidence` or more may teach them."""
    thing, count = track.thing, len(track)
    fixed, pending, held = fixed_frames(thing, count), track.where(State.PENDING), track.where(State.TRACKING)
    to_do = pending | (track.unjoined & ~track.where(State.ABSENT))
    sure_seeds = np.array([frame for frame in thing.seeds if held[frame]], int)
    taught = np.flatnonzero(held & (track.confidences() >= sure_confidence))
    taught = np.setdiff1d(taught[:: len(taught) // _TRACKED_LESSONS + 1], sure_seeds)

    def anchor(frame: int) -> Anchor:
        pose = track.pose(frame)
        assert pose is not None
        return Anchor(frame, pose, mask_on(frame), None if held[frame] else thing.seeds[frame].doubt)

    def stretch(frames: range, start: int, two_sided: bool) -> Stretch:
        lessons = [*_nearest(sure_seeds, start)[:_SEED_LESSONS], *_nearest(taught, start)]
        return Stretch(thing.id, frames, anchor(start), tuple(anchor(int(frame)) for frame in lessons), two_sided)

    starts = np.flatnonzero(fixed | held)
    for gap in Spans.from_flags(~fixed).ranges():
        frames = np.flatnonzero(to_do[gap.start : gap.stop]) + gap.start
        if not len(frames):
            continue
        first, last = int(frames[0]), int(frames[-1])
        before, after = starts[starts < first], starts[starts > last]
        untracked = frames[pending[frames]].tolist()
        # What follows from a doubtful seed can be confirmed only by one unbroken pass from that seed.
        if len(before) and untracked:
            start = int(starts[starts < untracked[0]][-1])
            begin = untracked[0] if held[start] else start + 1
            yield stretch(range(begin, untracked[-1] + 1), start, bool(len(after)))
        if len(after):
            start = int(after[0])
            yield stretch(range(last if held[start] else start - 1, first - 1, -1), start, bool(len(before)))


def _nearest(frames: Integers, frame: int) -> Integers:
    return frames[np.argsort(abs(frames - frame), kind="stable")]
