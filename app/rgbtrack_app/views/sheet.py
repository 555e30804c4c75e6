"""The contact sheet: the whole clip as crops of the chosen object, from a sample down to every frame."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea

from rgbtrack_app.theme import BACKDROP
from rgbtrack_app.views.bands import Band
from rgbtrack_app.views.viewer import Viewer
from rgbtrack_app.views.widgets import Refresher
from rgbtrack_app.work.tiles import SheetTiles, Tile
from rgbtrack_app.workspace import Page, Workspace

_SIDES = (96, 144, 216)
"""The least pixels of a cell. Zooming in past every frame takes the larger ones."""
_STRIP, _GAP = 8, 3


class ContactSheet(QAbstractScrollArea):
    """A cell stands for `stride` frames. It shows one that is quick to decode, and its strip has the states of all."""

    changed = Signal()
    """The stride may have."""

    def __init__(self, workspace: Workspace, viewer: Viewer, tiles: SheetTiles) -> None:
        super().__init__()
        self._workspace, self._viewer, self._tiles = workspace, viewer, tiles
        self._zoom = 0
        """Halvings of the stride at which the whole clip fits, and then steps of `_SIDES`."""
        self._band: Band | None = None
        self._wanted: dict[int, Tile] = {}
        self._selecting_from: int | None = None
        self._wheel = 0
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        workspace.opened.connect(lambda: setattr(self, "_zoom", 0))
        workspace.moved.connect(self._follow)
        tiles.arrived.connect(self.viewport().update)
        signals = workspace.changed, workspace.tracked, viewer.changed
        Refresher(self.viewport(), self._refresh, 300, *signals)
        Refresher(self.viewport(), self._ask, 60, self.verticalScrollBar().valueChanged)

    @property
    def stride(self) -> int:
        """Frames to a cell."""
        return max(self._fitting_stride >> self._zoom, 1)

    @property
    def is_drawn(self) -> bool:
        """Whether every cell in view has its picture."""
        return bool(self._wanted) and all(self._tiles.picture(*entry) for entry in self._wanted.items())

    def zoom(self, steps: int, about: QPoint | None = None) -> None:
        """In or out, keeping the frame under a point, or else the playhead, where it is."""
        frame = self._frame_at(about) if about else self._workspace.frame
        top = self.cell_of(frame).top()
        self._zoom = min(max(self._zoom + steps, 0), self._halvings + len(_SIDES) - 1)
        self._lay_out()
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self.cell_of(frame).top() - min(max(top, 0), self.height() - self._pitch))
        self._ask()

    def cell_of(self, frame: int) -> QRect:
        """Where a frame's cell is in the viewport."""
        row, column = divmod(frame // self.stride, self._columns)
        left, top = column * (self._side + _GAP), row * self._pitch - self.verticalScrollBar().value()
        return QRect(left + _GAP, top + _GAP, self._side, self._side + _STRIP)

    def viewportEvent(self, event: QEvent) -> bool:
        """Lay the cells out for the room that there is."""
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self._refresh()
            self._follow()
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Only the cells in view."""
        workspace, selection = self._workspace, self._workspace.selection or range(0)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), BACKDROP)
            for frame in self._in_view() if self._band and workspace.project else ():
                cell, frames = self.cell_of(frame), self._frames_of(frame)
                square = QRect(cell.x(), cell.y(), self._side, self._side)
                tile = self._wanted.get(frame)
                if tile and (picture := self._tiles.picture(frame, tile)):
                    painter.drawImage(square, picture)
                else:
                    painter.fillRect(square, BACKDROP.lighter(170))
                self._paint_marks(painter, cell, frames, frame)
                is_selected = frames.start < selection.stop and selection.start < frames.stop
                if is_selected:
                    painter.fillRect(square, QColor(90, 170, 255, 50))
                if is_selected or workspace.frame in frames:
                    painter.setPen(QPen(QColor("white" if workspace.frame in frames else "#5aaaff"), 2))
                    painter.drawRect(cell)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Select a cell's frames or, with Shift, all from the last one."""
        extends = event.modifiers() & Qt.KeyboardModifier.ShiftModifier and self._selecting_from is not None
        if not extends:
            self._selecting_from = self._frame_at(event.position().toPoint())
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Select up to the pointer."""
        if self._selecting_from is not None:
            first, last = sorted((self._selecting_from, frame := self._frame_at(event.position().toPoint())))
            self._workspace.touched.emit()
            self._workspace.go_to(self._shown_for(frame))
            self._workspace.select(range(first, min(last + self.stride, self._count)))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Go there."""
        self._open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter goes there too."""
        self._open() if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) else super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scroll or, with Ctrl, zoom. A touchpad's small steps add up."""
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
        elif steps := int((turned := self._wheel + event.angleDelta().y()) / 120):
            self._wheel = 0
            self.zoom(steps, event.position().toPoint())
        else:
            self._wheel = turned

    @property
    def _count(self) -> int:
        return self._workspace.document.frame_count if self._workspace.project else 1

    @property
    def _fitting_stride(self) -> int:
        columns = self._columns_of(_SIDES[0])
        rows = self.viewport().height() // (self.viewport().width() // columns + _STRIP)
        return math.ceil(self._count / (columns * max(rows, 1)))

    @property
    def _halvings(self) -> int:
        return self._fitting_stride.bit_length() - 1

    @property
    def _side(self) -> int:
        return max((self.viewport().width() - _GAP) // self._columns - _GAP, 1)

    @property
    def _pitch(self) -> int:
        return self._side + _STRIP + _GAP

    @property
    def _columns(self) -> int:
        return self._columns_of(_SIDES[min(max(self._zoom - self._halvings, 0), len(_SIDES) - 1)])

    def _columns_of(self, least: int) -> int:
        return max((self.viewport().width() - _GAP) // (least + _GAP), 1)

    def _frames_of(self, frame: int) -> range:
        """Those that share a frame's cell."""
        return range(first := frame - frame % self.stride, min(first + self.stride, self._count))

    def _shown_for(self, frame: int) -> int:
        assert self._workspace.project
        return self._workspace.project.clip.quickest(self._frames_of(frame))

    def _in_view(self) -> list[int]:
        top, per_row = self.verticalScrollBar().value(), self._columns * self.stride
        stop = ((top + self.viewport().height()) // self._pitch + 1) * per_row
        return [*map(self._shown_for, range(top // self._pitch * per_row, min(stop, self._count), self.stride))]

    def _frame_at(self, point: QPoint) -> int:
        row = max(point.y() + self.verticalScrollBar().value(), 0) // self._pitch
        column = min(max(point.x(), 0) // (self._side + _GAP), self._columns - 1)
        return min(row * self._columns + column, (self._count - 1) // self.stride) * self.stride

    def _paint_marks(self, painter: QPainter, cell: QRect, frames: range, shown: int) -> None:
        assert self._band
        starts = frames.start + np.arange(self._side + 1) * len(frames) // self._side
        self._band.paint(painter, QRect(cell.x(), cell.bottom() + 1 - _STRIP, self._side, _STRIP), starts)
        label = painter.fontMetrics().boundingRect(text := str(shown)).adjusted(0, 0, 6, 0)
        label.moveTopLeft(cell.topLeft())
        painter.fillRect(label, QColor(0, 0, 0, 160))
        painter.setPen(QColor("white"))
        painter.drawText(label, Qt.AlignmentFlag.AlignCenter, text)

    def _open(self) -> None:
        self._workspace.select(None)
        self._workspace.show(Page.PICTURE)

    def _lay_out(self) -> None:
        rows, bar = math.ceil(self._count / (self.stride * self._columns)), self.verticalScrollBar()
        bar.setRange(0, max(rows * self._pitch + _GAP - self.viewport().height(), 0))
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(self._pitch // 3)
        self.changed.emit()

    def _refresh(self) -> None:
        track = self._workspace.track
        self._band = None if track is None else Band.of(track)
        self._lay_out()
        self._ask()

    def _ask(self) -> None:
        workspace, track, self._wanted = self._workspace, self._workspace.track, {}
        if (
            track is not None
            and (model := workspace.model(track.thing))
            and (camera := workspace.document.camera)
            and self.isVisible()
        ):
            side = round(self._side * self.devicePixelRatio())
            self._wanted = {n: Tile.of(track, n, model, camera, side, self._viewer.overlay) for n in self._in_view()}
        self._tiles.want(self._wanted)
        self.viewport().update()

    def _follow(self) -> None:
        if self.isVisible():
            cell, bar = self.cell_of(self._workspace.frame), self.verticalScrollBar()
            bar.setValue(bar.value() + min(cell.top() - _GAP, 0) + max(cell.bottom() - self.viewport().height(), 0))
            self.viewport().update()
