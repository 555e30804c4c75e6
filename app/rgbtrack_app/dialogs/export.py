"""What to export, and where to."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from rgbtrack.export.output import export
from rgbtrack.export.places import OccupiedError
from rgbtrack.export.readings import Source
from rgbtrack.export.seam import DataSetExporter
from rgbtrack.export.selection import CAMERA, FIRST_FRAME, ExportOptions
from rgbtrack.inputs.camera import camera_doubt
from rgbtrack.plugins import installed_plugins, load_plugin
from rgbtrack.project.summary import Summary
from rgbtrack_app.dialogs.data_set import show_data_set
from rgbtrack_app.dialogs.files import choose_folder, choose_output
from rgbtrack_app.dialogs.form import Form
from rgbtrack_app.dialogs.waiting import wait_for
from rgbtrack_app.parts import Parts

_VAL_PERCENT = 20


def ask_export(parent: QWidget, parts: Parts) -> None:
    """The format and the options, then the file."""
    workspace, project, selection = parts.workspace, parts.workspace.project, parts.workspace.selection
    assert project
    parts.tracking.pause()
    summaries = [str(Summary.of(track)) for track in project.tracks.values()]
    listed = _listed(parts)
    if missing := len(parts.clips.entries) - len(listed) if listed else 0:
        summaries.append(f"{missing} of the listed clips have failed or are still to be tracked, and are left out.")
    notes = [f"Estimated: {estimate}." for estimate in workspace.document.estimates()]
    notes += filter(None, [camera_doubt(workspace.document.camera)] if workspace.document.camera else [])
    form = Form(parent, "Export", "\n".join([*summaries, *notes]), "Export…")
    exporters = {name: load_plugin("exporters", name) for name in installed_plugins("exporters")}
    last = name if (name := QSettings().value("export_format")) in exporters else "csv"
    data_sets = [name for name, exporter in exporters.items() if isinstance(exporter, DataSetExporter)]
    last = "yolo" if len(listed) > 1 and last not in data_sets else last
    format = form.choice("Format", {exporter.title: name for name, exporter in exporters.items()}, last)
    clips = form.choice("Clips", ({f"All {len(listed)}": True} if len(listed) > 1 else {}) | {"Only this one": False})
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

    form.rows.addRow("Stride", stride := QSpinBox(minimum=1, maximum=10_000, prefix="One frame in "))
    val = QSpinBox(maximum=90, singleStep=5, suffix="% of the pictures, in whole clips", specialValueText="None")
    val.setValue(_VAL_PERCENT)
    form.rows.addRow("Validation", val)

    def is_of_all() -> bool:
        return format.currentData() in data_sets and clips.currentData()

    def enable() -> None:
        base.setEnabled(not exporters[format.currentData()].camera_frame_only)
        form.rows.setRowVisible(clips, format.currentData() in data_sets and clips.count() > 1)
        form.rows.setRowVisible(stride, format.currentData() in data_sets)
        form.rows.setRowVisible(val, is_of_all())
        for field in (objects, frames):
            form.rows.setRowVisible(field, not is_of_all())

    def apply() -> None:
        name = format.currentData()
        options = ExportOptions(
            CAMERA if exporters[name].camera_frame_only else base.currentData(),
            selection if frames.currentData() and not is_of_all() else None,
            smoothing.value(),
            approved.currentData(),
            (objects.currentData(),) if objects.currentData() and not is_of_all() else (),
            stride.value() if name in data_sets else 1,
            val.value() / 100 if is_of_all() else 0,
        )
        QSettings().setValue("export_format", name)
        run = partial(_run, parent, parts, listed if is_of_all() else [project], name, options=options)
        if suffix := exporters[name].suffix:
            choose_output(parent, "Export", f"poses{suffix}", run)
        else:
            choose_folder(parent, "Export into a new or empty folder", run)

    format.currentIndexChanged.connect(enable)
    clips.currentIndexChanged.connect(enable)
    enable()
    form.ask(apply)


def _listed(parts: Parts) -> list[Source]:
    """The clips that can be read, if the open one is among them."""
    clips, project = parts.clips, parts.workspace.project
    ready = (
        path for path in clips.entries if path not in clips.steps and (own := clips.outcome(path)) and not own.failure
    )
    return [project if path == clips.current else path for path in ready] if project and clips.current else []


def _run(
    parent: QWidget,
    parts: Parts,
    sources: list[Source],
    format: str,
    path: Path,
    options: ExportOptions,
    overwrite: bool = False,
) -> None:
    """The dialog is modal, so nothing edits the project while the worker reads it."""
    workspace = parts.workspace

    def done(summary: str | None) -> None:
        workspace.tell(f"Exported to {path}.")
        if summary:
            show_data_set(parent, path, summary)

    def failed(error: Exception) -> None:
        if isinstance(error, OccupiedError):
            text = f"{error} Overwriting removes the earlier export, and any file that has a new one's name."
            Form(parent, "The folder is in use", text, "Overwrite", cautious=True).ask(
                lambda: _run(parent, parts, sources, format, path, options, overwrite=True)
            )
        else:
            workspace.fail(error)

    workspace.worker.submit(
        "Exporting",
        lambda job: export(sources, format, path, options, job.report, overwrite),
        done,
        failed,
        key="export",
    )
    wait_for(parent, workspace.worker, "export")
