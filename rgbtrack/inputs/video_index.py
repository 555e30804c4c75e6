"""Which frames a video has, when they are shown, and which are damaged, from its packets alone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from rgbtrack.arrays import Floats
from rgbtrack.inputs.clip import check_frame_count

_COUNTED_FORMATS = {"avi", "h264", "hevc"}
"""These store no presentation times, so once frames are reordered only counting tells which is which."""
_LEAST_CUT = 0.25
"""Seconds."""


class VideoIndex:
    """Of the first video stream. Making it demuxes the whole container."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        stream = container.streams.video[0]
        shown, keys, spoilt, packets, end = [], [], set(), 0, 0
        for packet, damaged in _packets(container):
            packets += 1
            if damaged:
                spoilt.add(packet.pts)
            if packet.is_keyframe and packet.pts is not None:
                keys.append(packet.pts)
            if not (packet.is_discard or (damaged and packet.pts is None)):  # damage can take a packet's stamp
                shown.append(packet.pts)
                end = max(end, (packet.pts or 0) + (packet.duration or 0))
                check_frame_count(path, len(shown))
        reordered = container.format.name in _COUNTED_FORMATS and stream.codec_context.has_b_frames
        self.counted = reordered or None in shown or stream.time_base is None
        """Whether frames are told by their place in the decoder's output, and not by their stamps."""
        self._stamps, self._keys = np.unique([stamp for stamp in shown if stamp is not None]), np.sort(keys)
        self.numbers: dict[int | None, int] = {int(stamp): index for index, stamp in enumerate(self._stamps)}
        """The frame of each stamp."""
        self.spoilt = set() if self.counted else {self.numbers.get(stamp) for stamp in spoilt}
        """Frames that build on a damaged one. They would decode, but show the object where it no longer is."""
        if self.counted:
            self.times: Floats = np.arange(len(shown)) / float(stream.guessed_rate or 30)
        else:
            self.times = (self._stamps - self._stamps[:1]) * float(stream.time_base or 0)
        if len(self.times) > 1:
            # The header tells of frames that a cut has taken. They keep their numbers, and cannot be decoded.
            period, lists_frames = np.median(np.diff(self.times)), "mov" in container.format.name
            taken = stream.frames - packets if lists_frames else int(_seconds_cut(stream, end) / period)
            check_frame_count(path, len(self.times) + taken)
            self.times = np.append(self.times, self.times[-1] + np.arange(1, taken + 1) * period)

    def keys_before(self, frame: int) -> list[int]:
        """The stamps of the last few keyframes from which a frame can be reached, the nearest first."""
        if self.counted or frame == 0:
            return []
        return self._keys[self._keys <= self._stamps[: frame + 1][-1]][::-1][:3].tolist()


def _packets(container: InputContainer) -> Iterator[tuple["av.Packet[av.VideoStream]", bool]]:
    """Each packet, and whether there was damage since the last keyframe."""
    damaged = flagged = False
    with suppress(av.InvalidDataError, av.EOFError):  # a cut-off file keeps the frames before the cut
        for packet in container.demux(container.streams.video[0]):
            if packet.size:
                # FFmpeg's parser hands the flag to the packet before the damaged one.
                damaged = packet.is_corrupt or flagged or (damaged and not packet.is_keyframe)
                flagged = packet.is_corrupt
                yield packet, damaged


def _seconds_cut(stream: av.VideoStream, end: int) -> float:
    """How far Matroska's stated duration reaches past the stamp `end`, if further than rounding explains."""
    if not (stated := re.fullmatch(r"(\d{1,4}):(\d\d):(\d\d\.\d+)", stream.metadata.get("DURATION", ""))):
        return 0.0
    seconds = 3600 * int(stated[1]) + 60 * int(stated[2]) + float(stated[3]) - end * float(stream.time_base or 0)
    return seconds if "matroska" in stream.container.format.name and seconds > _LEAST_CUT else 0.0
