"""Sets of frames, kept as ranges."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import ConfigDict, Field, RootModel

from rgbtrack.arrays import Mask
from rgbtrack.inputs.clip import MAX_FRAMES

_MOST_SHOWN = 6

FrameIndex = Annotated[int, Field(ge=0, le=MAX_FRAMES)]


class Spans(RootModel[tuple[tuple[FrameIndex, FrameIndex], ...]]):
    """Rising, separate pairs of a first frame and the frame after the last."""

    model_config = ConfigDict(frozen=True)
    root: tuple[tuple[FrameIndex, FrameIndex], ...] = ()

    @staticmethod
    def of(frames: range) -> "Spans":
        """One rising range."""
        return Spans(((frames.start, frames.stop),) if frames else ())

    @staticmethod
    def of_frames(frames: Iterable[int]) -> "Spans":
        """Any frames, in any order."""
        return Spans.from_flags(np.bincount(np.fromiter(frames, int)) > 0)

    @staticmethod
    def from_flags(flags: Mask) -> "Spans":
        """The frames whose flag is set."""
        edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
        return Spans(tuple(zip(edges[::2], edges[1::2], strict=True)))

    def flags(self, count: int) -> Mask:
        """A flag for each of the first `count` frames."""
        flags = np.zeros(count, bool)
        for start, stop in self.root:
            flags[start:stop] = True
        return flags

    def ranges(self) -> Iterator[range]:
        """Each span as a range."""
        return (range(*span) for span in self.root)

    def __contains__(self, frame: Any) -> bool:
        return any(start <= frame < stop for start, stop in self.root)

    def __bool__(self) -> bool:
        return bool(self.root)

    def __or__(self, other: "Spans") -> "Spans":
        return Spans.from_flags(np.logical_or(*self._aligned(other)))

    def __and__(self, other: "Spans") -> "Spans":
        return Spans.from_flags(np.logical_and(*self._aligned(other)))

    def __sub__(self, other: "Spans") -> "Spans":
        ours, theirs = self._aligned(other)
        return Spans.from_flags(ours & ~theirs)

    def __str__(self) -> str:
        words = [f"{start}–{stop - 1}" if stop > start + 1 else str(start) for start, stop in self.root]
        return ", ".join(words[:_MOST_SHOWN] + ["…"] * (len(words) > _MOST_SHOWN))

    def _aligned(self, other: "Spans") -> tuple[Mask, Mask]:
        count = max((stop for _, stop in self.root + other.root), default=0)
        return self.flags(count), other.flags(count)
