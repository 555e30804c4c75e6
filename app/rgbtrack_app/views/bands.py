"""A track's frames as a strip of colours, for the timeline and the contact sheet."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QBrush, QColor, QPainter

from rgbtrack.arrays import Floats, Integers, Mask
from rgbtrack.project.review import jumps
from rgbtrack.project.spans import Spans
from rgbtrack.project.track import Track
from rgbtrack.tracking.results import State
from rgbtrack_app.theme import APPROVED_COLOUR, JUMP_COLOUR, STATE_COLOURS

_PAINT_ORDER = (State.TRACKING, State.PLACED, State.ABSENT, State.PENDING, State.RECOVERING, State.LOST)
"""The worst state is painted last, so that one bad frame shows however far the view is zoomed out."""


def by_column(values: Floats | Mask, starts: Integers) -> Floats | Mask:
    """The largest value in each column of pixels. `starts` has each column's first frame, and one more for the end."""
    first = int(starts[0])
    part = values[first : max(int(starts[-1]), int(starts[-2]) + 1)]
    return np.fmax.reduceat(part, (starts[:-1] - first).clip(max=len(part) - 1))


def fill_flagged(painter: QPainter, place: QRect, flags: Mask, starts: Integers, brush: QBrush | QColor) -> None:
    """The columns that hold a flagged frame."""
    if (flagged := by_column(flags, starts)).any():
        for columns in Spans.from_flags(flagged).ranges():
            painter.fillRect(place.x() + columns.start, place.y(), len(columns), place.height(), brush)


@dataclass(frozen=True, eq=False)
class Band:
    """Flags for each frame."""

    states: dict[State, Mask]
    stale: Mask
    approved: Mask
    jumps: Integers

    @staticmethod
    def of(track: Track) -> "Band":
        """As the track is now."""
        states = {state: track.where(state) for state in _PAINT_ORDER}
        return Band(states, track.stale & states[State.PENDING], track.thing.approved.flags(len(track)), jumps(track))

    def paint(self, painter: QPainter, place: QRect, starts: Integers) -> None:
        """See `by_column`."""
        for state, flags in self.states.items():
            fill_flagged(painter, place, flags, starts, QColor(STATE_COLOURS[state]))
        fill_flagged(painter, place, self.stale, starts, QBrush(QColor("#505050"), Qt.BrushStyle.BDiagPattern))
        fill_flagged(
            painter, place.adjusted(0, place.height() - 5, 0, 0), self.approved, starts, QColor(APPROVED_COLOUR)
        )
        shown = self.jumps[(self.jumps >= starts[0]) & (self.jumps < max(starts[-1], starts[0] + 1))]
        for column in np.unique(np.searchsorted(starts, shown)).tolist():
            painter.fillRect(
                place.x() + min(column, place.width() - 3), place.y(), 3, place.height(), QColor(JUMP_COLOUR)
            )
