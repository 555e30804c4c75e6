"""Where output may go: never in place of an input, a project, or anything that a person would miss."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.files import MANIFEST, SCRATCH, refuse_read_only
from rgbtrack.inputs.folders import FRAME_SUFFIXES
from rgbtrack.inputs.text import MAX_TABLE_BYTES, read_text
from rgbtrack.project.database import is_project
from rgbtrack.project.project import Project

_FILE_MANAGERS_OWN = {".DS_Store", "Thumbs.db", "desktop.ini"}


class OccupiedError(InputError):
    """A folder holds something other than an earlier run of the same export."""


def project_inputs(project: Project) -> list[Path]:
    """Everything that a project was made from, and its own file."""
    document = project.document
    return [*(media.path for media in document.media()), *document.other_inputs, *filter(None, [project.path])]


def check_output(path: Path, inputs: Iterable[Path], is_folder: bool = False) -> None:
    """Refuse a place that nothing may be written to, whatever the person says."""
    target = Path(os.path.realpath(path))
    for source in (source.resolve() for source in inputs if source.exists()):
        if source.is_relative_to(target) or (target.exists() and source.samefile(target)):
            raise InputError(f"{path} is, or holds, the input {source}. Choose another place for the output.")
        if target.parent == source and target.suffix.lower() in FRAME_SUFFIXES:
            raise InputError(f"{path} would be among the frames of the input {source}. Choose another place.")
    if target.exists() and not (target.is_dir() if is_folder else target.is_file()):
        raise InputError(f"{path} exists and is not a {'folder' if is_folder else 'file'}. Choose another name.")
    if is_project(target):
        raise InputError(f"{path} is an RGBTrack project. Choose another name.")
    refuse_read_only(path)


def earlier_export(folder: Path, origin: str, overwrite: bool) -> list[Path]:
    """The files in a folder that an export replaces. Without `overwrite`, all must be of the same `origin`."""
    try:
        manifest = json.loads(read_text(folder / MANIFEST, MAX_TABLE_BYTES))
        listed, theirs, format = dict(manifest["files"]), manifest.get("origin"), manifest["format"]
    except (InputError, ValueError, KeyError, TypeError):
        listed, theirs, format = {}, None, None
    found = []
    for name in _names_in(folder):
        if name in listed:
            found.append(Path(name))
        if overwrite:
            continue
        if name not in listed or listed[name] != _digest(folder / name):
            raise OccupiedError(f"{folder} holds other or edited files, such as {name}.")
        if theirs != origin:
            whose = "of another project, format or selection" if theirs else "by an earlier release, of any project"
            raise OccupiedError(f"{folder} holds an export ({format}) {whose}.")
    return found


def digests_in(folder: Path) -> dict[str, str]:
    """For a manifest."""
    return {name: _digest(folder / name) for name in sorted(_names_in(folder))}


def _names_in(folder: Path) -> Iterator[str]:
    for file in folder.rglob("*"):
        name = file.relative_to(folder)
        ignored = file.name in (MANIFEST, *_FILE_MANAGERS_OWN) or SCRATCH.fullmatch(name.parts[0])
        if (file.is_symlink() or not file.is_dir()) and not ignored:
            yield name.as_posix()


def _digest(file: Path) -> str:
    return hashlib.blake2b(file.read_bytes(), digest_size=8).hexdigest() if file.is_file() else ""
