"""What the mouse does on the picture, and the marks that it leaves there."""

import math
from enum import Enum

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from rgbtrack.render.overlay import draw_region
from rgbtrack.segment.sam2 import Point
from rgbtrack_app.theme import MASK_COLOUR
from rgbtrack_app.views.canvas import Canvas, Ready, make_ready, paint_ready, screen_pen
from rgbtrack_app.work.marking import Marking
from rgbtrack_app.work.posing import Posing
from rgbtrack_app.workspace import Workspace

_CLICK, _PIN_REACH, _DOT = 5, 10, 5.5
"""Pixels of the screen."""


class Tool(Enum):
    """Each value says how the tool is used."""

    MARK = "Click the object or drag a box around it. Right-click what is not part of it."
    BRUSH = "Drag to add to the mask; with the right button, to erase. [ and ] change the size."
    ERASER = "Drag to erase from the mask. [ and ] change the size."
    PINS = "Drag a point of the mesh to where it belongs; more pins turn it. Right-click unpins."


class Tools:
    """Turns the canvas's mouse signals into marking and posing."""

    def __init__(self, canvas: Canvas, workspace: Workspace, marking: Marking, posing: Posing) -> None:
        self._canvas, self._workspace, self._marking, self._posing = canvas, workspace, marking, posing
        self.tool = Tool.MARK
        self._start: Point = (0, 0)
        self._last: Point | None = None
        self._other = False
        self._mask: tuple[object, list[Ready]] = (None, [])
        canvas.pressed.connect(self._press)
        canvas.dragged.connect(self._drag)
        canvas.released.connect(self._release)

    def paint(self, painter: QPainter) -> None:
        """The draft mask with its prompts, the box being drawn, the brush's rim and the pins."""
        draft = self._marking.draft
        if draft and (mask := draft.mask):
            if self._mask[0] is not mask:
                self._mask = mask, [make_ready(draw_region(mask, MASK_COLOUR))]
            paint_ready(painter, self._mask[1])
        painter.setPen(screen_pen("white"))
        if self.tool is Tool.MARK and self._last and self._is_drag(self._last):
            painter.drawRect(QRectF(QPointF(*self._start), QPointF(*self._last)))
        elif draft and (box := draft.prompt.box):
            painter.drawRect(QRectF(QPointF(*box[:2]), QPointF(*box[2:])))
        if self.tool in (Tool.BRUSH, Tool.ERASER) and self._canvas.hover and self._canvas.underMouse():
            painter.drawEllipse(QPointF(*self._canvas.hover), self._marking.brush_radius, self._marking.brush_radius)
        for pixel in draft.prompt.include if draft else ():
            self._dot(painter, pixel, "#2272b4", "+")
        for pixel in draft.prompt.exclude if draft else ():
            self._dot(painter, pixel, "#d55e00", "-")
        for x, y in self._posing.pins.tolist() if self.tool is Tool.PINS else ():
            self._dot(painter, (x, y), "#111111", "+")

    def _dot(self, painter: QPainter, pixel: Point, colour: str, sign: str) -> None:
        centre, radius = QPointF(*pixel), _DOT * self._canvas.pixel_size
        painter.setBrush(QColor(colour))
        painter.drawEllipse(centre, radius, radius)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for arm in [QPointF(radius / 2, 0), QPointF(0, radius / 2)][: 2 if sign == "+" else 1]:
            painter.drawLine(centre - arm, centre + arm)

    def _press(self, pixel: Point, other: bool) -> None:
        self._start = self._last = pixel
        self._other = other
        self._workspace.touched.emit()
        if self.tool is Tool.PINS:
            (self._posing.remove_pin if other else self._posing.grab)(pixel, _PIN_REACH * self._canvas.pixel_size)
        elif self.tool is not Tool.MARK:
            self._marking.stroke(pixel, pixel, other or self.tool is Tool.ERASER, begins=True)

    def _drag(self, pixel: Point) -> None:
        if self.tool is Tool.PINS:
            self._posing.drag(pixel)
        elif self.tool is not Tool.MARK and self._last:
            self._marking.stroke(self._last, pixel, self._other or self.tool is Tool.ERASER, begins=False)
        self._last = pixel

    def _release(self, pixel: Point) -> None:
        self._last = None
        assert self._workspace.project
        clip = self._workspace.project.clip
        if self.tool is Tool.PINS:
            self._posing.release()
        elif self.tool is Tool.MARK and self._is_drag(pixel):
            self._marking.box(self._start, pixel)
        elif self.tool is Tool.MARK and 0 <= pixel[0] < clip.width and 0 <= pixel[1] < clip.height:
            self._marking.click(pixel, include=not self._other)

    def _is_drag(self, pixel: Point) -> bool:
        return math.dist(pixel, self._start) > _CLICK * self._canvas.pixel_size
