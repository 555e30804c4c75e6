"""Video files, read frame-exactly and with their real timestamps."""

import os
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from rgbtrack.arrays import Image
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import check_image_size
from rgbtrack.inputs.video_index import VideoIndex

_THREADS = min(max((os.cpu_count() or 1) - 1, 1), 8)
"""FFmpeg would take every core, and the tracker needs one."""


class VideoFile:
    """A clip whose timestamps are indexed once, by demuxing, and whose pictures are decoded on demand."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with self._open() as container:
                self._index = self._read_index(container)
                self.times = self._index.times
            with self._open() as container:
                first = next(_decode(container), None)
        except av.FFmpegError as error:
            raise InputError(f"{path} cannot be read as a video: {error.strerror}.") from error
        if first is None or not len(self.times):
            raise InputError(f"{path} has no frame that can be decoded.")
        self.quarter_turns = round(first.rotation / 90)
        self._stored_size = first.width, first.height
        self.height, self.width = self._upright(first, VideoReformatter()).shape[:2]

    def name(self, index: int) -> str:
        """The frame's number."""
        return f"{index:06d}"

    def frames(self, start: int, stop: int) -> Generator[Frame]:
        """Frames `start` to `stop` − 1, leaving out any that cannot be decoded."""
        if start >= stop:
            return
        converter = VideoReformatter()  # it crashes if threads share it
        try:
            for index, picture in self._numbered(start):
                if start <= index < stop and index not in self._index.spoilt:
                    yield Frame(index, float(self.times[index]), self._upright(picture, converter))
                if index >= stop - 1:
                    return
        except av.FFmpegError as error:
            raise InputError(f"{self.path} can no longer be read: {error.strerror}.") from error

    def _open(self) -> InputContainer:
        # A playlist may name other sources; only local files may be opened. An absolute path is never a URL.
        return av.open(str(self.path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="replace")

    def _read_index(self, container: InputContainer) -> VideoIndex:
        if not container.streams.video:
            raise InputError(f"{self.path} has no video stream.")
        stream = container.streams.video[0]
        if stream.codec_context is None:
            raise InputError(f"{self.path} uses a video codec that cannot be decoded.")
        if container.format.name == "tty":  # FFmpeg would play any text file as a terminal's screen
            raise InputError(f"{self.path} is text, not a video.")
        check_image_size(self.path, stream.width, stream.height)
        return VideoIndex(self.path, container)

    def _numbered(self, start: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Decoded pictures with their indices, from `start` or earlier."""
        # Some containers land after the keyframe that was asked for; then an earlier one is tried, or the beginning.
        for key in [*self._index.keys_before(start), None]:
            with self._open() as container:
                if key is not None:
                    container.seek(key, stream=container.streams.video[0])
                begun = key is None
                for count, picture in enumerate(_decode(container)):
                    index = count if self._index.counted else self._index.numbers.get(picture.pts)
                    if index is None:
                        continue
                    if not begun and index > start:
                        break
                    begun = True
                    yield index, picture
                if begun:
                    return

    def _upright(self, picture: av.VideoFrame, converter: VideoReformatter) -> Image:
        pixels = converter.reformat(picture, *self._stored_size, "rgb24", threads=_THREADS).to_ndarray()
        return np.ascontiguousarray(np.rot90(pixels, self.quarter_turns), np.uint8)


def _decode(container: InputContainer) -> Iterator[av.VideoFrame]:
    """Every picture that decodes; a damaged packet costs only itself."""
    stream = container.streams.video[0]
    stream.thread_count = _THREADS
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(stream):
            with suppress(av.InvalidDataError):
                yield from packet.decode()
