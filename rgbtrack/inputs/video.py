"""Video files, read frame-exactly and with their real timestamps."""

import os
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from rgbtrack.arrays import Floats, Image
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import check_frame_count, check_image_size

_COUNTED_FORMATS = {"avi", "h264", "hevc"}
"""These store no presentation times, so once frames are reordered only counting tells which is which."""
_THREADS = min(max((os.cpu_count() or 1) - 1, 1), 8)
"""FFmpeg would take every core, and the tracker needs one."""


class VideoFile:
    """A clip whose timestamps are indexed once, by demuxing, and whose pictures are decoded on demand."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with self._open() as container:
                self._index(container)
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
                if start <= index < stop:
                    yield Frame(index, float(self.times[index]), self._upright(picture, converter))
                if index >= stop - 1:
                    return
        except av.FFmpegError as error:
            raise InputError(f"{self.path} can no longer be read: {error.strerror}.") from error

    def _open(self) -> InputContainer:
        # A playlist may name other sources; only local files may be opened. An absolute path is never a URL.
        return av.open(str(self.path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="replace")

    def _index(self, container: InputContainer) -> None:
        if not container.streams.video:
            raise InputError(f"{self.path} has no video stream.")
        stream = container.streams.video[0]
        if stream.codec_context is None:
            raise InputError(f"{self.path} uses a video codec that cannot be decoded.")
        if container.format.name == "tty":  # FFmpeg would play any text file as a terminal's screen
            raise InputError(f"{self.path} is text, not a video.")
        check_image_size(self.path, stream.width, stream.height)
        shown, keys, packets = [], [], 0
        with suppress(av.InvalidDataError, av.EOFError):  # a cut-off file keeps the frames before the cut
            for packet in container.demux(stream):
                packets += packet.size > 0
                if packet.size and packet.is_keyframe and packet.pts is not None:
                    keys.append(packet.pts)
                if packet.size and not packet.is_discard:
                    shown.append(packet.pts)
                    check_frame_count(self.path, len(shown))
        reordered = container.format.name in _COUNTED_FORMATS and stream.codec_context.has_b_frames
        self._counted = reordered or None in shown or stream.time_base is None
        stamps = np.unique([stamp for stamp in shown if stamp is not None])
        if self._counted:
            self.times: Floats = np.arange(len(shown)) / float(stream.guessed_rate or 30)
        else:
            self.times = (stamps - stamps[:1]) * float(stream.time_base or 0)
        if "mov" in container.format.name and stream.frames > packets and len(self.times) > 1:
            # The header lists frames that a cut has taken. They keep their numbers, and cannot be decoded.
            check_frame_count(self.path, stream.frames)
            beyond = np.arange(1, stream.frames - packets + 1) * np.median(np.diff(self.times))
            self.times = np.append(self.times, self.times[-1] + beyond)
        self._index_of = {int(stamp): index for index, stamp in enumerate(stamps)}
        self._stamps, self._keys = stamps, np.sort(keys)

    def _numbered(self, start: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Decoded pictures with their indices, from `start` or earlier."""
        # Some containers land after the keyframe that was asked for; then an earlier one is tried, or the beginning.
        earlier_keys = (
            [] if self._counted or start == 0 else self._keys[self._keys <= self._stamps[: start + 1][-1]][::-1][:3]
        )
        for key in [*earlier_keys, None]:
            with self._open() as container:
                if key is not None:
                    container.seek(int(key), stream=container.streams.video[0])
                begun = key is None
                for count, picture in enumerate(_decode(container)):
                    index = count if self._counted else self._index_of.get(picture.pts or 0)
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
