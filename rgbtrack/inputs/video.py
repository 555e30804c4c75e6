"""Video files, read frame-exactly, with their real timestamps, and as a player shows them."""

import os
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.video.reformatter import VideoReformatter

from rgbtrack.arrays import Image
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import check_image_size
from rgbtrack.inputs.presentation import SAME_SHAPE, Presentation
from rgbtrack.inputs.video_index import VideoIndex

_THREADS = min(max((os.cpu_count() or 1) - 1, 1), 8)
"""FFmpeg would take every core, and the tracker needs one."""


class VideoFile:
    """A clip whose timestamps are indexed once, by demuxing, and whose pictures are decoded on demand."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with self.open() as container:
                self.index = self._read_index(container)
                self.times = self.index.times
            with self.open() as container:
                stream, first = container.streams.video[0], next(self._decode(container), None)
                pixel_aspect = float(stream.sample_aspect_ratio or 1)
        except av.FFmpegError as error:
            raise InputError(f"{path} cannot be read as a video: {error.strerror}.") from error
        if first is None or not len(self.times):
            raise InputError(f"{path} has no frame that can be decoded.")
        turns = round(first.rotation / 90)
        self.presentation = Presentation((first.width, first.height), turns, _is_mirrored(first), pixel_aspect)
        self.width, self.height = self.presentation.shown
        check_image_size(path, self.width, self.height)
        self.is_interlaced = first.interlaced_frame
        self.notes = (f"{path} is interlaced. The first field of each frame is used.",) * self.is_interlaced
        self._other_shapes: dict[int, str] = {}

    @property
    def fault(self) -> str | None:
        """See `Clip`."""
        if not (shapes := self._other_shapes.copy()):
            return None
        width, height = self.presentation.stored
        return (
            f"{self.path.name} changes its shape from {width}×{height} to {shapes[min(shapes)]} at frame "
            f"{min(shapes)}. One camera cannot describe both, so those frames are left out: cut the video there."
        )

    def quickest(self, frames: range) -> int:
        """See `Clip`."""
        return self.index.key_among(frames) or frames.start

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
                if start <= index < stop and self._is_sound(index, picture):
                    yield Frame(index, float(self.times[index]), self._shown(picture, converter))
                if index >= stop - 1:
                    return
        except av.FFmpegError as error:
            raise InputError(f"{self.path} can no longer be read: {error.strerror}.") from error

    def open(self) -> InputContainer:
        """A playlist may name other sources; only local files may be opened. An absolute path is never a URL."""
        return av.open(str(self.path.absolute()), options={"protocol_whitelist": "file"})

    def _read_index(self, container: InputContainer) -> VideoIndex:
        if not container.streams.video:
            raise InputError(f"{self.path} has no video stream.")
        stream = container.streams.video[0]
        if stream.codec_context is None:
            raise InputError(f"{self.path} uses a video codec that cannot be decoded.")
        if container.format.name == "tty":  # FFmpeg would play any text file as a terminal's screen
            raise InputError(f"{self.path} is text, not a video.")
        check_image_size(self.path, stream.codec_context.width, stream.codec_context.height)
        return VideoIndex(self.path, container)

    def _numbered(self, start: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Decoded pictures with their indices, from `start` or earlier."""
        # Some containers land after the keyframe that was asked for; then an earlier one is tried, or the beginning.
        for key in [*self.index.keys_before(start), None]:
            with self.open() as container:
                if key is not None:
                    by_bytes = self.index.is_joined and container.format.name in ("mpegts", "mpeg")
                    place, stream = key.position if by_bytes else key.stamp, container.streams.video[0]
                    container.seek(place, stream=stream, unsupported_byte_offset=by_bytes)
                begun = key is None
                for count, picture in enumerate(self._decode(container)):
                    index = count if self.index.counted else picture.pts
                    if index is None:
                        continue
                    if not begun and index > start:
                        break
                    begun = True
                    yield index, picture
                if begun:
                    return

    def _decode(self, container: InputContainer) -> Iterator[av.VideoFrame]:
        """Every picture that decodes, with its frame's number as its stamp. A damaged packet costs only itself."""
        stream = container.streams.video[0]
        stream.codec_context.thread_count = _THREADS
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in container.demux(stream):
                if not self.index.counted:
                    packet.pts = self.index.number_of(packet)
                with suppress(av.InvalidDataError):
                    yield from packet.decode()

    def _is_sound(self, index: int, picture: av.VideoFrame) -> bool:
        """Another size of the same shape, as streams switch to, is merely scaled."""
        width, height = self.presentation.stored
        if abs(picture.width / picture.height * height / width - 1) > SAME_SHAPE:
            self._other_shapes[index] = f"{picture.width}×{picture.height}"
            return False
        return not picture.is_corrupt if index in self.index.at_joins else index not in self.index.spoilt

    def _shown(self, picture: av.VideoFrame, converter: VideoReformatter) -> Image:
        width, height = self.presentation.stretched
        if not picture.interlaced_frame or picture.height % 2:
            pixels = converter.reformat(picture, width, height, "rgb24", threads=_THREADS).to_ndarray()
        else:  # the field is taken before the conversion, which would mix the two fields' colours
            graph = Graph()
            source = graph.add_buffer(None, picture.width, picture.height, picture.format, None, picture.time_base)
            graph.link_nodes(source, graph.add("separatefields"), graph.add("buffersink")).configure()
            graph.vpush(picture)
            first = graph.vpull()
            # The filter copies nothing, so where the field starts tells which it is. Containers often get that wrong.
            first_row = first.planes[0].buffer_ptr != picture.planes[0].buffer_ptr
            field = converter.reformat(first, width, height // 2, "rgb24").to_ndarray()
            rows_from_field = np.array([(1.0, 0, 0), (0, 2, first_row)])
            pixels = cv2.warpAffine(
                field, rows_from_field, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
            )
        return self.presentation.upright(pixels.astype(np.uint8, copy=False))


def _is_mirrored(picture: av.VideoFrame) -> bool:
    """`rotation` says where the display matrix takes the x axis. A mirror takes the y axis the other way."""
    if (matrix := picture.side_data.get("DISPLAYMATRIX")) is None:
        return False
    return bool(np.linalg.det(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]) < 0)
