"""Runs an exporter so that its output is whole or absent, and never takes the place of anything else."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import CAMERA, ExportOptions, Report, select
from rgbtrack.files import MANIFEST, whole_file
from rgbtrack.inputs.images import FRAME_SUFFIXES
from rgbtrack.inputs.text import read_text
from rgbtrack.plugins import load_plugin
from rgbtrack.project.project import Project
from rgbtrack.project.store import SUFFIX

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
    shows_states = format in ("csv", "video") and not options.approved_only
    if not (shows_states or any(trajectory.good.any() for trajectory in selection.trajectories)):
        raise InputError(
            f"No chosen frame is {'approved' if options.approved_only else 'confirmed'}; there is nothing to export."
        )
    with whole_file(path) as draft:
        if exporter.suffix is None:
            draft.mkdir()
        exporter.write(selection, draft)
        if exporter.suffix is None:
            names = {project.clip.name(frame): frame for frame in selection.frames}
            manifest = {"format": format, "about": selection.description, "frames": names, "files": _files_in(draft)}
            (draft / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def project_inputs(project: Project) -> list[Path]:
    """Everything that a project was made from, and its own file."""
    document = project.document
    return [*(media.path for media in document.media()), *document.other_inputs, *filter(None, [project.path])]


def check_output(path: Path, inputs: Iterable[Path], is_folder: bool = False) -> None:
    """Refuse a place where writing would destroy an input or someone's files."""
    target = Path(os.path.realpath(path))
    for source in (source.resolve() for source in inputs if source.exists()):
        if source.is_relative_to(target) or (target.exists() and source.samefile(target)):
            raise InputError(f"{path} is, or holds, the input {source}. Choose another place for the output.")
        if target.parent == source and target.suffix.lower() in FRAME_SUFFIXES:
            raise InputError(f"{path} would be among the frames of the input {source}. Choose another place.")
    if not target.exists():
        return
    if not (target.is_dir() if is_folder else target.is_file()):
        raise InputError(f"{path} exists and is not a {'folder' if is_folder else 'file'}. Choose another name.")
    if is_folder and (others := _changed_in(target)):
        raise InputError(f"{path} holds other or edited files, such as {min(others)}. Choose a new or empty folder.")


def _files_in(folder: Path) -> dict[str, str]:
    return {file.relative_to(folder).as_posix(): _digest(file) for file in _files(folder)}


def _changed_in(folder: Path) -> list[str]:
    """The first file, if any, that is not as an earlier export left it."""
    try:
        exported = dict(json.loads(read_text(folder / MANIFEST, 2**28))["files"])
    except (InputError, ValueError, KeyError, TypeError):
        exported = {}
    names = ((file.relative_to(folder).as_posix(), file) for file in _files(folder))
    return list(islice((name for name, file in names if name not in exported or exported[name] != _digest(file)), 1))


def _files(folder: Path) -> Iterator[Path]:
    ignored = {MANIFEST, *_FILE_MANAGERS_OWN}
    return (file for file in folder.rglob("*") if (file.is_symlink() or not file.is_dir()) and file.name not in ignored)


def _digest(file: Path) -> str:
    return hashlib.blake2b(file.read_bytes(), digest_size=8).hexdigest()
