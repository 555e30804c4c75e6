"""Runs an exporter so that its output is whole or absent, and never takes the place of anything else."""

import json
from collections.abc import Iterable
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import CAMERA, ExportOptions, Report, select
from rgbtrack.files import whole_file
from rgbtrack.inputs.text import read_text
from rgbtrack.plugins import load_plugin
from rgbtrack.project.project import Project
from rgbtrack.project.store import SUFFIX

MANIFEST = ".rgbtrack-export.json"
"""Lists an exported folder's files, so that a later export can tell that nothing else is in it."""
_FILE_MANAGERS_OWN = {".DS_Store", "Thumbs.db", "desktop.ini"}


def export(
    project: Project, format: str, path: Path, options: ExportOptions | None = None, report: Report = lambda *_: None
) -> None:
    """Write a project in the named format."""
    exporter: Exporter = load_plugin("exporters", format)
    options = options or ExportOptions()
    if exporter.camera_frame_only and options.relative_to != CAMERA:
        raise InputError(f"The format '{format}' is tied to the picture; its poses can only be relative to the camera.")
    if path.suffix.lower() == SUFFIX:
        raise InputError(f"{path} has a project's suffix. Choose another name for the export.")
    check_output(path, project_inputs(project), is_folder=exporter.suffix is None)
    selection = select(project, options, report)
    if format not in ("csv", "video") and not any(trajectory.good.any() for trajectory in selection.trajectories):
        raise InputError(
            f"No chosen frame is {'approved' if options.approved_only else 'confirmed'}; there is nothing to export."
        )
    with whole_file(path) as draft:
        if exporter.suffix is None:
            draft.mkdir()
        exporter.write(selection, draft)
        if exporter.suffix is None:
            manifest = {"format": format, "about": selection.description, "files": sorted(_files_in(draft))}
            (draft / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def project_inputs(project: Project) -> list[Path]:
    """Everything that a project was made from, and its own file."""
    document = project.document
    return [*(media.path for media in document.media()), *document.other_inputs, *filter(None, [project.path])]


def check_output(path: Path, inputs: Iterable[Path], is_folder: bool = False) -> None:
    """Refuse a place where writing would destroy an input or someone's files."""
    target = path.resolve()
    for source in (source.resolve() for source in inputs if source.exists()):
        if source.is_relative_to(target) or (target.exists() and source.samefile(target)):
            raise InputError(f"{path} is, or holds, the input {source}. Choose another place for the output.")
    if not target.exists():
        return
    if not (target.is_dir() if is_folder else target.is_file()):
        raise InputError(f"{path} exists and is not a {'folder' if is_folder else 'file'}. Choose another name.")
    if is_folder and (others := _files_in(target) - _exported_before(target)):
        raise InputError(f"{path} holds other files, such as {min(others)}. Choose a new or empty folder.")


def _files_in(folder: Path) -> set[str]:
    files = (file for file in folder.rglob("*") if file.is_symlink() or not file.is_dir())
    return {file.relative_to(folder).as_posix() for file in files if file.name not in _FILE_MANAGERS_OWN}


def _exported_before(folder: Path) -> set[str]:
    try:
        return {MANIFEST, *json.loads(read_text(folder / MANIFEST, 2**28))["files"]}
    except (InputError, ValueError, KeyError, TypeError):
        return set()
