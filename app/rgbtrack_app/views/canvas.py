"""The picture with its overlay, zoomed and panned. It knows no project and no tool."""

from collections.abc import Callable, Sequence

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from rgbtrack.geometry.region import Window
from rgbtrack.render.overlay import Lines, Shape
from rgbtrack.segment.sam2 import Point
from rgbtrack_app.theme import BACKDROP, to_qimage

_WIDTH = 1.6

Ready = tuple[QRectF, QImage] | tuple[QPen, list[QLineF]]
"""A shape converted for Qt. That may be done in any thread."""


def rectangle_of(window: Window) -> QRectF:
    """A window's place, with pixel centres at integers."""
    return QRectF(window.left - 0.5, window.top - 0.5, window.width * window.step, window.height * window.step)


def screen_pen(colour: QColor | str, width: float = _WIDTH) -> QPen:
    """A pen whose width does not zoom."""
    pen = QPen(QColor(colour), width)
    pen.setCosmetic(True)
    return pen


def make_ready(shape: Shape) -> Ready:
    """Convert a shape."""
    if isinstance(shape, Lines):
        return screen_pen(QColor(*shape.colour), shape.weight * _WIDTH), [
            QLineF(*ends) for ends in shape.segments.reshape(-1, 4).tolist()
        ]
    return rectangle_of(shape.window), to_qimage(shape.pixels)


def paint_ready(painter: QPainter, shapes: Sequence[Ready]) -> None:
    """Paint converted shapes in the picture's coordinates."""
    for first, second in shapes:
        if isinstance(first, QPen) and isinstance(second, list):
            painter.setPen(first)
            painter.drawLines(second)
        elif isinstance(first, QRectF) and isinstance(second, QImage):
            painter.drawImage(first, second)


class _Painted(QGraphicsItem):
    def __init__(self, paint: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._paint = paint

    def boundingRect(self) -> QRectF:
        return QRectF(-1e5, -1e5, 2e5, 2e5)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self._paint(painter)


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    """The wheel zooms. The middle button, or Ctrl and the left one, pans; other presses are signalled."""

    pressed = Signal(object, bool)
    """A pixel, and whether it was the right button or Shift was held."""
    dragged = Signal(object)
    released = Signal(object)

    def __init__(self, paint: Callable[[QPainter], None]) -> None:
        super().__init__(background=BACKDROP)
        self.box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False)
        self.setCentralItem(self.box)
        self._item = _Painted(paint)
        self.box.addItem(self._item, ignoreBounds=True)
        self.setAcceptDrops(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.hover: Point | None = None
        self._pressing = False
        self._panning_from: QPointF | None = None

    @property
    def pixel_size(self) -> float:
        """Picture pixels in one pixel of the screen."""
        return self.box.viewRect().width() / max(self.width(), 1)

    def redraw(self) -> None:
        """Paint again."""
        self._item.update()

    def look_at(self, rectangle: QRectF) -> None:
        """Zoom to a part of the picture."""
        self.box.setRange(rectangle, padding=0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Begin to pan, or to use the tool."""
        self.setFocus()
        if event.button() == Qt.MouseButton.MiddleButton or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._panning_from = event.position()
        elif not self._pressing:
            self._pressing = True
            other = (
                event.button() == Qt.MouseButton.RightButton or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            )
            self.pressed.emit(self._pixel(event), bool(other))

    mouseDoubleClickEvent = mousePressEvent

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Pan or drag."""
        self.hover = self._pixel(event)
        if self._panning_from is not None:
            shift, self._panning_from = (self._panning_from - event.position()) * self.pixel_size, event.position()
            self.box.translateBy(x=shift.x(), y=shift.y())
        elif self._pressing:
            self.dragged.emit(self.hover)
        self.redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """End either."""
        pressing, self._pressing, self._panning_from = self._pressing, False, None
        if pressing:
            self.released.emit(self._pixel(event))

    def _pixel(self, event: QMouseEvent) -> Point:
        point = self.box.mapSceneToView(event.position())
        return point.x(), point.y()
