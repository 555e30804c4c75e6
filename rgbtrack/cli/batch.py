"""`rgbtrack track PROJECT...`."""

from contextlib import closing
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table

from rgbtrack.cli.console import progress_bar, say
from rgbtrack.cli.run import save_into, track_into
from rgbtrack.errors import InputError
from rgbtrack.project import edits
from rgbtrack.project.batch import track_in_processes, track_on_cluster
from rgbtrack.project.project import Project
from rgbtrack.project.store import SUFFIX


def track_projects(
    paths: list[Path], output: Path | None, again: bool, jobs: int, scheduler: str | None, still: bool
) -> int:
    """Track whatever is stale, and return the exit status."""
    if jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}.")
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
    outcomes, files = [], list(names)
    running = track_on_cluster(files, again, scheduler, say) if scheduler else track_in_processes(files, again, jobs)
    with progress_bar("Projects") as report, closing(running):
        report(0, len(names))
        for outcome in running:
            outcomes.append(outcome)
            report(len(outcomes), len(names))
    table = Table(Column("Project", overflow="fold"), "Needs attention", Column("Result", overflow="fold"), box=None)
    for outcome in sorted(outcomes, key=lambda outcome: (not outcome.needs_attention, outcome.path)):
        result = outcome.failure or "\n".join(map(str, outcome.summaries)) or "It has no object."
        table.add_row(names[outcome.path], "yes" if outcome.needs_attention else "no", result)
    console = Console(markup=False, highlight=False, emoji=False)
    Console(markup=False, highlight=False, emoji=False, width=None if console.is_terminal else 1000).print(table)
    return 2 if any(outcome.failure for outcome in outcomes) else 0
