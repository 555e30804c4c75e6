"""The strip under the picture: buttons that step and play, the frame's number, a legend, and the timeline."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFont
from PySide6.QtWidgets import QLabel, QSizePolicy, QSpinBox, QVBoxLayout, QWidget

from rgbtrack_app.theme import CHANGED_COLOUR, DOUBT_COLOUR, JUMP_COLOUR, STATE_COLOURS
from rgbtrack_app.views.timeline import Timeline
from rgbtrack_app.views.widgets import button, row, text_label
from rgbtrack_app.work.comparing import Comparing
from rgbtrack_app.workspace import Workspace


class Transport(QWidget):
    """Holds the `Timeline`."""

    def __init__(self, workspace: Workspace, comparing: Comparing, buttons: list[QAction]) -> None:
        super().__init__()
        self._workspace = workspace
        self.timeline = Timeline(workspace, comparing)
        self._frame = QSpinBox(keyboardTracking=False)
        self._frame.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._frame.setAccessibleName("Frame")
        self._frame.valueChanged.connect(workspace.go_to)
        self._frame.editingFinished.connect(self._frame.clearFocus)
        self._time = text_label(wrap=False)
        marks = [(colour, "■", state.value) for state, colour in STATE_COLOURS.items()]
        marks += [("", "▨", "stale"), ("", "◇", "seed"), ("#3fd680", "▂", "approved"), (JUMP_COLOUR, "▍", "jump")]
        marks += [(CHANGED_COLOUR, "▔", "changed"), (DOUBT_COLOUR, "▟", "doubt"), ("", "~", "bounds")]
        legend = QLabel("&nbsp; ".join(f'<span style="color:{c}">{mark}</span>&nbsp;{word}' for c, mark, word in marks))
        legend.setFont(QFont(self.font().family(), 8))
        legend.setMinimumWidth(1)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 2, 6, 2)
        layout.setSpacing(2)
        layout.addLayout(
            row(*(button(action, with_text=False) for action in buttons), self._frame, self._time, None, legend)
        )
        layout.addWidget(self.timeline)
        workspace.moved.connect(self._refresh)

    def _refresh(self) -> None:
        workspace = self._workspace
        if not workspace.project:
            return
        self._frame.blockSignals(True)
        self._frame.setMaximum(last := workspace.document.frame_count - 1)
        self._frame.setValue(workspace.frame)
        self._frame.blockSignals(False)
        chosen = f"   selected {frames[0]}–{frames[-1]}" if (frames := workspace.selection) else ""
        self._time.setText(f" of {last}   {workspace.project.clip.times[workspace.frame]:.2f} s{chosen}")
