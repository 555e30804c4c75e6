"""The list of clips, worst first."""

from collections.abc import Mapping
from html import escape
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListWidget, QProgressBar, QVBoxLayout, QWidget

from rgbtrack.project.review import Reason
from rgbtrack.tracking.results import State
from rgbtrack_app.theme import STATE_COLOURS, swatch
from rgbtrack_app.views.widgets import Refresher, button, row, text_label
from rgbtrack_app.work.clips import Clips
from rgbtrack_app.work.collecting import Collecting


class ClipsPanel(QWidget):
    """Two lines for each: its name and share of `tracking`, then its progress or what needs a person."""

    def __init__(self, clips: Clips, collecting: Collecting, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._clips = clips
        self.paths: list[Path] = []
        self.text, self._bar = text_label(), QProgressBar(textVisible=False)
        self._bar.setFixedHeight(8)
        self.list = QListWidget(alternatingRowColors=True)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = QVBoxLayout(self)
        layout.addLayout(
            heading := row(self.text, *(button(actions[name], False) for name in ("track_clips", "add_clips")))
        )
        heading.setStretch(0, 1)
        layout.addWidget(self._bar)
        layout.addWidget(self.list, 1)
        for chosen in (self.list.itemClicked, self.list.itemActivated):
            chosen.connect(lambda item: collecting.open(self.paths[self.list.row(item)]))
        Refresher(self, self._refresh, 400, clips.changed)

    def _refresh(self) -> None:
        clips, icons = self._clips, {state: swatch(colour) for state, colour in STATE_COLOURS.items()}
        self.paths = clips.worst_first()
        rows = [self._describe(path) for path in self.paths]
        if self.list.count() != len(rows):
            self.list.clear()
            self.list.addItems([""] * len(rows))
        for line, (path, (state, share, need)) in enumerate(zip(self.paths, rows, strict=True)):
            item = self.list.item(line)
            item.setText(f"{share}{path.stem}\n{need}")
            item.setToolTip(f"<p>{escape(str(path))}</p><p>{escape(need)}</p>")
            item.setIcon(icons[state])
        self.list.setCurrentRow(self.paths.index(clips.current) if clips.current in self.paths else -1)
        left, needy = (
            len({*clips.steps, *clips.unfinished}),
            sum(row[0] in (State.LOST, State.RECOVERING) for row in rows),
        )
        self.text.setText(f"{len(rows)} clips. To look at: {needy}." + f" To track: {left}." * bool(left))
        self._bar.setRange(0, len(rows))
        self._bar.setValue(len(rows) - left)
        self._bar.setVisible(bool(clips.steps))

    def _describe(self, path: Path) -> tuple[State, str, str]:
        """The state whose colour it gets, its share, and its second line."""
        if step := self._clips.steps.get(path):
            return State.PENDING, "", step.activity + f" {step.done} of {step.total}" * (step.done < step.total)
        if not (outcome := self._clips.outcome(path)):
            return State.PENDING, "", "Not tracked yet"
        if outcome.failure:
            return State.LOST, "", f"Failed: {outcome.failure}"
        share, doubts = "" if outcome.held is None else f"{int(100 * outcome.held)}%  ", outcome.doubts
        if not doubts:
            return (
                (State.TRACKING, share, "Nothing needs a look") if share else (State.ABSENT, "", "No object is there")
            )
        state = {Reason.OPEN: State.PENDING, Reason.NOT_FOUND: State.LOST}.get(doubts[0].reason, State.RECOVERING)
        return state, share, doubts[0].reason.capitalize() + f", and {len(doubts) - 1} more" * (len(doubts) > 1)
