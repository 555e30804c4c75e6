"""The list of changes of state, and what the tracker saw at the chosen one."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from rgbtrack.geometry.region import Region
from rgbtrack.project.events import Change, change_at
from rgbtrack.project.track import STATES
from rgbtrack.render.overlay import Shape, Style, draw_pose, draw_region, parse_colour, thumbnail
from rgbtrack.render.picture import square_around
from rgbtrack_app.theme import MASK_COLOUR, STATE_COLOURS, swatch, to_qimage
from rgbtrack_app.views.widgets import Refresher, row, text_label
from rgbtrack_app.work.pictures import FrameCache, Pictures
from rgbtrack_app.workspace import Workspace

_SIDE, _APART = 100, 3
"""A thumbnail's pixels, and the frames between two."""


class Events(QWidget):
    """Of the chosen object."""

    def __init__(self, workspace: Workspace, pictures: Pictures) -> None:
        super().__init__()
        self._workspace, self._pictures = workspace, pictures
        self._listed: list[tuple[int, int, int]] = []
        self.list = QListWidget(uniformItemSizes=True)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.cause = text_label()
        self.thumbnails = [QLabel(alignment=Qt.AlignmentFlag.AlignCenter) for _ in range(3)]
        self._captions = [QLabel(alignment=Qt.AlignmentFlag.AlignCenter) for _ in range(3)]
        self.attempts = QTreeWidget(rootIsDecorated=False)
        self.attempts.setHeaderLabels(["Rival pose", "Share of paths"])
        self.attempts.setColumnWidth(0, 190)
        self.attempts.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = QVBoxLayout(self)
        layout.addWidget(self.list, 3)
        layout.addWidget(self.cause)
        layout.addLayout(row(*self.thumbnails))
        layout.addLayout(row(*self._captions))
        layout.addWidget(self.attempts, 2)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        Refresher(self, self._refresh, 400, workspace.changed, workspace.tracked)
        Refresher(self, self._follow, 100, workspace.moved)

    def _refresh(self) -> None:
        track, entries = self._workspace.track, []
        if track is not None:
            codes = track.codes()
            entries = [(frame, int(codes[frame - 1]), int(codes[frame])) for frame in track.changes().tolist()]
        if entries == self._listed and entries:
            return
        if entries[: len(self._listed)] != self._listed or not entries:
            self._listed = []
            self.list.clear()
            self.attempts.clear()
            for label in (*self.thumbnails, *self._captions):
                label.clear()
            self.cause.setText(
                "Choose an event to see its cause." if entries else "Each loss and recovery is listed here."
            )
        icons = [swatch(STATE_COLOURS[state]) for state in STATES]
        for frame, before, after in entries[len(self._listed) :]:
            self.list.addItem(QListWidgetItem(icons[after], f"{frame}   {STATES[before]} → {STATES[after]}"))
        self._listed = entries

    def _choose(self, item: QListWidgetItem) -> None:
        self._workspace.go_to(self._listed[self.list.row(item)][0])
        self._follow()

    def _follow(self) -> None:
        workspace, frames = self._workspace, [entry[0] for entry in self._listed]
        if not (workspace.project and workspace.thing and workspace.frame in frames):
            return
        self.list.setCurrentRow(frames.index(workspace.frame))
        change = change_at(workspace.project, workspace.thing.id, workspace.frame)
        self.cause.setText(
            f"Frame {change.frame}: confidence {change.confidence:.2f}, decided by {change.event.check}. "
            "Pink is the witness's mask; the line is the mesh."
        )
        self.attempts.clear()
        self.attempts.addTopLevelItems(
            [QTreeWidgetItem([a.source, f"{a.confidence:.2f}"]) for a in change.event.attempts]
        )
        self._show_frames(change)

    def _show_frames(self, change: Change) -> None:
        workspace, track = self._workspace, self._workspace.track
        assert track is not None
        model, near = workspace.model(track.thing), track.nearest_pose(change.frame)
        if model is None or near is None:
            return
        camera, colour = workspace.document.required_camera(), parse_colour(track.thing.colour)
        frames = np.clip(change.frame + np.array([-_APART, 0, _APART]), 0, len(track) - 1).tolist()
        observed = change.frame if change.event.observed_frame is None else change.event.observed_frame
        marked = 1 + int(np.sign(observed - change.frame))  # the witness looked at the nearest key frame
        frames[marked] = observed
        poses = [track.pose(frames[0]), change.pose, track.pose(frames[2])]
        for caption, word, frame in zip(self._captions, ("before", "during", "after"), frames, strict=True):
            caption.setText(f"{word}, {frame}")

        def draw(cache: FrameCache) -> list[QImage]:
            images = []
            for place, (frame, pose) in enumerate(zip(frames, poses, strict=True)):
                shapes: list[Shape] = []
                if place == marked and change.event.packed_observed:
                    shapes.append(draw_region(Region.unpack(change.event.packed_observed), MASK_COLOUR))
                if pose is not None:
                    shapes += draw_pose(model, camera, pose, colour, Style(axes=False))
                images.append(
                    to_qimage(thumbnail(cache.get(frame).image, shapes, square_around(model, camera, near), 2 * _SIDE))
                )
            return images

        def show(images: list[QImage]) -> None:
            for label, image in zip(self.thumbnails, images, strict=True):
                image.setDevicePixelRatio(2)
                label.setPixmap(QPixmap.fromImage(image))

        self._pictures.request("events", draw, show)
