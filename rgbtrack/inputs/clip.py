"""What every source of frames offers, and ways to walk through one."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Protocol

from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame

MAX_IMAGE_SIDE = 16_384
MAX_FRAMES = 1_000_000
_FRAMES_AHEAD = 3
_BACKWARD_CHUNK_BYTES = 128 * 2**20


class Clip(Protocol):
    """Frames in presentation order. Each call of `frames` reads on its own, so threads may share a clip."""

    path: Path
    width: int
    height: int
    times: Floats
    """Each frame's time in seconds from the first."""
    quarter_turns: int
    """Anticlockwise, by which the stored pictures are turned to be upright."""

    def name(self, index: int) -> str:
        """What a frame's files are called in exports, without a suffix."""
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


def read_ahead(clip: Clip, indices: range) -> Generator[tuple[int, Frame | None]]:
    """Each index with its frame, or None if that cannot be decoded. Another thread decodes a few frames ahead."""
    with closing(walk(clip, indices)) as frames, ThreadPoolExecutor(1, "decoder") as decoder:
        coming = deque(decoder.submit(next, frames, None) for _ in range(_FRAMES_AHEAD))
        for index in indices:
            frame = coming[0].result()
            if frame is not None and frame.index == index:
                coming.popleft()
                coming.append(decoder.submit(next, frames, None))
                yield index, frame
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
