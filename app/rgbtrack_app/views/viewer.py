"""The main view: the current frame with every object's overlay."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QVBoxLayout, QWidget

from rgbtrack.geometry.region import Window
from rgbtrack.render.overlay import Shape, Style, draw_pose, draw_region, parse_colour
from rgbtrack.render.picture import square_around
from rgbtrack.tracking.results import VOUCHED, State
from rgbtrack_app.theme import PREVIEW_COLOUR, STATE_COLOURS, to_qimage
from rgbtrack_app.views.canvas import Canvas, Ready, make_ready, paint_ready, rectangle_of
from rgbtrack_app.views.tools import Tool, Tools
from rgbtrack_app.work.marking import Marking
from rgbtrack_app.work.pictures import FrameCache, Pictures
from rgbtrack_app.work.posing import Posing
from rgbtrack_app.work.previewing import Previewing
from rgbtrack_app.work.tiles import look_of
from rgbtrack_app.workspace import Page, Workspace

_REFERENCE_COLOUR = (255, 255, 255)


class Viewer(QWidget):
    """A frame, its overlay and its badges always appear together, so they never belong to different frames."""

    changed = Signal()

    def __init__(
        self, workspace: Workspace, pictures: Pictures, marking: Marking, posing: Posing, previewing: Previewing
    ) -> None:
        super().__init__()
        self._workspace, self._pictures, self._posing, self._previewing = workspace, pictures, posing, previewing
        self.canvas = Canvas(self._paint)
        self.tools = Tools(self.canvas, workspace, marking, posing)
        self.overlay = Style()
        self.locked = self.bare = False
        self.shown_frame: int | None = None
        self._centred_on: object = None
        """The frame and the object. A locked view moves only when they change, so it is still under a correction."""
        self._shapes: list[Ready] = []
        self._badges: list[tuple[str, State]] = []
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.canvas)
        workspace.opened.connect(self._reset)
        marking.changed.connect(self.canvas.redraw)
        for signal in (
            workspace.changed,
            workspace.moved,
            workspace.tracked,
            workspace.paged,
            posing.changed,
            previewing.changed,
        ):
            signal.connect(self._request)

    def restyle(self, **changes: Any) -> None:
        """Change fields of the overlay's `Style`."""
        self.overlay = replace(self.overlay, **changes)
        self._request()
        self.changed.emit()

    def use(self, tool: Tool) -> None:
        """Choose what the mouse does."""
        self.tools.tool = tool
        self._workspace.show(Page.PICTURE)
        self.restyle()

    def lock(self, locked: bool) -> None:
        """Keep the view on the chosen object, or leave it where it is."""
        self.locked, self._centred_on = locked, None
        self.restyle()

    def fit(self) -> None:
        """Show the whole picture."""
        if self._workspace.project:
            clip = self._workspace.project.clip
            self.canvas.look_at(rectangle_of(Window(0, 0, clip.width, clip.height)))
        self.lock(False)

    def set_bare(self, bare: bool) -> None:
        """Hide everything but the picture, or show it again."""
        self.bare = bare
        self.canvas.redraw()
        self.changed.emit()

    def _reset(self) -> None:
        self._shapes, self._badges, self.shown_frame = [], [], None
        self.tools.tool = Tool.MARK
        self.fit()

    def _request(self) -> None:
        workspace = self._workspace
        if not workspace.project or workspace.page is not Page.PICTURE:
            self._shapes, self._badges, self.shown_frame = [], [], None
            return
        place = workspace.frame, workspace.thing and workspace.thing.id
        index, drawings, focus = workspace.frame, list(self._drawings()), self._focus()
        badges = [self._badge(id) for id in workspace.project.tracks]

        def draw(frames: FrameCache) -> list[Ready]:
            image = frames.get(index).image
            picture = rectangle_of(Window(0, 0, *image.shape[1::-1])), to_qimage(image)
            return [picture, *(make_ready(shape) for drawing in drawings for shape in drawing())]

        def show(shapes: list[Ready]) -> None:
            self._shapes, self._badges, self.shown_frame = shapes, badges, index
            if focus and self.locked and place != self._centred_on:
                self._centred_on = place
                self.canvas.look_at(focus)
            self.canvas.redraw()

        self._pictures.request("viewer", draw, show)

    def _drawings(self) -> Iterator[Callable[[], list[Shape]]]:
        workspace, camera, frame = self._workspace, self._workspace.document.camera, self._workspace.frame
        assert workspace.project
        for thing in workspace.objects:
            if not camera or not (model := workspace.model(thing)):
                continue
            track, chosen = workspace.project.tracks[thing.id], thing is workspace.thing
            pose = self._posing.pose if chosen and self.tools.tool is Tool.PINS else track.pose(frame)
            name, style = look_of(track, frame, self.overlay)
            if chosen and self._posing.live is not None:
                name, style = thing.colour, self.overlay
            if chosen and (previewed := self._previewing.pose_on(frame)) is not None:
                pose, name, style = (
                    previewed,
                    PREVIEW_COLOUR,
                    replace(self.overlay, outline=True, axes=True, axis_weight=3),
                )
            colour = parse_colour(name)
            if self.overlay.mask and (mask := workspace.project.result(thing.id, frame).visible_mask):
                yield partial(lambda *arguments: [draw_region(*arguments)], mask, colour)
            if chosen and frame in workspace.reference:
                yield partial(
                    draw_pose, model, camera, workspace.reference[frame], _REFERENCE_COLOUR, Style(axes=False)
                )
            if pose is not None:
                yield partial(draw_pose, model, camera, pose, colour, style)

    def _focus(self) -> QRectF | None:
        workspace, track = self._workspace, self._workspace.track
        if (
            not self.locked
            or track is None
            or self._posing.live is not None
            or (pose := track.pose(workspace.frame)) is None
        ):
            return None
        model = workspace.model(track.thing)
        return QRectF(*square_around(model, workspace.document.required_camera(), pose)) if model else None

    def _badge(self, id: int) -> tuple[str, State]:
        assert self._workspace.project
        track, frame = self._workspace.project.tracks[id], self._workspace.frame
        state, thing = track.state(frame), track.thing
        if thing is self._workspace.thing and self._previewing.pose_on(frame) is not None:
            return f"{thing.name[:40]}: preview", State.PENDING
        words = ["stale" if state is State.PENDING and track.stale[frame] else state.value]
        if track.is_provisional(frame):
            words.append("provisional")
        elif state in (*VOUCHED, State.RECOVERING):
            words.append("seed" if frame in thing.seeds else f"{track.confidence(frame):.0%}")
        if bounds := track.error(frame):
            words.append("within {:.1f} mm and {:.1f}°".format(*bounds))
        return f"{thing.name[:40]}: {', '.join(words + ['approved'] * (frame in thing.approved))}", state

    def _paint(self, painter: QPainter) -> None:
        paint_ready(painter, self._shapes[:1] if self.bare else self._shapes)
        if self.bare:
            return
        self.tools.paint(painter)
        painter.resetTransform()
        metrics = painter.fontMetrics()
        for line, (text, state) in enumerate(self._badges):
            place = QRectF(
                8, 8 + line * (metrics.height() + 10), metrics.horizontalAdvance(text) + 24, metrics.height() + 6
            )
            painter.fillRect(place, QColor(0, 0, 0, 190))
            painter.fillRect(QRectF(place.x(), place.y(), 8, place.height()), QColor(STATE_COLOURS[state]))
            painter.setPen(QColor("white"))
            painter.drawText(place.adjusted(15, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)
