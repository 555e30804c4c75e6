"""Draws squares of the picture around the object, and keeps the contact sheet's."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import cv2
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from rgbtrack.arrays import Image, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.inputs.clip import Clip, in_threads, sample
from rgbtrack.project.track import Track
from rgbtrack.render.model import Model
from rgbtrack.render.overlay import Fill, Style, draw_pose, parse_colour, thumbnail
from rgbtrack.render.picture import square_around
from rgbtrack.tracking.results import State
from rgbtrack_app.theme import STATE_COLOURS, to_qimage
from rgbtrack_app.worker import Job, Worker
from rgbtrack_app.workspace import Workspace

_KEPT_BYTES = 96 * 2**20
_ROOM = 1.15
"""Diameters."""
_LEAST_DRAWN = 150
"""Pixels a side. A smaller tile is shrunk from this, or its lines would hide the object."""


@dataclass(frozen=True)
class Tile:
    """What to draw. Without a pose it is the whole picture, where one can look for the object."""

    model: Model
    camera: Camera
    side: int
    colour: str
    style: Style
    pose: Pose | None = field(compare=False)
    around: Pose | None = field(default=None, compare=False)
    """The pose whose square it is, if not its own."""

    @staticmethod
    def of(track: Track, frame: int, model: Model, camera: Camera, side: int, style: Style) -> "Tile":
        """A tracked frame, in the colours of the main view."""
        return Tile(model, camera, side, *look_of(track, frame, style), track.pose(frame))

    def is_same(self, other: "Tile") -> bool:
        """Whether the two give the same picture."""
        poses = [
            None if pose is None else pose.tobytes() for pose in (self.pose, other.pose, self.around, other.around)
        ]
        return self == other and poses[::2] == poses[1::2]

    def draw(self, image: Image) -> QImage:
        """In any thread."""
        (height, width), side = image.shape[:2], max(image.shape[:2])
        square: tuple[float, float, float, float] = ((width - side) / 2, (height - side) / 2, side, side)
        if (around := self.pose if self.around is None else self.around) is not None:
            square = square_around(self.model, self.camera, around, _ROOM)
        colour = parse_colour(self.colour)
        shapes = [] if self.pose is None else draw_pose(self.model, self.camera, self.pose, colour, self.style)
        drawn = thumbnail(image, shapes, square, max(self.side, _LEAST_DRAWN))
        return to_qimage(cv2.resize(drawn, (self.side, self.side), interpolation=cv2.INTER_AREA))


def look_of(track: Track, frame: int, style: Style) -> tuple[str, Style]:
    """Only a `tracking` pose is drawn in its object's colour; the others are in their state's, and never filled."""
    if (state := track.state(frame)) is State.TRACKING:
        return track.thing.colour, style
    return STATE_COLOURS[state], replace(style, fill=Fill.NONE, outline=True)


def solid(model: Model, opacity: float) -> Style:
    """The style that shows best which way the mesh is turned."""
    return Style(fill=Fill.TEXTURED if model.is_patterned else Fill.SHADED, opacity=opacity)


class SheetTiles(QObject):
    """They have a thread of their own, so that a page of them never holds up the main view."""

    arrived = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.worker = workspace, Worker(workspace.fail)
        self._drawn: OrderedDict[int, tuple[Tile, QImage]] = OrderedDict()
        workspace.opened.connect(self._forget)

    def picture(self, frame: int, tile: Tile) -> QImage | None:
        """If it is ready. One of an earlier pose is not: it could be approved by mistake."""
        drawn = self._drawn.get(frame)
        return drawn[1] if drawn and drawn[0].is_same(tile) else None

    def want(self, tiles: Mapping[int, Tile]) -> None:
        """Draw these, in place of any that are still waited for."""
        self.worker.cancel()
        missing = {frame: tile for frame, tile in tiles.items() if self.picture(frame, tile) is None}
        if missing and self._workspace.project:
            self.worker.submit("Drawing", partial(self._draw, self._workspace.project.clip, missing), lambda _: None)

    def _draw(self, clip: Clip, tiles: dict[int, Tile], job: Job) -> None:
        def draw(indices: list[int]) -> None:
            for frame in sample(clip, indices):
                job.report(0, 0)
                job.post(
                    partial(self._keep, clip, frame.index, tiles[frame.index], tiles[frame.index].draw(frame.image))
                )

        frames = sorted(tiles)
        for _ in in_threads(draw, (part for part in (frames[: len(frames) // 2], frames[len(frames) // 2 :]))):
            pass

    def _keep(self, clip: Clip, frame: int, tile: Tile, picture: QImage) -> None:
        if self._workspace.project and self._workspace.project.clip is clip:
            self._drawn[frame] = tile, picture
            self._drawn.move_to_end(frame)
            while len(self._drawn) * picture.sizeInBytes() > _KEPT_BYTES:
                self._drawn.popitem(last=False)
            self.arrived.emit()

    def _forget(self) -> None:
        self.worker.cancel()
        self._drawn.clear()
