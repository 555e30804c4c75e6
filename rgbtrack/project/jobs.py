"""The work on one project file of many, and what became of it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from rgbtrack.errors import RGBTrackError
from rgbtrack.project import edits
from rgbtrack.project.finding import Finder
from rgbtrack.project.new_clip import NewClip
from rgbtrack.project.project import Project
from rgbtrack.project.review import Doubt, Reason, review
from rgbtrack.project.runner import Progress
from rgbtrack.project.summary import Summary
from rgbtrack.tracking.results import VOUCHED, State


class Step(NamedTuple):
    """How far a job has come."""

    activity: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True, eq=False)
class Job:
    """Track what is stale in a project, or all of it `again`."""

    path: Path
    again: bool = False
    new: NewClip | None = None
    """What the project is made from, unless an earlier run has made it."""


@dataclass(frozen=True)
class Outcome:
    """How one project stands."""

    path: Path
    summaries: tuple[Summary, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    failure: str | None = None
    cause: type[Exception] | None = None

    @staticmethod
    def of(project: Project) -> "Outcome":
        """One that has a file."""
        assert project.path
        return Outcome(project.path, tuple(map(Summary.of, project.tracks.values())), tuple(review(project.tracks)))

    @property
    def needs_attention(self) -> bool:
        """Whether a person should open it."""
        is_ambiguous = any(doubt.reason is Reason.ANOTHER for doubt in self.doubts)
        return not self.summaries or is_ambiguous or any(summary.to_check for summary in self.summaries)

    @property
    def held(self) -> float | None:
        """The share of its objects' frames that is `tracking` or `placed`, of those that are not absent."""
        counts = [(state, count) for summary in self.summaries for state, count in summary.counts.items()]
        present = sum(count for state, count in counts if state is not State.ABSENT)
        return sum(count for state, count in counts if state in VOUCHED) / present if present else None


def carry_out(job: Job, report: Callable[[Step], None]) -> Outcome:
    """A stopped job resumes from what it committed. `report` may raise an `RGBTrackError` to stop it."""
    try:
        return _carry_out(job, report)
    except RGBTrackError as error:
        return Outcome(job.path, failure=str(error), cause=type(error))
    except Exception as error:  # one project's bug must not cost the others their night
        logging.getLogger(__name__).exception("Tracking %s failed", job.path)
        return Outcome(job.path, failure=f"Unexpected error: {error!r}")


def _carry_out(job: Job, report: Callable[[Step], None]) -> Outcome:
    def report_tracking(progress: Progress) -> None:
        report(Step(progress.activity or "Tracking", progress.done, progress.total))

    finder = job.new and Finder(job.new.template, lambda done, total: report(Step("Finding", done, total)))
    if job.new and finder and not job.path.exists():
        report(Step("Finding"))
        first = job.new.template.path if job.new.is_the_templates else None
        with Project.open(first, read_only=True) if first else job.new.project() as project:
            if not first:
                finder.seed(project)
            project.save_as(job.path)  # only now, so that there is no half of a search to resume
    with Project.open(job.path) as project:
        if job.new:
            job.new.check_is_of(project)
        project.check_media()
        if job.again:
            project.edit(edits.retrack_all)
        project.track(report_tracking)
        while finder and finder.seed_again(project):
            project.track(report_tracking)
        return replace(Outcome.of(project), path=job.path)
