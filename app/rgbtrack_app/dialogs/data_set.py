"""What has gone into a data set."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QPixmap
from PySide6.QtWidgets import QDialogButtonBox, QLabel, QPlainTextEdit, QWidget

from rgbtrack.export.overview import SHEET
from rgbtrack_app.dialogs.form import Form

_SHEET_SIZE, _LINES = (800, 400), 9


def show_data_set(parent: QWidget, folder: Path, summary: str) -> None:
    """Its contact sheet, over its summary."""
    form = Form(parent, "The data set", f"Exported to {folder}.", "Open the folder", cautious=True)
    form.buttons.button(QDialogButtonBox.StandardButton.Cancel).setText("Close")
    smoothly = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    sheet = QLabel(pixmap=QPixmap(folder / SHEET).scaled(*_SHEET_SIZE, *smoothly))
    text = QPlainTextEdit(summary, readOnly=True)
    text.setMinimumWidth(_SHEET_SIZE[0] * 3 // 4)
    text.setFixedHeight(_LINES * text.fontMetrics().lineSpacing() + 10)
    form.rows.addRow(sheet)
    form.rows.addRow(text)
    form.ask(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(folder)))
