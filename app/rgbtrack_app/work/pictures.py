"""Decodes frames and draws overlays off the window's thread."""

from collections import OrderedDict
from collections.abc import Callable, Generator
from dataclasses import dataclass
from threading import Lock
from typing import TypeVar

from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import Clip
from rgbtrack_app.worker import Worker
from rgbtrack_app.workspace import Workspace

Value = TypeVar("Value")

_CACHE_BYTES = 192 * 2**20
_READ_ON = 20
"""Frames that are quicker to decode through than to seek over."""
_STEP_BACK = 12
"""Frames that are decoded and kept on a step backwards, since more such steps usually follow."""


@dataclass
class _Reader:
    frames: Generator[Frame]
    position: int


class FrameCache:
    """Recent frames of one clip, and a decoder that stays where it stopped."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._frames: OrderedDict[int, Frame] = OrderedDict()
        self._lock = Lock()
        self._reader: _Reader | None = None
        self._last = 0

    def add(self, frame: Frame) -> None:
        """Keep a frame. Any thread may call this."""
        with self._lock:
            self._frames[frame.index] = frame
            self._frames.move_to_end(frame.index)
            while len(self._frames) > max(2, _CACHE_BYTES // frame.image.nbytes):
                self._frames.popitem(last=False)

    def get(self, index: int) -> Frame:
        """A frame, decoded if need be."""
        back, self._last = _STEP_BACK * (0 < self._last - index < _STEP_BACK), index
        if (frame := self._frames.get(index)) is not None:
            return frame
        if self._reader is None or not 0 <= index - self._reader.position < _READ_ON:
            self._reader = _Reader(self._clip.frames(start := max(index - back, 0), len(self._clip.times)), start)
        for frame in self._reader.frames:
            self.add(frame)
            self._reader.position = frame.index + 1
            if frame.index == index:
                return frame
            if frame.index > index:
                break
        self._reader = None
        raise InputError(f"{self._clip.path}: frame {index} cannot be decoded.")


class Pictures:
    """Serves each panel its newest request. One that is running is finished, so scrubbing always shows something."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.worker = Worker(workspace.fail)
        self._cache: FrameCache | None = None
        self._waiting: dict[str, Callable[[], None] | None] = {}
        workspace.opened.connect(self._reset)

    def keep(self, frame: Frame) -> None:
        """Take a frame that was decoded elsewhere."""
        if self._cache:
            self._cache.add(frame)

    def request(self, panel: str, draw: Callable[[FrameCache], Value], show: Callable[[Value], None]) -> None:
        """Call `draw` in the worker, and `show` with its result in the window's thread."""
        if (cache := self._cache) is None:
            return

        def finish(then: Callable[[], None]) -> None:
            if following := self._waiting.pop(panel):
                following()
            then()

        def start() -> None:
            self._waiting[panel] = None
            self.worker.submit(
                panel,
                lambda _: draw(cache),
                lambda value: finish(lambda: show(value)),
                lambda error: finish(lambda: self._workspace.fail(error)),
            )

        if panel in self._waiting:
            self._waiting[panel] = start
        else:
            start()

    def _reset(self) -> None:
        self.worker.cancel()
        self._waiting.clear()
        self._cache = FrameCache(self._workspace.project.clip) if self._workspace.project else None
