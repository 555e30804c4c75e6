"""Light and dark, icons, and the colours of the states."""

from typing import Literal

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QImage, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from rgbtrack.arrays import Image
from rgbtrack.tracking.results import State

Theme = Literal["system", "light", "dark"]

STATE_COLOURS = {
    State.TRACKING: "#2b8ccc",
    State.PLACED: "#8fd0f5",
    State.RECOVERING: "#f0e442",
    State.LOST: "#d55e00",
    State.ABSENT: "#555555",
    State.PENDING: "#b4b4b4",
}
"""Two blues, yellow and vermilion after Okabe and Ito, which colour-blind people can tell apart."""

APPROVED_COLOUR, JUMP_COLOUR, CHANGED_COLOUR, DOUBT_COLOUR = "#7dffb0", "#e020c0", "#8e5bff", "#e69f00"
PREVIEW_COLOUR = "#ff30e0"
BACKDROP = QColor("#17181a")
MASK_COLOUR = (255, 60, 200)
AXIS_COLOURS = ("#e8554e", "#3fae49", "#4f86f7")

_Role = QPalette.ColorRole
_COLOURS = {
    _Role.Window: ("#f1f2f4", "#2b2d31"),
    _Role.Base: ("#ffffff", "#1e1f22"),
    _Role.Button: ("#f8f8f9", "#383a40"),
    _Role.Text: ("#1b1c1e", "#e6e7e9"),
    _Role.PlaceholderText: ("#73767c", "#9a9da3"),
    _Role.Highlight: ("#2272b4", "#2272b4"),
}


def apply_theme(theme: Theme) -> None:
    """Colour the whole application."""
    dark = theme == "dark" or (theme == "system" and QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark)
    colours = {role: QColor(pair[dark]) for role, pair in _COLOURS.items()}
    palette = QPalette(colours[_Role.Button], colours[_Role.Window])
    colours |= dict.fromkeys((_Role.WindowText, _Role.ButtonText), colours[_Role.Text])
    for role, colour in (colours | {_Role.HighlightedText: QColor("white")}).items():
        palette.setColor(role, colour)
    for role in (_Role.Text, _Role.WindowText, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, colours[_Role.PlaceholderText])
    QApplication.setPalette(palette)


def icon(name: str) -> QIcon:
    """A Material Design icon in the colour of text."""
    return qtawesome.icon(f"mdi6.{name}", color=QApplication.palette().color(_Role.WindowText))


def swatch(colour: str) -> QIcon:
    """A square of one colour."""
    pixmap = QPixmap(12, 12)
    pixmap.fill(QColor(colour))
    return QIcon(pixmap)


def to_qimage(pixels: Image) -> QImage:
    """A copy of an RGB or RGBA array."""
    height, width, channels = pixels.shape
    kind = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888
    fast = QImage.Format.Format_RGB32 if channels == 3 else QImage.Format.Format_ARGB32_Premultiplied
    return QImage(pixels.tobytes(), width, height, width * channels, kind).convertToFormat(fast)
