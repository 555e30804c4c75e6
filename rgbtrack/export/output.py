"""Runs an exporter so that its output is whole or absent."""

import hashlib
import json
import os
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.export.places import check_output, digests_in, earlier_export, project_inputs
from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import CAMERA, ExportOptions, Report, Selection, select
from rgbtrack.files import MANIFEST, whole_file
from rgbtrack.plugins import load_plugin
from rgbtrack.project.media import relative_to
from rgbtrack.project.project import Project
from rgbtrack.project.store import SUFFIX


def export(
    project: Project,
    format: str,
    path: Path,
    options: ExportOptions | None = None,
    report: Report = lambda *_: None,
    overwrite: bool = False,
) -> None:
    """Write a project in the named format.

    A folder must be new, empty, or an earlier run of this export. With `overwrite` any earlier export in it goes, as do
    files that have the new ones' names.
    """
    exporter: Exporter = load_plugin("exporters", format)
    options = options or ExportOptions()
    if exporter.camera_frame_only and options.relative_to != CAMERA:
        raise InputError(f"The format '{format}' is tied to the picture; its poses can only be relative to the camera.")
    if path.suffix.lower() == SUFFIX:
        raise InputError(f"{path} has a project's suffix. Choose another name for the export.")
    check_output(path, project_inputs(project), is_folder=exporter.suffix is None)
    selection = select(project, options, report)
    shows_states = format in ("csv", "video") and not options.approved_only
    if not (shows_states or any(trajectory.good.any() for trajectory in selection.trajectories)):
        raise InputError(
            f"No chosen frame is {'approved' if options.approved_only else 'tracking'}; there is nothing to export."
        )
    if exporter.suffix is not None:
        with whole_file(path) as draft:
            exporter.write(selection, draft)
        return
    origin = _origin(selection, format, options, path)
    with whole_file(path, earlier_export(path, origin, overwrite)) as draft:
        draft.mkdir()
        exporter.write(selection, draft)
        manifest = {
            "format": format,
            "origin": origin,
            "about": selection.description,
            "frames": {project.clip.name(frame): frame for frame in selection.frames},
            "files": digests_in(draft),
        }
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def _origin(selection: Selection, format: str, options: ExportOptions, folder: Path) -> str:
    """A digest of the project, the format and the selection. Corrections leave it as it is."""
    project, things = selection.project, [trajectory.thing for trajectory in selection.trajectories]
    smoothing = project.document.settings.smoothing if options.smoothing is None else options.smoothing
    facts = (
        # A project that has no file is known by its seeds.
        (project.document.identity, relative_to(project.path, Path(os.path.realpath(folder))))
        if project.path
        else [t.seeds for t in things],
        project.document.clip.fingerprint,
        [(thing.id, thing.mesh.fingerprint) for thing in things],
        (format, selection.frames, selection.reference, options.approved_only, float(smoothing)),
    )
    return hashlib.blake2b(repr(facts).encode(), digest_size=16).hexdigest()
