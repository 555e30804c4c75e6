"""Which frames a video has, when they are shown, and which are damaged, from its packets alone."""

import re
from bisect import bisect, bisect_left
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from rgbtrack.arrays import Floats
from rgbtrack.inputs.clip import check_frame_count

_COUNTED_FORMATS = {"avi", "h264", "hevc"}
"""These store no presentation times, so once frames are reordered only counting tells which is which."""
_LEAST_CUT = 0.25
"""Seconds."""
_FLAGGED_AT_A_JOIN = 2
"""The packets before a join that a transport stream's broken count gets flagged as damaged."""


class Place(NamedTuple):
    """Of a packet. Places sort in the order in which frames are shown."""

    recording: int
    """Files that were joined end to end start their stamps again."""
    stamp: int
    position: int
    """In the file."""


class VideoIndex:
    """Of the first video stream. Making it demuxes the whole container."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        stream, places, keys = container.streams.video[0], list[Place](), list[Place]()
        spoilt, at_joins = set[Place](), set[Place]()
        packets = unstamped = recording = end = 0
        newest: int | None = None
        for packet, damaged in _packets(container):
            packets += 1
            check_frame_count(path, len(places) + unstamped + 1)
            if packet.pts is None:
                unstamped += not (damaged or packet.is_discard)  # damage can take a packet's stamp
                continue
            if packet.is_keyframe and not packet.is_discard and newest is not None and packet.pts < newest:
                recording, newest = recording + 1, None
                if spoilt.isdisjoint(places[-_FLAGGED_AT_A_JOIN - 1 : -_FLAGGED_AT_A_JOIN]):
                    at_joins.update(places[-_FLAGGED_AT_A_JOIN:])
            place = Place(recording, packet.pts, packet.pos or 0)
            if packet.is_keyframe:
                keys.append(place)
            if not packet.is_discard:
                places.append(place)
                spoilt.update([place] * damaged)
                newest = packet.pts if newest is None else max(newest, packet.pts)
                end = max(end, packet.pts + (packet.duration or 0))
        reordered = container.format.name in _COUNTED_FORMATS and stream.codec_context.has_b_frames
        self.counted = bool(reordered or unstamped or stream.time_base is None or len(set(places)) < len(places))
        """Whether frames are told by their place in the decoder's output, and not by their stamps."""
        self.places, self._keys = sorted(set(places)), sorted(keys)
        self.is_joined = recording > 0
        self._repeats = len({place.stamp for place in self.places}) < len(self.places)
        self._numbers = {self._name(place.stamp, place.position): index for index, place in enumerate(self.places)}
        self.spoilt = {n for n, place in enumerate(self.places) if place in spoilt and not self.counted}
        """Frames that build on a damaged one. They would decode, but show the object where it no longer is."""
        self.at_joins = {n for n in self.spoilt if self.places[n] in at_joins}
        """Those of them that are sound unless the decoder finds otherwise."""
        rate = float(stream.guessed_rate or 30)
        self.times: Floats = (
            np.arange(len(places) + unstamped) / rate
            if self.counted or not places
            else _times(self.places, float(stream.time_base or 0), 1 / rate)
        )
        if len(self.times) > 1:
            # The header tells of frames that a cut has taken. They keep their numbers, and cannot be decoded.
            period, lists_frames = np.median(np.diff(self.times)), "mov" in container.format.name
            taken = _frames_cut(stream, packets) if lists_frames else int(_seconds_cut(stream, end) / period)
            check_frame_count(path, len(self.times) + taken)
            self.times = np.append(self.times, self.times[-1] + np.arange(1, taken + 1) * period)

    def number_of(self, packet: "av.Packet[av.VideoStream]") -> int | None:
        """The frame that a packet holds, if it is shown."""
        return self._numbers.get(self._name(packet.pts, packet.pos or 0))

    def keys_before(self, frame: int) -> list[Place]:
        """The last few keyframes from which a frame can be reached, the nearest first."""
        if self.counted or frame == 0:
            return []
        return self._keys[: bisect(self._keys, self.places[min(frame, len(self.places) - 1)])][:-4:-1]

    def key_among(self, frames: range) -> int | None:
        """The first keyframe of some frames."""
        following = [] if self.counted else self._keys[bisect_left(self._keys, self.places[frames.start]) :][:1]
        return next((frame for key in following if (frame := bisect_left(self.places, key)) in frames), None)

    def _name(self, stamp: int | None, position: int) -> object:
        return (stamp, position) if self._repeats else stamp


def _times(places: list[Place], tick: float, usual_period: float) -> Floats:
    """Rising: a recording follows the last by one period, and frames with one stamp share the time to the next."""
    recordings, stamps, _ = np.array(places).T
    steps, joins = np.diff(stamps), np.diff(recordings) > 0
    known = steps[~joins & (steps > 0)]
    period = float(np.median(known)) if len(known) else usual_period / tick
    ticks = np.append(0, np.cumsum(np.where(joins, period, steps)))
    distinct, first = np.unique(np.append(ticks, ticks[-1] + period), return_index=True)
    return np.interp(np.arange(len(ticks)), first, distinct) * tick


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


def _frames_cut(stream: av.VideoStream, packets: int) -> int:
    """The samples of an MP4 file that its edit list shows, beyond the `packets` that are there."""
    return sum(not entry.is_discard for entry in [entry for entry in stream.index_entries if entry.size][packets:])


def _seconds_cut(stream: av.VideoStream, end: int) -> float:
    """How far Matroska's stated duration reaches past the stamp `end`, if further than rounding explains."""
    if not (stated := re.fullmatch(r"(\d{1,4}):(\d\d):(\d\d\.\d+)", stream.metadata.get("DURATION", ""))):
        return 0.0
    seconds = 3600 * int(stated[1]) + 60 * int(stated[2]) + float(stated[3]) - end * float(stream.time_base or 0)
    return seconds if "matroska" in stream.container.format.name and seconds > _LEAST_CUT else 0.0
