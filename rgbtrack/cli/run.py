"""Tracks one project from the command line, and writes its output."""

import time
from pathlib import Path

from rgbtrack.cli.console import progress_bar, say
from rgbtrack.errors import InputError
from rgbtrack.export.output import export
from rgbtrack.export.places import check_output, project_inputs
from rgbtrack.files import check_writable
from rgbtrack.project.project import Project
from rgbtrack.project.store import SUFFIX
from rgbtrack.project.summary import Summary


def check_track_output(output: Path, inputs: list[Path]) -> None:
    """Refuse an output before any time is spent on it."""
    if output.suffix.lower() not in (".csv", SUFFIX):
        raise InputError(
            f"{output} must end in .csv or {SUFFIX}. `rgbtrack export` writes the other formats from a project."
        )
    if output.suffix.lower() == SUFFIX and output.exists():
        raise InputError(
            f"{output} exists, and may hold corrections. Continue it with `rgbtrack track {output}`, or rename it."
        )
    check_output(output, inputs)
    check_writable(output.parent, output)


def save_into(project: Project, output: Path | None) -> None:
    """Check the output and, if it is a project file, continue in that."""
    if output and output.resolve() != project.path:
        check_track_output(output, project_inputs(project))
        if output.suffix.lower() == SUFFIX:
            project.save_as(output)


def track_into(project: Project, output: Path | None) -> None:
    """Track what is stale. A project file is written as tracking goes, a CSV at the end."""
    save_into(project, output)
    start = time.perf_counter()
    with progress_bar("Tracking") as report:
        project.track(lambda progress: report(progress.done, progress.total, progress.activity or "Tracking"))
    if output and output.suffix.lower() != SUFFIX:
        export(project, "csv", output)
    say(f"Tracked in {time.perf_counter() - start:.1f} s.")
    for track in project.tracks.values():
        print(Summary.of(track))
