"""What every source of frames offers, and ways to walk through one."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.presentation import Presentation

MAX_IMAGE_SIDE = 16_384
MAX_FRAMES = 1_000_000
_FRAMES_AHEAD = 3
_CHEAPER_THAN_A_SEEK = 16
_BACKWARD_CHUNK_BYTES = 128 * 2**20

THREADS = 2

Item = TypeVar("Item")
Made = TypeVar("Made")
Outcome = TypeVar("Outcome")


class Clip(Protocol):
    """Frames in presentation order. Each call of `frames` reads on its own, so threads may share a clip."""

    path: Path
    width: int
    height: int
    times: Floats
    """Each frame's time in seconds from the first."""
    presentation: Presentation
    notes: tuple[str, ...]
    """What a person should know of how it is read."""

    @property
    def fault(self) -> str | None:
        """Why sound frames have had to be left out, of those that were read so far."""
        ...

    def name(self, index: int) -> str:
        """What a frame's files are called in exports, without a suffix."""
        ...

    def quickest(self, frames: range) -> int:
        """The one of some frames that is quickest to decode alone."""
        ...

    def frames(self, start: int, stop: int) -> Generator[Frame]:
        """Frames `start` to `stop` − 1, leaving out any that cannot be decoded."""
        ...


def read_frame(clip: Clip, index: int) -> Frame:
    """One frame, the same as playing up to it would give."""
    if not 0 <= index < len(clip.times):
        raise InputError(f"{clip.path} has frames 0 to {len(clip.times) - 1}; there is no frame {index}.")
    for frame in clip.frames(index, index + 1):
        return frame
    raise InputError(f"{clip.path}: frame {index} cannot be decoded.")


def walk(clip: Clip, indices: range) -> Generator[Frame]:
    """The frames of a rising or falling range. Backwards, they are decoded in chunks of bounded size."""
    if indices.step > 0:
        yield from clip.frames(indices.start, indices.stop)
        return
    chunk = min(64, max(2, _BACKWARD_CHUNK_BYTES // (clip.width * clip.height * 3)))
    for last in indices[::chunk]:
        yield from reversed(list(clip.frames(max(last - chunk, indices.stop) + 1, last + 1)))


def sample(clip: Clip, indices: Sequence[int]) -> Generator[Frame]:
    """Those of some rising frames that can be decoded. Near ones are reached by playing on, which beats a seek."""
    runs = np.split(indices, np.flatnonzero(np.diff(indices) > _CHEAPER_THAN_A_SEEK) + 1) if indices else []
    for run in runs:
        yield from (frame for frame in clip.frames(int(run[0]), int(run[-1]) + 1) if frame.index in run)


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` of them, evenly from the first to the last."""
    return [items[n] for n in np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)]


def ahead(items: Generator[Item], count: int, name: str) -> Generator[Item]:
    """The same items, none of which may be None. A thread of that name keeps `count` of them ready."""
    with closing(items), ThreadPoolExecutor(1, name) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(count))
        try:
            while (item := coming.popleft().result()) is not None:
                coming.append(thread.submit(next, items, None))
                yield item
        finally:
            thread.shutdown(cancel_futures=True)


def reporting(work: Generator[Item, None, Outcome], report: Callable[[Item], Made]) -> Generator[Made, None, Outcome]:
    """The same work, which yields a `report` of each of its steps."""
    with closing(work):
        while True:
            try:
                step = next(work)
            except StopIteration as end:
                return end.value
            yield report(step)


def finished(work: Generator[Item, None, Outcome], report: Callable[[Item], object] = lambda _: None) -> Outcome:
    """What some work comes to, with a `report` of each of its steps."""
    with closing(work):
        while True:
            try:
                report(next(work))
            except StopIteration as end:
                return end.value


def in_threads(work: Callable[[Item], Made], items: Generator[Item]) -> Generator[Made]:
    """What `work` makes of each item, in their order. Only a few are under way at a time."""
    with closing(items), ThreadPoolExecutor(THREADS, "worker") as threads:
        coming: deque[Future[Made]] = deque()
        for item in items:
            coming.append(threads.submit(work, item))
            if len(coming) > THREADS:
                yield coming.popleft().result()
        yield from (future.result() for future in coming)


def read_ahead(clip: Clip, indices: range) -> Generator[tuple[int, Frame | None]]:
    """Each index with its frame, or None if that cannot be decoded. Another thread decodes a few frames ahead."""
    with closing(ahead(walk(clip, indices), _FRAMES_AHEAD, "decoder")) as frames:
        frame = None
        for index in indices:
            if (frame := frame or next(frames, None)) and frame.index == index:
                yield index, frame
                frame = None
            else:
                yield index, None


def check_frame_count(path: Path, count: int) -> None:
    """Refuse a clip past the length limit."""
    if count > MAX_FRAMES:
        raise InputError(f"{path} has more than {MAX_FRAMES:,} frames, which is the limit.")


def check_image_size(path: Path, width: int, height: int) -> None:
    """Refuse a picture past the size limit, before any of it is decoded."""
    if max(width, height) > MAX_IMAGE_SIDE:
        raise InputError(f"{path} is {width}×{height}; the limit is {MAX_IMAGE_SIDE} pixels a side.")
