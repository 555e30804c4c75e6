"""What the last correction changed, and the current frame before and after it."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QImage, QPixmap
from PySide6.QtWidgets import QComboBox, QLabel, QVBoxLayout, QWidget

from rgbtrack.project.spans import Spans
from rgbtrack.render.overlay import Style
from rgbtrack_app.views.widgets import Refresher, button, row, text_label
from rgbtrack_app.work.comparing import Comparing
from rgbtrack_app.work.pictures import FrameCache, Pictures
from rgbtrack_app.work.tiles import Tile
from rgbtrack_app.workspace import Workspace

_SIDE, _LISTED = 140, 50


class ChangesPanel(QWidget):
    """It shows only while there is a correction to compare."""

    def __init__(
        self, workspace: Workspace, pictures: Pictures, comparing: Comparing, track_selection: QAction
    ) -> None:
        super().__init__()
        self._workspace, self._pictures, self._comparing = workspace, pictures, comparing
        self.text = text_label()
        self.stretches = QComboBox(toolTip="Go to a stretch that changed")
        self.stretches.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.stretches.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.thumbnails = [QLabel(alignment=Qt.AlignmentFlag.AlignCenter, minimumHeight=_SIDE) for _ in range(2)]
        self.captions = [QLabel(alignment=Qt.AlignmentFlag.AlignCenter) for _ in range(2)]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.text)
        layout.addLayout(choices := row(self.stretches, button(track_selection, False)))
        choices.setStretch(0, 1)
        layout.addLayout(row(*self.thumbnails))
        layout.addLayout(row(*self.captions))
        self.hide()
        self.stretches.activated.connect(lambda _: workspace.go_to(self.stretches.currentData()))
        comparing.changed.connect(self._refresh)
        Refresher(self, self._draw, 100, workspace.moved, comparing.changed)

    def _refresh(self) -> None:
        changes = self._comparing.changes
        self.setVisible(changes is not None)
        self.stretches.clear()
        if changes:
            self.text.setText(f"The last correction: {changes.describe(range(len(changes.moved)))}.")
            for frames in changes.stretches()[:_LISTED]:
                self.stretches.addItem(f"{Spans.of(frames)}: {changes.describe(frames)}", changes.most_changed(frames))

    def _draw(self) -> None:
        workspace, frame, changes = self._workspace, self._workspace.frame, self._comparing.changes
        before, after = self._comparing.before, workspace.track
        if not changes or before is None or after is None or not (model := workspace.model(after.thing)):
            return
        camera, around = workspace.document.required_camera(), after.pose(frame)
        tiles = [replace(Tile.of(t, frame, model, camera, 2 * _SIDE, Style()), around=around) for t in (before, after)]
        by = f"{changes.degrees[frame]:.0f}°, {changes.millimetres[frame]:.0f} mm"
        captions = (
            f"{frame} before: {before.state(frame)}",
            f"after: {by if changes.moved[frame] else after.state(frame)}",
        )

        def draw(cache: FrameCache) -> list[QImage]:
            return [tile.draw(cache.get(frame).image) for tile in tiles]

        def show(images: list[QImage]) -> None:
            for label, image, caption, text in zip(self.thumbnails, images, self.captions, captions, strict=True):
                image.setDevicePixelRatio(2)
                label.setPixmap(QPixmap.fromImage(image))
                caption.setText(text)

        self._pictures.request("changes", draw, show)
