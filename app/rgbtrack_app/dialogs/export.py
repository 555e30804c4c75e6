"""What to export, and where to."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from rgbtrack.export.output import export
from rgbtrack.export.places import OccupiedError
from rgbtrack.export.selection import CAMERA, FIRST_FRAME, ExportOptions
from rgbtrack.inputs.camera import camera_doubt
from rgbtrack.plugins import installed_plugins, load_plugin
from rgbtrack.project.summary import Summary
from rgbtrack_app.dialogs.files import choose_folder, choose_output
from rgbtrack_app.dialogs.form import Form
from rgbtrack_app.dialogs.waiting import wait_for
from rgbtrack_app.parts import Parts


def ask_export(parent: QWidget, parts: Parts) -> None:
    """The format and the options, then the file."""
    workspace, selection = parts.workspace, parts.workspace.selection
    assert workspace.project
    parts.tracking.pause()
    summaries = [str(Summary.of(track)) for track in workspace.project.tracks.values()]
    notes = [f"Estimated: {estimate}." for estimate in workspace.document.estimates()]
    notes += filter(None, [camera_doubt(workspace.document.required_camera())])
    form = Form(parent, "Export", "\n".join([*summaries, *notes]), "Export…")
    exporters = {name: load_plugin("exporters", name) for name in installed_plugins("exporters")}
    last = name if (name := QSettings().value("export_format")) in exporters else "csv"
    format = form.choice("Format", {exporter.title: name for name, exporter in exporters.items()}, last)
    objects = form.choice("Objects", {"All": 0} | {f"Only {thing.name}": thing.id for thing in workspace.objects})
    bases: dict[str, object] = {"The camera": CAMERA, "The object's first pose": FIRST_FRAME}
    others = {f"The object {thing.name}": thing.id for thing in workspace.objects if len(workspace.objects) > 1}
    base = form.choice("Relative to", bases | others)
    frames = form.choice("Frames", {"All": False} | ({f"{selection[0]} to {selection[-1]}": True} if selection else {}))
    approved = form.choice("Poses", {"All that are tracking or placed": False, "Only approved ones": True})
    smoothing = QDoubleSpinBox(
        maximum=5, singleStep=0.05, suffix=" s to either side", specialValueText="None: raw poses"
    )
    smoothing.setValue(workspace.document.settings.smoothing)
    form.rows.addRow("Smoothing", smoothing)

    def enable() -> None:
        base.setEnabled(not exporters[format.currentData()].camera_frame_only)

    def apply() -> None:
        name = format.currentData()
        options = ExportOptions(
            CAMERA if exporters[name].camera_frame_only else base.currentData(),
            selection if frames.currentData() else None,
            smoothing.value(),
            approved.currentData(),
            (objects.currentData(),) if objects.currentData() else (),
        )
        QSettings().setValue("export_format", name)
        run = partial(_run, parent, parts, name, options=options)
        if suffix := exporters[name].suffix:
            choose_output(parent, "Export", f"poses{suffix}", run)
        else:
            choose_folder(parent, "Export into a new or empty folder", run)

    format.currentIndexChanged.connect(enable)
    enable()
    form.ask(apply)


def _run(
    parent: QWidget, parts: Parts, format: str, path: Path, options: ExportOptions, overwrite: bool = False
) -> None:
    """The dialog is modal, so nothing edits the project while the worker reads it."""
    workspace, project = parts.workspace, parts.workspace.project
    assert project

    def failed(error: Exception) -> None:
        if isinstance(error, OccupiedError):
            text = f"{error} Overwriting removes the earlier export, and any file that has a new one's name."
            Form(parent, "The folder is in use", text, "Overwrite", cautious=True).ask(
                lambda: _run(parent, parts, format, path, options, overwrite=True)
            )
        else:
            workspace.fail(error)

    workspace.worker.submit(
        "Exporting",
        lambda job: export(project, format, path, options, job.report, overwrite),
        lambda _: workspace.tell(f"Exported to {path}."),
        failed,
        key="export",
    )
    wait_for(parent, workspace.worker, "export")
