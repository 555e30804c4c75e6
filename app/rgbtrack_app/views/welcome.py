"""What an empty window shows."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QLabel, QListWidget, QVBoxLayout, QWidget

from rgbtrack_app.views.widgets import button, row
from rgbtrack_app.work.projects import Projects, unnamed_folder


def describe_project(path: Path) -> str:
    """A project's line in a list of recent ones."""
    return f"{path.stem}  ({'not named yet' if path.parent == unnamed_folder() else path.parent})"


class Welcome(QWidget):
    """The first step, and the recent projects."""

    def __init__(self, projects: Projects, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._projects = projects
        self._paths: list[Path] = []
        self.recent = QListWidget()
        self.recent.setFixedSize(560, 170)
        for chosen in (self.recent.itemClicked, self.recent.itemActivated):
            chosen.connect(lambda item: projects.open(self._paths[self.recent.row(item)]))
        self._heading = QLabel("Or go on where you left off:")
        layout = QVBoxLayout(self)
        layout.setSpacing(14)
        layout.addStretch(2)
        steps = "Then open its CAD model and camera, click the object, and press Track.<br>"
        steps += "You can also drop files here, or a folder of videos."
        layout.addWidget(
            QLabel(f"<h1>Open a video to begin</h1><p>{steps}</p>", alignment=Qt.AlignmentFlag.AlignCenter)
        )
        layout.addLayout(
            row(None, *(button(actions[name]) for name in ("open_video", "open_folder", "open_project", "demo")), None)
        )
        layout.addSpacing(10)
        for widget in (self._heading, self.recent):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignCenter)
        layout.addStretch(3)

    def showEvent(self, event: QShowEvent) -> None:
        """List what there is now."""
        self._paths = self._projects.recent()
        self.recent.clear()
        self.recent.addItems([describe_project(path) for path in self._paths])
        self._heading.setVisible(bool(self._paths))
        self.recent.setVisible(bool(self._paths))
