"""Runs an exporter so that its output is whole or absent."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.export.data_set import DataSet
from rgbtrack.export.overview import Overview
from rgbtrack.export.places import check_output, digests_in, earlier_export, project_inputs
from rgbtrack.export.readings import Source, opened
from rgbtrack.export.seam import DataSetExporter, Exporter
from rgbtrack.export.selection import CAMERA, ExportOptions, Report, Selection, select
from rgbtrack.files import MANIFEST, whole_file
from rgbtrack.plugins import load_plugin
from rgbtrack.project.media import relative_to
from rgbtrack.project.project import Project
from rgbtrack.project.store import SUFFIX


def export(
    projects: Project | Sequence[Source],
    format: str,
    path: Path,
    options: ExportOptions | None = None,
    report: Report = lambda *_: None,
    overwrite: bool = False,
) -> str | None:
    """Write a project in the named format. A data set may be of many, open or as paths, and its summary is returned.

    A folder must be new, empty, or an earlier run of this export. With `overwrite` any earlier export in it goes, as do
    files that have the new ones' names.
    """
    exporter: Exporter | DataSetExporter = load_plugin("exporters", format)
    options, sources = options or ExportOptions(), [projects] if isinstance(projects, Project) else projects
    if exporter.camera_frame_only and options.relative_to != CAMERA:
        raise InputError(f"The format '{format}' is tied to the picture; its poses can only be relative to the camera.")
    if path.suffix.lower() == SUFFIX:
        raise InputError(f"{path} has a project's suffix. Choose another name for the export.")
    if isinstance(exporter, DataSetExporter):
        data_set = DataSet(sources, options, report, exporter.has_poses)
        selections = [part.reading.selection for part in data_set.parts if part.reading.selection]
        check_output(path, [file for part in data_set.parts for file in project_inputs(part.reading.project)], True)
        with _export_folder(path, format, selections, options, data_set.description, overwrite) as draft:
            overview = Overview(data_set)
            exporter.write(data_set, draft)
            return overview.write(draft)
    if len(sources) != 1 or options.stride != 1 or options.val:
        raise InputError(
            f"Several projects, a stride and a share for validation are for bop, coco and yolo, not '{format}'."
        )
    with opened(sources[0]) as project:
        _export_one(project, format, exporter, path, options, report, overwrite)
    return None


def _export_one(
    project: Project,
    format: str,
    exporter: Exporter,
    path: Path,
    options: ExportOptions,
    report: Report,
    overwrite: bool,
) -> None:
    check_output(path, project_inputs(project), is_folder=exporter.suffix is None)
    selection = select(project, options, report)
    shows_states = format in ("csv", "video") and not options.approved_only
    if not (shows_states or any(trajectory.good.any() for trajectory in selection.trajectories)):
        raise InputError(
            f"No chosen frame is {'approved' if options.approved_only else 'tracking'}; there is nothing to export."
        )
    with (
        whole_file(path)
        if exporter.suffix is not None
        else _export_folder(path, format, [selection], options, selection.description, overwrite)
    ) as draft:
        exporter.write(selection, draft)


@contextmanager
def _export_folder(
    path: Path, format: str, selections: Sequence[Selection], options: ExportOptions, about: str, overwrite: bool
) -> Iterator[Path]:
    """Yield an empty folder, which then gets its manifest and takes the output's place."""
    facts = [fact for selection in selections for fact in _facts(selection, format, options, path)]
    facts += [(options.stride, options.val)] * (options.stride != 1 or options.val > 0)
    origin = hashlib.blake2b(repr(tuple(facts)).encode(), digest_size=16).hexdigest()
    with whole_file(path, earlier_export(path, origin, overwrite)) as draft:
        draft.mkdir()
        yield draft
        manifest: dict[str, object] = {"format": format, "origin": origin, "about": about}
        for selection in selections if len(selections) == 1 else ():
            manifest["frames"] = {selection.project.clip.name(frame): frame for frame in selection.frames}
        (draft / MANIFEST).write_text(json.dumps(manifest | {"files": digests_in(draft)}, indent=1), encoding="utf-8")


def _facts(selection: Selection, format: str, options: ExportOptions, folder: Path) -> tuple[object, ...]:
    """What tells the project, the format and the selection from others. Corrections leave it as it is."""
    project, things = selection.project, [trajectory.thing for trajectory in selection.trajectories]
    smoothing = project.document.settings.smoothing if options.smoothing is None else options.smoothing
    return (
        # A project that has no file is known by its seeds.
        (project.document.identity, relative_to(project.path, Path(os.path.realpath(folder))))
        if project.path
        else [t.seeds for t in things],
        project.document.clip.fingerprint,
        [(thing.id, thing.mesh.fingerprint) for thing in things],
        (format, selection.frames, selection.reference, options.approved_only, float(smoothing)),
    )
