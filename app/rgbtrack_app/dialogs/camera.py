"""Ways to a camera without a calibration file."""

import json
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from rgbtrack.errors import InputError
from rgbtrack.geometry.lens import Lens
from rgbtrack.inputs.calibration import parse_calibration
from rgbtrack.inputs.camera import camera_from_fov, fit_camera
from rgbtrack.inputs.collection import VIDEO_SUFFIXES
from rgbtrack.project.document import CameraSource
from rgbtrack_app.dialogs.files import choose_file, choose_folder, choose_output
from rgbtrack_app.dialogs.form import Form
from rgbtrack_app.dialogs.questions import LENSES
from rgbtrack_app.parts import Parts


def ask_camera(parent: QWidget, parts: Parts) -> None:
    """Intrinsics or a field of view, typed in."""
    assert parts.workspace.project
    clip, camera = parts.workspace.project.clip, parts.workspace.document.camera
    form = Form(parent, "Camera", f"For the {clip.width}×{clip.height} picture as it is shown.")
    kind = form.choice("Known", {"Intrinsics": "intrinsics", "Only the field of view": "fov"})
    before = (
        ", ".join(f"{value:.10g}" for value in (camera.fx, camera.fy, camera.cx, camera.cy)) if camera else "",
        ", ".join(f"{value:.10g}" for value in camera.distortion) if camera else "",
    )
    numbers = QLineEdit(before[0], placeholderText="in pixels")
    distortion = QLineEdit(before[1], placeholderText="empty for none")
    lens = form.choice("Lens", LENSES, Lens.FISHEYE.value if camera and camera.fisheye else None)
    first_lens = lens.currentIndex()
    fov = QDoubleSpinBox(minimum=1, maximum=160, value=69, decimals=1, suffix="° across the longer side")
    fields: dict[str, QWidget] = {"fx, fy, cx, cy": numbers, "Distortion": distortion, "Field of view": fov}
    for label, field in fields.items():
        form.rows.addRow(label, field)

    def show_fields() -> None:
        for field in (lens, *fields.values()):
            form.rows.setRowVisible(field, (field is fov) == (kind.currentData() == "fov"))

    def apply() -> None:
        if kind.currentData() == "fov":
            parts.importing.set_camera(
                camera_from_fov(fov.value(), clip.width, clip.height), CameraSource.FIELD_OF_VIEW
            )
        elif not numbers.text().strip():
            raise InputError("Type fx, fy, cx and cy, or choose the field of view.")
        elif not camera or (numbers.text(), distortion.text()) != before or lens.currentIndex() != first_lens:
            tree = {
                "upright": 1,
                "K": numbers.text(),
                "D": distortion.text(),
                "fisheye": lens.currentData() == Lens.FISHEYE,
            }
            typed = parse_calibration(json.dumps(tree), "What was typed")
            parts.importing.set_camera(fit_camera(typed, clip.presentation, "What was typed"), CameraSource.CALIBRATION)

    kind.currentIndexChanged.connect(show_fields)
    show_fields()
    form.ask(apply)


def ask_calibration(parent: QWidget, parts: Parts) -> None:
    """The clip that shows a board, and where to save the result."""
    advice = (
        "Film a flat chessboard or ChArUco board with the same camera, zoom and resolution. "
        "Tilt it, and bring it into every corner of the picture."
    )
    form = Form(parent, "Calibrate", advice, "Choose the clip…")
    source = form.choice("The clip is", {"a video": "video", "a folder of images": "folder"})

    def apply() -> None:
        def with_clip(video: Path) -> None:
            choose_output(parent, "Save the calibration", "camera.yml", partial(parts.measuring.calibrate, video))

        if source.currentData() == "video":
            choose_file(parent, "The clip of the board", VIDEO_SUFFIXES, with_clip)
        else:
            choose_folder(parent, "The images of the board", with_clip)

    form.ask(apply)
