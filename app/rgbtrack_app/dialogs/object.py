"""An object's symmetry, measured length and colour."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog, QDoubleSpinBox, QSpinBox, QWidget

from rgbtrack.project import edits
from rgbtrack.project.scale import scale_for_length
from rgbtrack.settings import SymmetryOverride
from rgbtrack_app.dialogs.form import Form
from rgbtrack_app.workspace import Workspace

_AXES = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}


def ask_symmetry(parent: QWidget, workspace: Workspace) -> None:
    """Detected, none, or about one of the file's axes."""
    thing = workspace.thing
    assert thing
    now = thing.symmetry if isinstance(thing.symmetry, SymmetryOverride) else SymmetryOverride(axis=_AXES["z"])
    form = Form(
        parent, "Symmetry", "After a loss, a symmetric object comes back on the equivalent pose nearest to its last."
    )
    kinds: dict[str, object] = {"As detected": "auto", "None": "none"} | {
        f"About the file's {name} axis": name for name in _AXES
    }
    current = (
        thing.symmetry if isinstance(thing.symmetry, str) else "xyz"[max(range(3), key=lambda k: abs(now.axis[k]))]
    )
    kind = form.choice("Symmetry", kinds, current)
    form.rows.addRow(
        "Like poses in a turn", order := QSpinBox(maximum=72, value=now.order, specialValueText="all: it is round")
    )
    form.rows.addRow("", flip := QCheckBox("Its two ends are alike too"))
    flip.setChecked(now.flip is not None)

    def enable() -> None:
        order.setEnabled(kind.currentData() in _AXES)
        flip.setEnabled(kind.currentData() in _AXES)

    def apply() -> None:
        choice = kind.currentData()
        if choice in _AXES:
            across = _AXES["y" if choice == "x" else "x"] if flip.isChecked() else None
            choice = SymmetryOverride(axis=_AXES[choice], order=order.value(), flip=across)
        if choice != thing.symmetry:
            workspace.edit(edits.set_symmetry, thing.id, choice)

    kind.currentIndexChanged.connect(enable)
    enable()
    form.ask(apply)


def ask_length(parent: QWidget, workspace: Workspace) -> None:
    """One side of the real object, measured with a ruler."""
    thing = workspace.thing
    assert thing
    form = Form(parent, "Scale from a length", "Measure the real object along one of the mesh's axes.")
    side = form.choice("Side", {"The longest": "longest"} | {f"Along {name}": name for name in _AXES})
    form.rows.addRow("Length", length := QDoubleSpinBox(minimum=0.1, maximum=1e6, value=100, decimals=1, suffix=" mm"))

    def apply() -> None:
        factor = scale_for_length(thing, length.value() / 1000, side.currentData())
        workspace.edit(edits.set_size, thing.id, thing.units, thing.scale * factor)

    form.ask(apply)


def ask_colour(parent: QWidget, workspace: Workspace) -> None:
    """The colour of the overlay."""
    thing = workspace.thing
    assert thing
    if (colour := QColorDialog.getColor(QColor(thing.colour), parent, "Colour")).isValid():
        workspace.edit(edits.set_colour, thing.id, colour.name())
