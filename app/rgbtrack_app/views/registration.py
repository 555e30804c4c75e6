"""The last registration: its runner-up poses to pick from, and the steps of its depth search."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from rgbtrack_app.views.widgets import text_label
from rgbtrack_app.work.marking import Marking, Registered
from rgbtrack_app.work.pictures import FrameCache, Pictures
from rgbtrack_app.work.previewing import Previewing
from rgbtrack_app.work.tiles import Tile, solid
from rgbtrack_app.workspace import Page, Workspace

_SIDE = 92


class RegistrationPanel(QWidget):
    """It empties when its seed is gone or has been changed by other means."""

    def __init__(self, workspace: Workspace, pictures: Pictures, marking: Marking, previewing: Previewing) -> None:
        super().__init__()
        self._workspace, self._pictures, self._marking, self._previewing = workspace, pictures, marking, previewing
        self._shown: Registered | None = None
        self._text = text_label()
        self.poses = QListWidget(viewMode=QListWidget.ViewMode.IconMode, iconSize=QSize(_SIDE, _SIDE), spacing=3)
        self.poses.setMovement(QListWidget.Movement.Static)
        self.poses.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.poses.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.steps = QTreeWidget(rootIsDecorated=False)
        self.steps.setHeaderLabels(["Depth search, m", "Tried", "Area ratio"])
        self.steps.setToolTip("The search reaches past your interval, to notice an object that lies outside it.")
        self.steps.setColumnWidth(0, 130)
        self.steps.setColumnWidth(1, 60)
        self.steps.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = QVBoxLayout(self)
        layout.addWidget(self._text)
        layout.addWidget(self.poses, 3)
        layout.addWidget(self.steps, 2)
        for chosen in (self.poses.itemClicked, self.poses.itemActivated):
            chosen.connect(self._preview)
        marking.changed.connect(self._refresh)
        workspace.changed.connect(self._refresh)
        previewing.changed.connect(self._refresh)
        self._refresh()

    def _preview(self, item: QListWidgetItem) -> None:
        if last := self._shown:
            rank = self.poses.row(item)
            self._workspace.show(Page.PICTURE)
            self._previewing.show_pose(f"Pose {rank + 1}", last.frame, last.proposal.candidates[rank].pose)

    def _refresh(self) -> None:
        last, thing = self._marking.registered, self._workspace.thing
        seed = thing.seeds.get(last.frame) if last and thing and thing.id == last.object_id else None
        candidates = last.proposal.candidates if last and seed else ()
        rank = next((rank for rank, c in enumerate(candidates) if seed and (c.pose == seed.pose).all()), None)
        model = thing and self._workspace.model(thing)
        if rank is None or not (last and seed and thing and model):
            self._shown = None
            self.poses.clear()
            self.steps.clear()
            self._text.setText("After registration, the poses that fit the mask best are shown here.")
            return
        doubt = f"In doubt: {seed.doubt}. Click a pose to see it" if seed.doubt else "Click another pose to see it"
        self._text.setText(f"Frame {last.frame}. {doubt}.")
        if last is not self._shown:
            self._shown = last
            self.poses.clear()
            self.steps.clear()
            for candidate in candidates:
                self.poses.addItem(item := QListWidgetItem(f"{candidate.confidence:.0%}"))
                item.setSizeHint(QSize(_SIDE + 4, _SIDE + 24))
            for step in last.proposal.steps:
                self.steps.addTopLevelItem(
                    QTreeWidgetItem([f"{step.low:.3g} to {step.high:.3g}", f"{step.z:.3g}", f"{step.area_ratio:.2f}"])
                )
            camera, style = self._workspace.document.required_camera(), solid(model, 0.8)
            tiles = [
                Tile(model, camera, 2 * _SIDE, thing.colour, style, c.pose, candidates[0].pose) for c in candidates
            ]

            def draw(cache: FrameCache) -> list[QImage]:
                return [tile.draw(cache.get(last.frame).image) for tile in tiles]

            def show(images: list[QImage]) -> None:
                for place, image in enumerate(images if self._shown is last else ()):
                    self.poses.item(place).setIcon(QIcon(QPixmap.fromImage(image)))

            self._pictures.request("registration", draw, show)
        previewed = self._previewing.pose_on(last.frame)
        self.poses.setCurrentRow(next((n for n, c in enumerate(candidates) if c.pose is previewed), rank))
