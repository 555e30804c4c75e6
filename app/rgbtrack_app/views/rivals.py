"""A stretch's rivals, large and side by side, at the playhead."""

import math
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from rgbtrack.arrays import Pose
from rgbtrack.geometry.transforms import unit
from rgbtrack.project.rivals import Rival
from rgbtrack.render.model import Model
from rgbtrack.render.overlay import Style
from rgbtrack_app.theme import BACKDROP, PREVIEW_COLOUR
from rgbtrack_app.views.viewer import Viewer
from rgbtrack_app.work.pictures import FrameCache, Pictures
from rgbtrack_app.work.rivalry import Rivalry
from rgbtrack_app.work.tiles import Tile, solid
from rgbtrack_app.workspace import Workspace

_GAP, _CAPTION, _INSET = 4, 22, 0.32
"""Pixels, and the share of a tile's side that shows the solid mesh."""


class Rivals(QWidget):
    """An outline leaves the object in sight, so the solid mesh is set in a corner."""

    def __init__(self, workspace: Workspace, pictures: Pictures, viewer: Viewer, rivalry: Rivalry) -> None:
        super().__init__()
        self._workspace, self._pictures, self._viewer, self._rivalry = workspace, pictures, viewer, rivalry
        self.shown: list[tuple[Rival, QImage, QImage | None]] = []
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        for signal in (workspace.moved, rivalry.changed, viewer.changed):
            signal.connect(self._request)

    def place_of(self, index: int) -> QRect:
        """Of a rival's picture. Its caption is above it."""
        count = max(len(self._rivalry.rivals), 1)
        side, fewest = max(
            (min(self.width() // n - _GAP, self.height() // math.ceil(count / n) - _CAPTION - _GAP), -n)
            for n in range(1, count + 1)
        )
        columns = -fewest
        row, column = divmod(index, columns)
        left = (self.width() - columns * (side + _GAP)) // 2
        top = (self.height() - math.ceil(count / columns) * (side + _CAPTION + _GAP)) // 2
        return QRect(left + column * (side + _GAP), top + row * (side + _CAPTION + _GAP) + _CAPTION, side, side)

    def resizeEvent(self, event: QEvent) -> None:
        """Draw at the new size."""
        self._request()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Take the one under the pointer."""
        places = [self.place_of(n).contains(event.position().toPoint()) for n in range(len(self._rivalry.rivals))]
        if any(places):
            self._rivalry.take(places.index(True))

    def paintEvent(self, event: QPaintEvent) -> None:
        """The tiles and their captions."""
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKDROP)
            painter.setPen(QColor("white"))
            for index, (rival, picture, inset) in enumerate(self.shown):
                place = self.place_of(index)
                painter.drawImage(place, picture)
                if inset:
                    side = round(_INSET * place.width())
                    painter.drawImage(QRect(place.right() + 1 - side, place.bottom() + 1 - side, side, side), inset)
                text = f"{index + 1}:  {rival.source}, fits {rival.fit:.0%}"
                painter.drawText(place.adjusted(2, -_CAPTION, 0, -place.height()), Qt.AlignmentFlag.AlignVCenter, text)

    def _request(self) -> None:
        workspace, rivals, frame = self._workspace, self._rivalry.rivals, self._workspace.frame
        if not (rivals and workspace.thing and (model := workspace.model(workspace.thing))):
            self.shown = []
            return
        poses = [rival.poses.get(frame) for rival in rivals]
        side = max(round(self.place_of(0).width() * self.devicePixelRatio()), 16)
        style = Style(outline=False, axes=False) if self._viewer.bare else Style()
        camera, filled = workspace.document.required_camera(), replace(solid(model, 1), outline=False, axes=False)
        tiles = [Tile(model, camera, side, PREVIEW_COLOUR, style, pose, _framing(model, poses, pose)) for pose in poses]
        insets = [replace(tile, side=round(_INSET * side), style=filled) for tile in tiles]

        def draw(cache: FrameCache) -> list[tuple[Rival, QImage, QImage | None]]:
            dimmed = (image := cache.get(frame).image) // 4
            return [
                (rival, tile.draw(image), None if inset.pose is None else inset.draw(dimmed))
                for rival, tile, inset in zip(rivals, tiles, insets, strict=True)
            ]

        def show(shown: list[tuple[Rival, QImage, QImage | None]]) -> None:
            self.shown = shown if self._rivalry.rivals is rivals else []
            self.update()

        self._pictures.request("rivals", draw, show)


def _framing(model: Model, poses: Sequence[Pose | None], own: Pose | None) -> Pose | None:
    """The first pose in the same place of the picture. Rivals that share a square differ only in their outlines."""
    known = [pose for pose in poses if pose is not None]
    if own is None:
        return next(iter(known), None)
    here, *centres = ((pose @ model.object_from_model)[:3, 3] for pose in (own, *known))
    apart = [math.dist(unit(here), unit(centre)) * here[2] for centre in centres]
    return next(pose for pose, across in zip(known, apart, strict=True) if across < model.diameter / 4)
