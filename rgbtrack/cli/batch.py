"""`rgbtrack track PROJECT...` and `rgbtrack track VIDEO... --like PROJECT`."""

from collections.abc import Container, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table

from rgbtrack.cli.console import progress_bar, say
from rgbtrack.cli.new_project import chosen_camera, chosen_settings, with_answer
from rgbtrack.cli.request import Request
from rgbtrack.cli.run import save_into, track_into
from rgbtrack.errors import InputError
from rgbtrack.files import check_writable
from rgbtrack.inputs.collection import clips_in
from rgbtrack.project import edits
from rgbtrack.project.batch import track_in_processes, track_on_cluster
from rgbtrack.project.jobs import Job, Outcome, Step
from rgbtrack.project.new_clip import NewClip, project_files
from rgbtrack.project.project import Project
from rgbtrack.project.store import SUFFIX
from rgbtrack.project.template import Template


def track_projects(
    paths: list[Path], output: Path | None, again: bool, jobs: int, scheduler: str | None, still: bool
) -> int:
    """Track whatever is stale, and return the exit status."""
    names = {path.resolve(): str(path) for path in paths}
    if len(names) == 1 and scheduler is None:
        output = None if output and output.resolve() in names else output
        with Project.open(paths[0], read_only=bool(output and output.suffix.lower() == SUFFIX)) as project:
            project.check_media()
            save_into(project, output)
            if again:
                project.edit(edits.retrack_all)
            if still:
                project.edit(edits.set_still)
            track_into(project, output)
        return 0
    if still:
        raise InputError("--still applies to one clip or one project, which then remembers it.")
    if output:
        raise InputError("-o applies to one project on this machine. Write the others with `rgbtrack export`.")
    return _run({Job(path, again): name for path, name in names.items()}, jobs, scheduler)


def track_like(
    videos: list[Path],
    like: Path,
    folder: Path,
    request: Request,
    given: Container[str],
    jobs: int,
    scheduler: str | None,
) -> int:
    """Find a project's objects in clips and track them, and return the exit status. `given` names the options."""
    files = project_files([clip for video in videos for clip in clips_in(video)], folder)
    if folder.suffix.lower() in (SUFFIX, ".csv") or folder.is_file():
        raise InputError(f"With --like, -o names a folder, which gets a project for each clip; {folder} is none.")
    with Project.open(like, read_only=True) as project:
        template = Template.of(project)
    settings, symmetry = chosen_settings(request, template.document.settings)
    document = edits.set_settings(template.document, settings)
    for id in (thing.id for thing in template.document.objects):
        document = edits.set_z_range(document, id, *request.z_range) if "z_range" in given else document
        document = edits.set_symmetry(document, id, symmetry) if symmetry else document
    options = (
        replace(template, document=document),
        chosen_camera(request),
        request.lens,
        request.centre_crop,
        request.fps,
    )
    check_writable(folder, folder)
    return _run(
        {Job(file.resolve(), new=NewClip(clip, *options)): str(file) for clip, file in files.items()}, jobs, scheduler
    )


def _run(names: dict[Job, str], count: int, scheduler: str | None) -> int:
    jobs, outcomes = list(names), dict[Path, Outcome]()
    with progress_bar("Projects") as report:

        def show(steps: Mapping[Path, Step]) -> None:
            doing = "; ".join(f"{path.stem}: {step.activity} {step.done}/{step.total}" for path, step in steps.items())
            report(len(outcomes), len(jobs), doing.replace(" 0/0", "")[:60] or "Projects")

        with closing(
            track_on_cluster(jobs, scheduler, say) if scheduler else track_in_processes(jobs, count, show)
        ) as run:
            for outcome in run:
                outcomes[outcome.path] = outcome
                show({})
    table = Table(Column("Project", overflow="fold"), "Needs attention", Column("Result", overflow="fold"), box=None)
    for job in sorted(jobs, key=lambda job: (not outcomes[job.path].needs_attention, job.path)):
        outcome = outcomes[job.path]
        result = outcome.failure and with_answer(outcome.failure, outcome.cause)
        result = result or "\n".join(map(str, outcome.summaries)) or "It has no object."
        table.add_row(names[job], "yes" if outcome.needs_attention else "no", result)
    console = Console(markup=False, highlight=False, emoji=False)
    Console(markup=False, highlight=False, emoji=False, width=None if console.is_terminal else 1000).print(table)
    return 2 if any(outcome.failure for outcome in outcomes.values()) else 0
