"""The review list, with what the last run had to say."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from rgbtrack.project.review import Doubt, Reason
from rgbtrack.project.spans import Spans
from rgbtrack.project.summary import Summary
from rgbtrack.tracking.results import State
from rgbtrack_app.theme import JUMP_COLOUR, STATE_COLOURS, swatch
from rgbtrack_app.views.widgets import Refresher, button, row, text_label
from rgbtrack_app.work.reviewing import Reviewing
from rgbtrack_app.workspace import Workspace

_COLOURS = dict.fromkeys((Reason.LOST, Reason.UNSEEN, Reason.NOT_FOUND), STATE_COLOURS[State.LOST]) | {
    Reason.JUMP: JUMP_COLOUR
}


class ReviewPanel(QWidget):
    """Of all objects. The notes come after the entries, and `below` under both."""

    def __init__(
        self, workspace: Workspace, reviewing: Reviewing, actions: Mapping[str, QAction], below: QWidget
    ) -> None:
        super().__init__()
        self._workspace, self._reviewing = workspace, reviewing
        self._listed: tuple[list[Doubt], list[str]] = [], []
        self.text = text_label()
        self.list = QListWidget(wordWrap=True)  # with any spacing, Qt cuts off a line that only just fits
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(60)
        layout = QVBoxLayout(self)
        layout.addLayout(heading := row(self.text, *(button(actions[name], False) for name in ("rivals", "sheet"))))
        heading.setStretch(0, 1)
        layout.addWidget(self.list, 1)
        layout.addWidget(below)
        for chosen in (self.list.itemClicked, self.list.itemActivated):
            chosen.connect(self._visit)
        Refresher(self, self._refresh, 500, workspace.changed, workspace.tracked)
        Refresher(self, self._follow, 100, workspace.moved)

    def _visit(self, item: QListWidgetItem) -> None:
        if (line := self.list.row(item)) < len(self._listed[0]):
            self._reviewing.visit(self._listed[0][line])

    def _refresh(self) -> None:
        workspace, doubts = self._workspace, self._reviewing.doubts
        tracks = workspace.project.tracks if workspace.project else {}
        names = {id: f"{track.thing.name}: " * (len(tracks) > 1) for id, track in tracks.items()}
        notes = [f"{names[id]}{note}" for id, track in tracks.items() for note in Summary.of(track).notes]
        is_tracked = bool(tracks) and all(
            track.thing.seeds and not track.open_frames().any() for track in tracks.values()
        )
        self.text.setText(
            f"To look at, worst first: {len(doubts)}"
            if doubts
            else "Nothing needs a look."
            if is_tracked
            else "After tracking, what needs a look is listed here."
        )
        lines = [f"{names[d.object_id]}{Spans.of(d.frames)}, {d.reason}. Look at {d.frame}." for d in doubts] + notes
        if lines != self._listed[1]:
            self.list.clear()
            self.list.addItems(lines)
            icons = {reason: swatch(_COLOURS.get(reason, STATE_COLOURS[State.RECOVERING])) for reason in Reason}
            for line, doubt in enumerate(doubts):
                self.list.item(line).setIcon(icons[doubt.reason])
            for line in range(len(doubts), len(lines)):
                self.list.item(line).setFlags(Qt.ItemFlag.ItemIsEnabled)
        self._listed = doubts, lines
        self._follow()

    def _follow(self) -> None:
        here = self._reviewing.here
        self.list.setCurrentRow(self._listed[0].index(here) if here in self._listed[0] else -1)
