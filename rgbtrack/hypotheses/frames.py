"""Random access to a clip for work that goes to and fro around one place."""

from collections import OrderedDict
from collections.abc import Generator

from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import Clip

_BYTES = 192 * 2**20
_CHUNK = 48
"""Frames that are decoded at once on the way backwards, or skipped by decoding on the way forwards."""


class RecentFrames:
    """Keeps the frames that were last used, and one decoder open."""

    def __init__(self, clip: Clip) -> None:
        self._clip, self._room = clip, max(_BYTES // (clip.width * clip.height * 3), 8)
        self._kept: OrderedDict[int, Frame | None] = OrderedDict()
        self._decoder: Generator[Frame] | None = None
        self._next = 0

    def get(self, index: int, direction: int = 0) -> Frame | None:
        """A frame, or None if it cannot be decoded. `direction` is that of the frames that will be wanted next."""
        if index not in self._kept:
            if direction > 0 and not (self._decoder and 0 <= index - self._next < _CHUNK):
                self.close()
                self._decoder, self._next = self._clip.frames(index, len(self._clip.times)), index
            if self._decoder and 0 <= index - self._next < _CHUNK:
                while self._next <= index and (frame := next(self._decoder, None)):
                    self._keep(frame.index, frame)
                    self._next = frame.index + 1
            else:
                first = max(index - min(_CHUNK, self._room // 2), 0) if direction else index
                for frame in self._clip.frames(first, index + 1):
                    self._keep(frame.index, frame)
        self._keep(index, self._kept.get(index))
        return self._kept[index]

    def close(self) -> None:
        """Release the decoder."""
        if self._decoder:
            self._decoder.close()
        self._decoder = None

    def _keep(self, index: int, frame: Frame | None) -> None:
        self._kept[index] = frame
        self._kept.move_to_end(index)
        if len(self._kept) > self._room:
            self._kept.popitem(last=False)
