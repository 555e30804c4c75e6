"""Moves the playhead, and marks ranges of frames."""

import time

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from rgbtrack.arrays import Integers
from rgbtrack.project import edits
from rgbtrack.project.spans import Spans
from rgbtrack.tracking.results import DOUBTFUL
from rgbtrack_app.workspace import Workspace

_LOOP_SPEED, _SHORTEST_LOOP = 0.5, 2.0
"""Of the clip's own speed, and seconds."""


class Navigation(QObject):
    """Plays at the clip's own speed, skipping frames if it must."""

    changed = Signal()
    freed = Signal()
    """Marks on frames have changed so that others may need tracking."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._timer = QTimer(self, interval=10, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        self._origin, self._shown = 0.0, -1
        self.loop: range | None = None
        """Frames that are played over and over, slowly enough to be judged."""
        workspace.opened.connect(self.stop)

    @property
    def playing(self) -> bool:
        """Whether the playhead is running."""
        return self._timer.isActive()

    def toggle_play(self) -> None:
        """Play or stop."""
        (self.stop if self.playing else self.play)()

    def play(self) -> None:
        """From the start if the playhead is at the end."""
        if self._workspace.frame == self._workspace.document.frame_count - 1 and not self.loop:
            self._workspace.go_to(0)
        self._shown = -1
        self._timer.start()
        self.changed.emit()

    def stop(self) -> None:
        """Stop playing."""
        self._timer.stop()
        self.changed.emit()

    def step(self, frames: int) -> None:
        """Move by some frames."""
        self.stop()
        self._workspace.go_to(self._workspace.frame + frames)

    def to_seed(self, direction: int) -> None:
        """Jump to the next or previous seed."""
        if thing := self._workspace.thing:
            self._jump(np.array(list(thing.seeds), int), direction, "seed")

    def to_event(self, direction: int) -> None:
        """Jump to the next or previous change of state."""
        if (track := self._workspace.track) is not None:
            self._jump(track.changes(), direction, "event")

    def to_doubt(self, direction: int) -> None:
        """Jump to the next or previous run of `recovering` or of `lost` frames."""
        if (track := self._workspace.track) is not None:
            here = "other stretch of doubt" if track.state(self._workspace.frame) in DOUBTFUL else "doubtful frame"
            self._jump(track.doubts(), direction, here)

    def select_from_here(self) -> None:
        """Start the selection at the playhead."""
        frame, old = self._workspace.frame, self._workspace.selection
        self._workspace.select(range(frame, old.stop if old and old.stop > frame else frame + 1))

    def select_to_here(self) -> None:
        """End the selection at the playhead."""
        frame, old = self._workspace.frame, self._workspace.selection
        self._workspace.select(range(old.start if old and old.start <= frame else 0, frame + 1))

    def select_all(self) -> None:
        """Select the whole clip."""
        self._workspace.select(range(self._workspace.document.frame_count))

    def approve(self, approved: bool) -> None:
        """Approve the `tracking` frames in hand, or withdraw the approval."""
        workspace, frames = self._workspace, self._workspace.frames_in_hand
        if (track := workspace.track) is None:
            return
        chosen = track.approvable_in(frames) if approved else Spans.of(frames)
        workspace.edit(edits.set_approved, track.thing.id, chosen, approved)
        if left := Spans.of(frames) - chosen - track.thing.absent:
            workspace.tell(f"Only frames in the state 'tracking' can be approved. Left out: {left}.")

    def mark_absent(self, absent: bool) -> None:
        """Say that the object is not in the frames in hand, or take that back."""
        workspace, before = self._workspace, self._workspace.thing
        if before and workspace.edit(edits.set_absent, before.id, workspace.frames_in_hand, absent):
            after = workspace.document.object(before.id)
            if after.seeds != before.seeds or before.absent - after.absent:
                self.freed.emit()

    def _jump(self, frames: Integers, direction: int, what: str) -> None:
        ahead = frames[(frames - self._workspace.frame) * direction > 0]
        if len(ahead):
            self.step(int(ahead[0 if direction > 0 else -1]) - self._workspace.frame)
        else:
            self._workspace.tell(f"There is no {what} {'after' if direction > 0 else 'before'} this frame.")

    def _advance(self) -> None:
        assert self._workspace.project
        times, frame = self._workspace.project.clip.times, self._workspace.frame
        frames = self.loop or range(len(times))
        # The last frame lasts as long as the others.
        span = (times[frames[-1]] - times[frames[0]]) * len(frames) / max(len(frames) - 1, 1)
        now = time.monotonic() * (min(_LOOP_SPEED, span / _SHORTEST_LOOP) if self.loop else 1)
        if frame not in frames or (
            self.loop and frame == self._shown and now - self._origin >= times[frames[0]] + span
        ):
            frame, self._shown = frames[0], -1
        if frame != self._shown:
            self._origin = now - times[frame]
        self._shown = min(max(int(np.searchsorted(times, now - self._origin, "right")) - 1, frame), frames[-1])
        self._workspace.go_to(self._shown)
        if self._shown == len(times) - 1 and not self.loop:
            self.stop()
