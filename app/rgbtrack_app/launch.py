"""Starts the window. Registered under `rgbtrack.windows`."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from rgbtrack.errors import InputError
from rgbtrack_app.display import has_display
from rgbtrack_app.theme import apply_theme
from rgbtrack_app.window import MainWindow

_SWITCH_INTERVAL = 0.001
"""Seconds. Each call from Qt into Python waits this long for a busy worker to let go of the interpreter."""


def make_window() -> MainWindow:
    """A window in the application that exists, with its name, look and icon set."""
    sys.setswitchinterval(_SWITCH_INTERVAL)
    QApplication.setOrganizationName("rgbtrack")
    QApplication.setApplicationName("RGBTrack")
    QApplication.setDesktopFileName("rgbtrack")
    QApplication.setStyle("Fusion")
    QApplication.setWindowIcon(QIcon(str(Path(__file__).with_name("icon.png"))))
    apply_theme(QSettings().value("theme", "system"))  # type: ignore[arg-type]
    window = MainWindow()
    _collect_garbage_in(window)
    return window


def _collect_garbage_in(window: MainWindow) -> None:
    """Left alone, the collector runs in any thread, and would destroy Qt's objects outside their own."""
    gc.disable()
    timer = QTimer(window, interval=1000)
    timer.timeout.connect(lambda: gc.collect(1))
    timer.start()
    window.parts.workspace.opened.connect(gc.collect)
    window.destroyed.connect(lambda: gc.enable())


def launch(path: Path | None, demo: bool = False) -> int:
    """Run the window until it is closed, and return the exit status."""
    if path and not path.exists():
        raise InputError(f"{path} does not exist.")
    if not has_display():
        raise InputError("There is no display for the window. `rgbtrack track` and `rgbtrack demo -o` need none.")
    application = QApplication(sys.argv[:1])
    window = make_window()
    sys.excepthook = lambda _kind, error, _trace: window.parts.workspace.fail(error)
    for number in (signal.SIGINT, signal.SIGTERM):  # the project is always saved, so these may simply end the process
        signal.signal(number, signal.SIG_DFL)
    window.show()
    if demo:
        window.parts.projects.open_demo()
    elif path:
        window.parts.projects.open(path)
    return application.exec()
