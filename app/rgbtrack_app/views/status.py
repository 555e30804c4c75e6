"""The bottom of the window: messages, and what the program is busy with."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QMainWindow, QProgressBar, QStatusBar, QToolButton

from rgbtrack_app.parts import Parts
from rgbtrack_app.views.widgets import row, text_label

_NOTE_MS = 12_000
_FOR_ACTIVITY = 460
"""Pixels."""


class Banner(QFrame):
    """Messages, laid over the status bar and so never on the picture. They go when the person moves on to another
    frame. Until then a failure stays."""

    def __init__(self, parts: Parts, over: QMainWindow) -> None:
        super().__init__(over)
        self._over, self._parts, self._frame = over, parts, 0
        self.text = text_label()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = QToolButton(text="✕", autoRaise=True, toolTip="Close")
        self.setLayout(layout := row(self.text, close))
        layout.setContentsMargins(8, 1, 2, 1)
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
        parts.workspace.moved.connect(self._leave_frame)

    def place(self) -> None:
        """A long message grows upwards, so that nothing moves under the pointer."""
        width = self._over.width() - _FOR_ACTIVITY
        height = max(self.heightForWidth(width), self._over.statusBar().height() - 2)
        self.setGeometry(4, self._over.height() - height - 1, width, height)

    def _leave_frame(self) -> None:
        parts = self._parts
        if parts.workspace.frame != self._frame and not (parts.tracking.is_followed or parts.navigation.playing):
            self.hide()
        self._frame = parts.workspace.frame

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
        self._bar.setFixedSize(110, 12)
        self.cancel = QToolButton(text="Cancel", autoRaise=True)
        self.cancel.clicked.connect(self._cancel)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 6)
        for widget in (self.text, self._bar, self.cancel):
            self.addPermanentWidget(widget)
        self._timer = QTimer(self, interval=200)
        owners = parts.workspace, parts.tracking, parts.clips
        for signal in (self._timer.timeout, *(owner.worker.busy_changed for owner in owners)):
            signal.connect(self._refresh)
        self._refresh()

    def _cancel(self) -> None:
        """Whatever is shown."""
        parts = self._parts
        if parts.workspace.worker.activity:
            parts.workspace.worker.cancel()
        else:
            (parts.tracking if parts.tracking.running else parts.clips).pause()

    def _refresh(self) -> None:
        worker, tracking = self._parts.workspace.worker, self._parts.tracking
        text, (done, total) = worker.activity and f"{worker.activity}…", worker.progress
        if not text and tracking.running:
            done, total = tracking.done, tracking.total
            text = f"Tracking {done} of {total}" + f", {tracking.rate:.0f} frames a second" * bool(tracking.rate)
            if tracking.activity:
                text, done, total = tracking.activity, 0, 0
        if not text and (steps := self._parts.clips.steps):
            text, total = f"Clips to track: {len(steps)}", len(self._parts.clips.entries)
            done = total - len(steps)
        self.text.setText(text or "")
        self._bar.setRange(0, total)
        self._bar.setValue(done)
        self._bar.setVisible(bool(text))
        self.cancel.setVisible(bool(text))
        self._timer.start() if text else self._timer.stop()
