"""`rgbtrack export` and `rgbtrack relink`."""

from pathlib import Path
from typing import Annotated

import typer

from rgbtrack.cli.console import progress_bar, say
from rgbtrack.cli.patterns import expanded
from rgbtrack.errors import InputError

ProjectFile = Annotated[Path, typer.Argument(metavar="PROJECT", help="A .rgbtrack file.")]
_FORMAT_OF_SUFFIX = {".csv": "csv", ".glb": "gltf", ".mp4": "video"}


def export(
    projects: Annotated[
        list[Path], typer.Argument(metavar="PROJECT...", help="A .rgbtrack file or, for a data set, any number.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file or folder to write.")],
    format: Annotated[
        str | None,
        typer.Option(help="csv, tum, ob_in_cam, bop-results, masks, gltf, video, or a data set: bop, coco or yolo."),
    ] = None,
    relative_to: Annotated[str, typer.Option(help="camera, first-frame, or an object's name.")] = "camera",
    frames: Annotated[tuple[int, int] | None, typer.Option(metavar="FIRST LAST", help="Only these frames.")] = None,
    smooth: Annotated[
        float | None, typer.Option(help="Seconds to either side; 0 is raw (default: as in the project).")
    ] = None,
    approved_only: Annotated[bool, typer.Option("--approved-only", help="Only the approved frames.")] = False,
    object: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this object. Repeatable.")] = None,
    stride: Annotated[int, typer.Option(metavar="N", help="A data set takes one frame in N.")] = 1,
    val: Annotated[
        float, typer.Option(metavar="SHARE", help="Set this much of a data set aside for validation, in whole clips.")
    ] = 0.0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Write into a folder that holds another export, or other files.")
    ] = False,
) -> None:
    """Write a project's poses in another tool's format, or many projects as one data set."""
    from rgbtrack.export.output import export
    from rgbtrack.export.places import OccupiedError
    from rgbtrack.export.readings import opened
    from rgbtrack.export.selection import ExportOptions
    from rgbtrack.project.summary import Summary

    if not (format := format or _FORMAT_OF_SUFFIX.get(output.suffix.lower())):
        raise InputError(f"The name {output} does not tell the format. Give it with --format.")
    options = ExportOptions(
        relative_to, frames and range(frames[0], frames[1] + 1), smooth, approved_only, tuple(object or ()), stride, val
    )
    projects = list({path.resolve(): path for path in expanded(projects)}.values())
    with progress_bar("Exporting") as report:
        try:
            summary = export(projects, format, output, options, report, overwrite)
        except OccupiedError as error:
            raise InputError(f"{error} Choose a new or empty folder, or give --overwrite.") from error
    if summary:
        say(summary)
    else:
        with opened(projects[0]) as project:
            estimates = [f"Estimated: {estimate}." for estimate in project.document.estimates()]
            say("\n".join([*(str(Summary.of(track)) for track in project.tracks.values()), *estimates]))
    print(output)


def relink(
    project_file: ProjectFile,
    files: Annotated[list[Path], typer.Argument(help="Where the video, meshes or folders are now.")],
) -> None:
    """Point a project at media that has moved or changed. Each file is matched by its content, or else by its name."""
    from rgbtrack.inputs.layout import find_layout
    from rgbtrack.project.media import Media
    from rgbtrack.project.project import Project

    with Project.open(project_file) as project:
        for new in (Media.of(find_layout(file).clip) for file in expanded(files)):
            known = set(project.document.media())
            matches = [old for old in known if old.fingerprint == new.fingerprint]
            matches = matches or [old for old in known if old.path.name == new.path.name][:2]
            if len({old.fingerprint for old in matches}) != 1:
                raise InputError(
                    f"{new.path} matches none of the project's files in content, and not just one in name."
                )
            for old in matches:
                project.relink(old, new.path)
                print(
                    f"{old.path} → {new.path}"
                    + (" (changed; its poses are stale)" if old.fingerprint != new.fingerprint else "")
                )
