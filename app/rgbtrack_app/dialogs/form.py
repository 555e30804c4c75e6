"""What every dialog is made of."""

from collections.abc import Callable

from pydantic import ValidationError
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QVBoxLayout, QWidget

from rgbtrack.errors import RGBTrackError
from rgbtrack.settings import explain
from rgbtrack_app.views.widgets import text_label


class Form(QDialog):
    """Rows of fields. If `apply` refuses the values, the dialog stays open and says why."""

    def __init__(self, parent: QWidget, title: str, text: str, verb: str = "OK", cautious: bool = False) -> None:
        """In a `cautious` one, Enter cancels."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self.rows = QFormLayout()
        self.fault = text_label()
        self.fault.setStyleSheet("color: #d55e00")
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setText(verb)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(text_label(text))
        layout.addLayout(self.rows)
        layout.addWidget(self.fault)
        layout.addWidget(self.buttons)
        if cautious:
            self.buttons.button(QDialogButtonBox.StandardButton.Cancel).setDefault(True)
            self.buttons.button(QDialogButtonBox.StandardButton.Cancel).setFocus()
        self._apply: Callable[[], object] = lambda: None

    def choice(self, label: str, options: dict[str, object], current: object = None) -> QComboBox:
        """Add a row that offers values under their titles."""
        field = QComboBox(objectName=label)
        for title, value in options.items():
            field.addItem(title, value)
        field.setCurrentIndex(list(options.values()).index(current) if current in options.values() else 0)
        self.rows.addRow(label, field)
        return field

    def ask(self, apply: Callable[[], object]) -> None:
        """Show the dialog over its window, and return at once."""
        self._apply = apply
        self.open()

    def accept(self) -> None:
        """Apply the values."""
        try:
            self._apply()
        except (RGBTrackError, ValidationError) as error:
            self.fault.setText(explain(error) if isinstance(error, ValidationError) else str(error))
        else:
            super().accept()
