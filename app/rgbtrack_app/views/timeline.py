"""For each object a band of states and a lane of doubt and error bounds. It zooms, scrubs and selects."""

import math
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QWidget

from rgbtrack.arrays import Floats, Integers
from rgbtrack.engine.target import RIGHT
from rgbtrack.project.track import Track
from rgbtrack.tracking.results import DOUBTFUL, VOUCHED
from rgbtrack_app.theme import CHANGED_COLOUR, DOUBT_COLOUR
from rgbtrack_app.views.bands import Band, by_column, fill_flagged
from rgbtrack_app.work.comparing import Comparing
from rgbtrack_app.workspace import Workspace

_NAMES, _RULER, _BAND, _LANE, _GAP, _EDGE = 140, 18, 18, 18, 8, 10
"""Pixels."""
_FEWEST_FRAMES = 12


@dataclass(frozen=True, eq=False)
class _Line:
    """One object's part. The lane's values are roots, so that a small one still shows."""

    band: Band
    events: Integers
    doubt: Floats
    """Of the probability that the pose is wrong."""
    bounds: Floats
    """Of the furthest that the error bounds let a point lie off, as a share of what makes a pose wrong."""

    @staticmethod
    def of(track: Track, diameter: float) -> "_Line":
        millimetres, degrees = track.errors().T
        bounds = (millimetres / 1000 / diameter + np.radians(degrees) / 2) / RIGHT
        doubt = (1 - track.confidences()) * track.where(*VOUCHED, *DOUBTFUL)
        return _Line(Band.of(track), track.changes(), np.sqrt(doubt.clip(0)), np.sqrt(bounds.clip(max=1)))


class Timeline(QWidget):
    """Dragging scrubs, and with Shift or the right button selects. The wheel zooms; with Shift it scrolls."""

    def __init__(self, workspace: Workspace, comparing: Comparing) -> None:
        super().__init__()
        self._workspace, self._comparing = workspace, comparing
        self.first, self.span = 0.0, 1.0
        """The frames in view."""
        self._selecting_from: int | None = None
        self._lines: dict[int, _Line] = {}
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
        objects, band = self._workspace.objects, int(event.position().y() - _RULER) // (_BAND + _LANE + _GAP)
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
        return _RULER + _GAP // 2 + line * (_BAND + _LANE + _GAP)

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
        if track.thing.id not in self._lines:
            model = self._workspace.model(track.thing)
            self._lines[track.thing.id] = _Line.of(track, model.diameter if model else math.nan)
        line, ink = self._lines[track.thing.id], self.palette().windowText().color()
        starts = (self.first + np.arange(self._width + 1) * self.span / self._width).astype(int)
        line.band.paint(painter, QRect(_NAMES, top, self._width, _BAND), starts)
        self._paint_lane(painter, line, starts, top + _BAND)
        if track is self._workspace.track and (changes := self._comparing.changes):
            fill_flagged(
                painter, QRect(_NAMES, top - 4, self._width, 4), changes.changed, starts, QColor(CHANGED_COLOUR)
            )
        for x in np.unique(
            np.rint(_NAMES + (line.events - self.first) / self.span * self._width).clip(-9, self.width())
        ):
            painter.fillRect(int(x), top - 4, 1, 8, ink)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor("black"))
        painter.setBrush(QColor("white"))
        for frame in track.thing.seeds:
            centre = QPointF(self.x_of(frame + 0.5), top + _BAND / 2)
            painter.drawPolygon(QPolygonF([centre + QPointF(*corner) for corner in ((0, -7), (6, 0), (0, 7), (-6, 0))]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _paint_lane(self, painter: QPainter, line: _Line, starts: Integers, top: int) -> None:
        xs, bottom = _NAMES + np.arange(self._width) + 0.5, top + _LANE - 1
        painter.fillRect(_NAMES, top, self._width, _LANE, self.palette().base())
        tips = bottom - (_LANE - 2) * by_column(line.doubt, starts)
        painter.setPen(QColor(DOUBT_COLOUR))
        painter.drawPath(
            pg.arrayToQPath(xs.repeat(2), np.column_stack([np.full_like(xs, bottom), tips]).ravel(), "pairs")
        )
        painter.setPen(self.palette().text().color())
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPath(pg.arrayToQPath(xs, bottom - (_LANE - 2) * by_column(line.bounds, starts), "finite"))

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
        self._lines.clear()
        self.setFixedHeight(self._top(max(len(self._workspace.objects), 1)))
        self.update()
