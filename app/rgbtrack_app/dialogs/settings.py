"""The tracker's settings, built from their own types and documentation."""

from typing import Literal, get_args, get_origin

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QScrollArea,
    QWidget,
)

from rgbtrack.plugins import Seam, installed_plugins
from rgbtrack.project import edits
from rgbtrack.settings import PRESETS, Settings
from rgbtrack_app.dialogs.form import Form
from rgbtrack_app.workspace import Workspace

_SEAMS: dict[str, Seam] = {"engine": "engines", "mask_tracker": "mask_trackers", "renderer": "renderers"}


def ask_settings(parent: QWidget, workspace: Workspace) -> None:
    """A field for each setting, and a button for each preset."""
    form = Form(
        parent,
        "Tracker settings",
        "A change makes every tracked frame stale that is not approved. Point at a field to read what it does.",
    )
    rows = QFormLayout(page := QWidget())
    fields = {key: _field(key) for key in Settings.model_fields}
    for key, field in fields.items():
        field.setObjectName(key)
        field.setToolTip(f"<p>{Settings.model_fields[key].description}</p>".replace("`", ""))
        rows.addRow(key.replace("_", " ").capitalize(), field)
    scroll = QScrollArea(widgetResizable=True)
    scroll.setWidget(page)
    scroll.setMinimumSize(500, 440)
    form.rows.addRow(scroll)

    def fill(settings: Settings) -> None:
        for key, field in fields.items():
            field.metaObject().userProperty().write(field, getattr(settings, key))

    def apply() -> None:
        values = {key: field.metaObject().userProperty().read(field) for key, field in fields.items()}
        workspace.edit(edits.set_settings, Settings.model_validate(values))

    for name, preset in PRESETS.items():
        made = form.buttons.addButton(f"{name.capitalize()} preset", QDialogButtonBox.ButtonRole.ResetRole)
        made.clicked.connect(lambda _=False, preset=preset: fill(preset))
    fill(workspace.document.settings)
    form.ask(apply)


def _field(key: str) -> QWidget:
    kind = Settings.model_fields[key].annotation
    if key in _SEAMS or get_origin(kind) is Literal:
        field = QComboBox()
        field.addItems(installed_plugins(_SEAMS[key]) if key in _SEAMS else get_args(kind))
        return field
    if kind in (int, float):
        return QDoubleSpinBox(decimals=0 if kind is int else 3, maximum=1000, singleStep=1 if kind is int else 0.05)
    return QCheckBox() if kind is bool else QLineEdit()
