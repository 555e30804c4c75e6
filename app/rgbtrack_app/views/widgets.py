"""Small parts that several panels use."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, SignalInstance
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QLabel, QToolButton, QWidget


def text_label(text: str = "", wrap: bool = True) -> QLabel:
    """A label that never reads its text as markup, since names and paths come from users."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    return label


def button(action: QAction, with_text: bool = True) -> QToolButton:
    """A button that shows and triggers an action."""
    made = QToolButton()
    made.setDefaultAction(action)
    made.setAutoRaise(not with_text)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setToolButtonStyle(
        Qt.ToolButtonStyle.ToolButtonTextBesideIcon if with_text else Qt.ToolButtonStyle.ToolButtonIconOnly
    )
    return made


def row(*widgets: QWidget | None) -> QHBoxLayout:
    """Widgets side by side. None stretches."""
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget) if widget else layout.addStretch()
    return layout


class Refresher(QObject):
    """Refreshes a costly panel at most so often, and only while it shows unless `always`."""

    def __init__(
        self,
        panel: QWidget,
        refresh: Callable[[], None],
        interval_ms: int,
        *signals: SignalInstance,
        always: bool = False,
    ) -> None:
        super().__init__(panel)
        self._panel, self._refresh, self._due = panel, refresh, True
        self._always = always
        self._timer = QTimer(self, singleShot=True, interval=interval_ms)
        self._timer.timeout.connect(self._try)
        panel.installEventFilter(self)
        for signal in signals:
            signal.connect(self._ask)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Catch up when the panel comes to the front."""
        if event.type() == QEvent.Type.Paint and self._due and not self._timer.isActive():
            QTimer.singleShot(0, self, self._try)
        return False

    def _ask(self) -> None:
        self._due = True
        if not self._timer.isActive():
            self._try()

    def _try(self) -> None:
        if self._due and (self._always or not self._panel.visibleRegion().isEmpty()):
            self._due = False
            self._timer.start()
            self._refresh()
