"""The list of objects, and the chosen one's mesh, size, distance interval and symmetry."""

import html
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QImage, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from rgbtrack.geometry.units import Units
from rgbtrack.inputs.camera import camera_doubt
from rgbtrack.inputs.mesh import describe_size, states_unit
from rgbtrack.project import edits
from rgbtrack.project.document import CameraSource
from rgbtrack.render.model import Model
from rgbtrack.render.overlay import portrait
from rgbtrack_app.theme import swatch, to_qimage
from rgbtrack_app.views.widgets import button, row, text_label
from rgbtrack_app.work.pictures import Pictures
from rgbtrack_app.workspace import Workspace

_PORTRAIT = 110


class Objects(QWidget):
    """Each field's change is an edit."""

    def __init__(self, workspace: Workspace, pictures: Pictures, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._workspace, self._pictures = workspace, pictures
        self._portrayed: Model | None = None
        self._camera, self.camera_warning = text_label(), text_label()
        self.camera_warning.setStyleSheet("background: #8f3400; color: white; padding: 4px; border-radius: 4px")
        self.list = QListWidget(toolTip="Double-click to rename")
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setMinimumHeight(40)
        self.portrait = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.portrait.setFixedHeight(_PORTRAIT)
        self.size_label, self._symmetry_label = text_label(), text_label(wrap=False)
        self.size_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.units = QComboBox()
        self.units.addItems(list(Units))
        self.scale = _number(1e-4, 1e4, 4, "")
        self.near, self.far = _number(0.001, 1e4, 3, " m"), _number(0.001, 1e4, 3, " m")
        self._details = QWidget()
        form = QFormLayout(self._details)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(self.portrait)
        form.addRow(self.size_label)
        form.addRow("File's unit", self.units)
        form.addRow("Scale", self.scale)
        form.addRow("Distance from", self.near)
        form.addRow("Distance to", self.far)
        form.addRow(row(self._symmetry_label, *(button(actions[n], False) for n in ("like", "symmetry"))))
        layout = QVBoxLayout(self)
        layout.addLayout(row(self._camera, button(actions["type_camera"], with_text=False)))
        layout.addWidget(self.camera_warning)
        layout.addWidget(self.list, 1)
        layout.addLayout(
            row(*(button(actions[name], False) for name in ("open_mesh", "copy", "colour", "remove")), None)
        )
        layout.addWidget(self._details)

        self.list.currentRowChanged.connect(
            lambda line: workspace.choose(workspace.objects[line].id) if line >= 0 else None
        )
        self.list.itemChanged.connect(self._rename, Qt.ConnectionType.QueuedConnection)
        self.units.activated.connect(self._resize)
        self.scale.valueChanged.connect(self._resize)
        self.near.valueChanged.connect(self._set_interval)
        self.far.valueChanged.connect(self._set_interval)
        workspace.changed.connect(self._refresh)

    def _rename(self, item: QListWidgetItem) -> None:
        if (line := self.list.row(item)) >= 0:
            self._workspace.edit(edits.rename, self._workspace.objects[line].id, item.text())

    def _resize(self) -> None:
        if thing := self._workspace.thing:
            same = round(thing.scale, 4) == self.scale.value()
            scale = thing.scale if same else self.scale.value()
            self._workspace.edit(
                edits.set_size, thing.id, Units(self.units.currentText()), scale, same and thing.scale_is_estimate
            )

    def _set_interval(self) -> None:
        if thing := self._workspace.thing:
            self._workspace.edit(edits.set_z_range, thing.id, self.near.value(), self.far.value())

    def _refresh(self) -> None:
        workspace, thing = self._workspace, self._workspace.thing
        fields = (self.list, self.scale, self.near, self.far)
        for field in fields:
            field.blockSignals(True)
        while self.list.count() > len(workspace.objects):
            self.list.takeItem(self.list.count() - 1)
        for line, listed in enumerate(workspace.objects):
            if line == self.list.count():
                self.list.addItem("")
            item = self.list.item(line)
            item.setText(listed.name)
            item.setIcon(swatch(listed.colour))
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            if listed is thing:
                self.list.setCurrentRow(line)
        self._details.setVisible(thing is not None)
        if thing:
            self.units.setCurrentText(thing.units)
            self.units.setEnabled(not states_unit(thing.mesh.path))
            for field, value in zip(fields[1:], (thing.scale, *thing.z_range), strict=True):
                field.setValue(value)
            model = workspace.model(thing)
            self.size_label.setText(
                describe_size(model.mesh) + " (estimated)" * thing.scale_is_estimate if model else "…"
            )
            found = model.symmetry.describe() if model else "…"
            self._symmetry_label.setText(f"Symmetry: {found if thing.symmetry == 'auto' else 'set by hand'}")
            self._portray(model)
        for field in fields:
            field.blockSignals(False)
        self._camera.setText(self._describe_camera())
        self._warn_of_camera()

    def _warn_of_camera(self) -> None:
        """For as long as the cause lasts. The panel is narrow, so the details are in the tooltip."""
        project = self._workspace.project
        camera = project.document.camera if project else None
        doubt = camera_doubt(camera) if camera else None
        against = [track.verdict.notes for track in project.tracks.values() if track.verdict.frames] if project else []
        text = "The footage contradicts it." if against else "It seems to be for another resolution." if doubt else ""
        self.camera_warning.setText(f"⚠ Check the calibration. {text}")
        self.camera_warning.setToolTip(f"<p>{html.escape(' '.join(against[0]) if against else doubt or '')}</p>")
        self.camera_warning.setVisible(bool(text))

    def _describe_camera(self) -> str:
        if not self._workspace.project or not (camera := self._workspace.document.camera):
            return "No camera yet"
        source = self._workspace.document.camera_source
        origin = "" if source is CameraSource.CALIBRATION else f", not calibrated ({source})"
        lens = ", fisheye" if camera.fisheye else ", distorted" * bool(camera.distortion)
        return f"Camera: {camera.width}×{camera.height}, f = {camera.fx:.0f}{lens}{origin}"

    def _portray(self, model: Model | None) -> None:
        if model is not self._portrayed:
            self._portrayed = model
            self.portrait.clear()
            if model:
                self._pictures.request(
                    "portrait", lambda _: to_qimage(portrait(model, 2 * _PORTRAIT)), self._show_portrait
                )

    def _show_portrait(self, image: QImage) -> None:
        image.setDevicePixelRatio(2)
        self.portrait.setPixmap(QPixmap.fromImage(image))


def _number(low: float, high: float, decimals: int, suffix: str) -> QDoubleSpinBox:
    field = QDoubleSpinBox(decimals=decimals, minimum=low, maximum=high, suffix=suffix, keyboardTracking=False)
    field.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
    field.editingFinished.connect(field.clearFocus)
    return field
