"""The help sheet."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

_MOUSE = {
    "Hide the overlay while held": "H",
    "Zoom the picture or the timeline": "Wheel",
    "Pan the picture": "Middle button, or Ctrl and drag",
    "Exclude a point, erase, or remove a pin": "Right button, or Shift and click",
    "Select frames on the timeline": "Shift and drag",
    "Zoom the contact sheet": "Ctrl and wheel",
    "Go to a frame of the contact sheet, or take a rival": "Double click",
}


def show_shortcuts(parent: QWidget, actions: Iterable[QAction]) -> None:
    """Every action that has a key, and what the mouse does."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keys and mouse")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(600, 600)
    sheet = QTreeWidget(rootIsDecorated=False)
    sheet.setHeaderLabels(["To", "Use"])
    sheet.setColumnWidth(0, 320)
    native = QKeySequence.SequenceFormat.NativeText
    keys = {action.text().rstrip("…"): action.shortcut().toString(native) for action in actions if action.shortcuts()}
    sheet.addTopLevelItems([QTreeWidgetItem(list(pair)) for pair in (_MOUSE | keys).items()])
    QVBoxLayout(dialog).addWidget(sheet)
    dialog.show()
