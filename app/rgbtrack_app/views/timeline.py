"""A band for each object, coloured by state, that zooms, scrubs and selects."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPaintEvent, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QWidget

from rgbtrack.arrays import Integers, Mask
from rgbtrack.project.spans import Spans
from rgbtrack.project.track import Track
from rgbtrack.tracking.results import State
from rgbtrack_app.theme import STATE_COLOURS
from rgbtrack_app.workspace import Workspace

_NAMES, _RULER, _BAND, _GAP, _EDGE = 140, 18, 22, 8, 10
"""Pixels."""
_FEWEST_FRAMES = 12
_PAINT_ORDER = (State.TRACKING, State.PLACED, State.ABSENT, State.PENDING, State.RECOVERING, State.LOST)
"""The worst state is painted last, so that one bad frame shows however far the view is zoomed out."""


@dataclass(frozen=True, eq=False)
class _Band:
    states: dict[State, Mask]
    stale: Mask
    approved: Mask
    events: Integers

    @staticmethod
    def of(track: Track) -> "_Band":
        states = {state: track.where(state) for state in _PAINT_ORDER}
        return _Band(
            states, track.stale & states[State.PENDING], track.thing.approved.flags(len(track)), track.changes()
        )


class Timeline(QWidget):
    """Dragging scrubs, and with Shift or the right button selects. The wheel zooms; with Shift it scrolls."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.first, self.span = 0.0, 1.0
        """The frames in view."""
        self._selecting_from: int | None = None
        self._bands: dict[int, _Band] = {}
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setToolTip("Drag to scrub. Shift-drag to select frames. The wheel zooms.")
        workspace.opened.connect(lambda: self._view(0, math.inf))
        workspace.changed.connect(self._outdate)
        workspace.tracked.connect(self._outdate)
        workspace.moved.connect(self._follow)
        self._outdate()

    def x_of(self, frame: float) -> float:
        """Where a frame begins."""
        return _NAMES + (frame - self.first) / self.span * self._width

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Choose the object of the band, and begin to scrub or select."""
        objects, band = self._workspace.objects, int(event.position().y() - _RULER) // (_BAND + _GAP)
        if 0 <= band < len(objects):
            self._workspace.choose(objects[band].id)
        selects = event.modifiers() & Qt.KeyboardModifier.ShiftModifier or event.button() == Qt.MouseButton.RightButton
        self._selecting_from = self._frame_at(event) if selects else None
        if event.position().x() >= _NAMES - _EDGE:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Scrub or select."""
        self._workspace.touched.emit()
        self._workspace.go_to(frame := self._frame_at(event))
        if (start := self._selecting_from) is not None:
            self._workspace.select(range(min(start, frame), max(start, frame) + 1))

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom about the pointer, or scroll."""
        delta, share = event.angleDelta(), (event.position().x() - _NAMES) / self._width
        if delta.x() or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._view(self.first - (delta.x() + delta.y()) / 1200 * self.span, self.span)
        else:
            span = max(self.span * 0.75 ** (delta.y() / 120), _FEWEST_FRAMES)
            self._view(self.first + share * (self.span - span), span)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The ruler, the bands, the selection and the playhead."""
        workspace = self._workspace
        if not workspace.project:
            return
        with QPainter(self) as painter:
            for line, thing in enumerate(workspace.objects):
                self._paint_name(painter, thing.name, thing.colour, thing is workspace.thing, self._top(line))
            painter.setClipRect(_NAMES - _EDGE // 2, 0, self._width + _EDGE, self.height())
            self._paint_ruler(painter)
            for line, track in enumerate(workspace.project.tracks.values()):
                self._paint_band(painter, track, self._top(line))
            ink = self.palette().windowText().color()
            if frames := workspace.selection:
                chosen = QRectF(
                    self.x_of(frames.start), 0, max(len(frames) / self.span * self._width, 1), self.height() - 1
                )
                painter.setPen(ink)
                painter.setBrush(QColor(ink.red(), ink.green(), ink.blue(), 50))
                painter.drawRect(chosen)
            painter.fillRect(QRectF(self.x_of(workspace.frame + 0.5) - 1, 0, 2, self.height()), ink)

    @property
    def _width(self) -> int:
        return max(self.width() - _NAMES - _EDGE, 1)

    def _top(self, line: int) -> int:
        return _RULER + _GAP // 2 + line * (_BAND + _GAP)

    def _paint_name(self, painter: QPainter, name: str, colour: str, chosen: bool, top: int) -> None:
        font = self.font()
        font.setBold(chosen)
        painter.setFont(font)
        painter.fillRect(4, top + _BAND // 2 - 5, 10, 10, QColor(colour))
        text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _NAMES - 28)
        painter.drawText(QRectF(20, top, _NAMES, _BAND), Qt.AlignmentFlag.AlignVCenter, text)
        painter.setFont(self.font())

    def _paint_ruler(self, painter: QPainter) -> None:
        wanted = max(self.span * 70 / self._width, 1)
        step = next(s for factor in (1, 2, 5, 10) if (s := factor * 10 ** int(math.log10(wanted))) >= wanted)
        painter.setPen(self.palette().placeholderText().color())
        for frame in range(int(self.first) // step * step, math.ceil(self.first + self.span), step):
            x = round(self.x_of(frame + 0.5))
            painter.drawLine(x, 4, x, _RULER)
            painter.drawText(x + 4, _RULER - 4, str(frame))

    def _paint_band(self, painter: QPainter, track: Track, top: int) -> None:
        if track.thing.id not in self._bands:
            self._bands[track.thing.id] = _Band.of(track)
        band, ink = self._bands[track.thing.id], self.palette().windowText().color()
        starts = (self.first + np.arange(self._width + 1) * self.span / self._width).astype(int).clip(0, len(track) - 1)

        def fill(flags: Mask, brush: QBrush | QColor, y: int = 0, height: int = _BAND) -> None:
            for columns in Spans.from_flags(np.logical_or.reduceat(flags, starts)[:-1]).ranges():
                painter.fillRect(_NAMES + columns.start, top + y, len(columns), height, brush)

        for state, flags in band.states.items():
            fill(flags, QColor(STATE_COLOURS[state]))
        fill(band.stale, QBrush(QColor("#505050"), Qt.BrushStyle.BDiagPattern))
        fill(band.approved, QColor("#7dffb0"), _BAND - 5, 5)
        for x in np.unique(
            np.rint(_NAMES + (band.events - self.first) / self.span * self._width).clip(-9, self.width())
        ):
            painter.fillRect(int(x), top - 4, 1, 8, ink)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor("black"))
        painter.setBrush(QColor("white"))
        for frame in track.thing.seeds:
            centre = QPointF(self.x_of(frame + 0.5), top + _BAND / 2)
            painter.drawPolygon(QPolygonF([centre + QPointF(*corner) for corner in ((0, -7), (6, 0), (0, 7), (-6, 0))]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _frame_at(self, event: QMouseEvent) -> int:
        frame = math.floor(self.first + (event.position().x() - _NAMES) / self._width * self.span)
        return min(max(frame, 0), self._count - 1)

    @property
    def _count(self) -> int:
        return self._workspace.document.frame_count if self._workspace.project else 1

    def _view(self, first: float, span: float) -> None:
        self.span = min(span, self._count)
        self.first = min(max(first, 0), self._count - self.span)
        self.update()

    def _follow(self) -> None:
        frame = self._workspace.frame
        self._view(min(max(self.first, frame + 1 - self.span), frame), self.span)

    def _outdate(self) -> None:
        self._bands.clear()
        self.setFixedHeight(self._top(max(len(self._workspace.objects), 1)))
        self.update()
