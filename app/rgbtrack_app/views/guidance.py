"""Tells the person what to do next, what went wrong, and what the program is busy with."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar, QToolButton, QWidget

from rgbtrack.tracking.results import VOUCHED, State
from rgbtrack_app.parts import Parts
from rgbtrack_app.views.tools import Tool
from rgbtrack_app.views.widgets import Refresher, button, row, text_label

_NOTE_MS = 12_000


class NextStep(QWidget):
    """One line above the picture, with buttons for it."""

    def __init__(self, parts: Parts, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._parts = parts
        self.text = text_label()
        names = (
            "open_mesh",
            "open_camera",
            "type_camera",
            "estimate_focal",
            "cycle",
            "register",
            "snap",
            "confirm",
            "still",
            "next_doubt",
            "export",
            "retrack",
        )
        self._buttons = {name: button(actions[name]) for name in names}
        self.setLayout(layout := row(self.text, *self._buttons.values()))
        layout.setStretch(0, 1)
        for made in self._buttons.values():
            made.hide()
        layout.setContentsMargins(8, 0, 8, 0)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 8)
        workspace = parts.workspace
        Refresher(
            self,
            self._refresh,
            100,
            workspace.changed,
            workspace.moved,
            parts.marking.changed,
            parts.viewer.changed,
            parts.tracking.changed,
        )

    def _refresh(self) -> None:
        text, names = self._advice() if self._parts.workspace.project else ("", ())
        self.text.setText(text)
        for name, made in self._buttons.items():
            made.setVisible(name in names)

    def _advice(self) -> tuple[str, tuple[str, ...]]:
        workspace, draft, tool = self._parts.workspace, self._parts.marking.draft, self._parts.viewer.tools.tool
        if (track := workspace.track) is None:
            return "Open the CAD model of the object to track.", ("open_mesh",)
        if not workspace.document.camera:
            return "Give the camera.", ("open_camera", "type_camera", "estimate_focal")
        if (
            tool is Tool.PINS
            and workspace.frame in track.thing.seeds
            and track.state(workspace.frame) is State.RECOVERING
        ):
            return "The picture does not bear this pose out yet. If it is right, confirm it.", ("snap", "confirm")
        if tool is Tool.PINS and track.thing.seeds:
            return tool.value, ("snap",)
        if draft and draft.mask:
            several = f"Mask {draft.shown + 1} of {len(draft.candidates)}. " * (len(draft.candidates) > 1)
            return f"{several}When the mask covers what shows of the object, register.", ("cycle", "register")[
                not several :
            ]
        if not track.thing.seeds or tool is not Tool.MARK:
            return (Tool.MARK if tool is Tool.PINS else tool).value, ()
        if self._parts.tracking.running:
            return "Tracking. You may scrub and correct meanwhile.", ()
        if track.has_unchecked():
            return "These poses are from an earlier release, and have not been checked by this one.", ("retrack",)
        if track.is_provisional(workspace.frame):
            return "This pose has not been checked yet. Press Track (T).", ()
        if track.is_contradicted(workspace.frame):
            return "The footage contradicts the camera, so even a pose that fits is in doubt.", ("open_camera",)
        if track.state(workspace.frame) is State.RECOVERING:
            return "This pose is not confirmed. Confirm it if it is right; if not, click the object.", ("confirm",)
        if track.open_frames().any():
            if track.pose(workspace.frame) is None:
                return "Some frames are still to do. Press Track (T).", ()
            return "If the outline fits the object, press Track (T).", ()
        if track.verdict.looks_still:
            offered = "next_doubt" if track.doubtful() else "export"
            return "The scene looks still. If nothing in it moves, saying so gives better poses.", ("still", offered)
        if track.doubtful():
            return "Check the doubtful frames. Click the object wherever it was missed.", ("next_doubt", "export")
        assert workspace.project
        for other in workspace.project.tracks.values():
            if not other.where(*VOUCHED, State.ABSENT).all():
                return f"This object is done. Choose {other.thing.name} in the list.", ("export",)
        return "Every frame is confirmed.", ("export",)


class Banner(QFrame):
    """Messages, laid over the bottom of the picture. A failure stays until it is closed or the next edit."""

    def __init__(self, parts: Parts, over: QWidget) -> None:
        super().__init__(over)
        self._over = over
        self.text = text_label()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = QToolButton(text="✕", autoRaise=True, toolTip="Close")
        self.setLayout(row(self.text, close))
        self._timer = QTimer(self, singleShot=True, interval=_NOTE_MS)
        self.hide()
        for signal in (
            close.clicked,
            self._timer.timeout,
            parts.workspace.opened,
            parts.workspace.touched,
            parts.marking.seeded,
        ):
            signal.connect(self.hide)
        parts.workspace.told.connect(self._show)

    def place(self) -> None:
        """Fit the width of the picture."""
        width = self._over.width() - 24
        height = max(self.heightForWidth(width), self.minimumSizeHint().height())
        self.setGeometry(12, self._over.height() - height - 12, width, height)

    def _show(self, message: str, failure: bool) -> None:
        self.text.setText(message)
        colour = "#8f3400" if failure else "#1d4f7a"
        self.setStyleSheet(
            f"Banner {{ background: {colour}; border-radius: 5px }} QLabel, QToolButton {{ color: white }}"
        )
        self._timer.stop() if failure else self._timer.start()
        self.show()
        self.place()
        self.raise_()


class Activity(QStatusBar):
    """Progress, the frame rate, and a button to cancel."""

    def __init__(self, parts: Parts) -> None:
        super().__init__()
        self._parts = parts
        self.text = text_label(wrap=False)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(180, 12)
        self.cancel = QToolButton(text="Cancel", autoRaise=True)
        self.cancel.clicked.connect(
            lambda: parts.workspace.worker.cancel() if parts.workspace.worker.activity else parts.tracking.pause()
        )
        self.setFixedHeight(self.cancel.sizeHint().height() + 4)
        for widget in (self.text, self._bar, self.cancel):
            self.addPermanentWidget(widget)
        self._timer = QTimer(self, interval=200)
        for signal in (self._timer.timeout, parts.workspace.worker.busy_changed, parts.tracking.worker.busy_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        worker, tracking = self._parts.workspace.worker, self._parts.tracking
        text, (done, total) = worker.activity and f"{worker.activity}…", worker.progress
        if not text and tracking.running:
            done, total = tracking.done, tracking.total
            text = f"Tracking {done} of {total}" + f", {tracking.rate:.0f} frames a second" * bool(tracking.rate)
            if tracking.activity:
                text, done, total = tracking.activity, 0, 0
        self.text.setText(text or "")
        self._bar.setRange(0, total)
        self._bar.setValue(done)
        self._bar.setVisible(bool(text))
        self.cancel.setVisible(bool(text))
        self._timer.start() if text else self._timer.stop()
