"""What the display offers."""

import os
import sys

from PySide6.QtGui import QGuiApplication, QOpenGLContext

from rgbtrack.segment.networks import prepare_for_opengl


def has_display() -> bool:
    """Whether Qt can start. Without a display it ends the process instead of raising."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def opengl_version() -> tuple[int, int] | None:
    """The version that a context gets, or None if there is none to be had."""
    prepare_for_opengl()
    context = QOpenGLContext()
    if QGuiApplication.platformName() in ("offscreen", "minimal") or not context.create():
        return None
    return context.format().majorVersion(), context.format().minorVersion()


def describe_opengl() -> str:
    """For `rgbtrack doctor`. Registered under `rgbtrack.windows`."""
    if not has_display():
        return "no display"
    _application = QGuiApplication.instance() or QGuiApplication([])
    return "{}.{}".format(*version) if (version := opengl_version()) else "none; only the 3D view needs it"
