"""The list of clips: projects that are tracked in other processes while the person works on one of them."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from rgbtrack.errors import RGBTrackError
from rgbtrack.project.batch import track_in_processes
from rgbtrack.project.jobs import Job as Tracking
from rgbtrack.project.jobs import Outcome, Step
from rgbtrack.project.project import Project
from rgbtrack.project.review import Reason
from rgbtrack.project.template import Template
from rgbtrack_app.work.clip_lists import Entry, recall_list, remember_list
from rgbtrack_app.worker import Job, Worker
from rgbtrack_app.workspace import Workspace

_WAITING = Step("Waiting")
_CORES_EACH, _MOST_AT_ONCE = 4, 4


class Clips(QObject):
    """A listed project is open in the window, or has a step, or lies still. Its file has one writer at a time."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.entries: dict[Path, Entry] = {}
        self.steps: dict[Path, Step] = {}
        """Of those that are being tracked, or wait for it."""
        self.worker = Worker(self._failed)
        self._outcomes: dict[Path, Outcome] = {}
        self._open: tuple[Project, Path] | None = None
        """The window's project and where it is listed, if it is."""
        self._is_outdated = False
        workspace.opened.connect(self._change_over)
        workspace.changed.connect(self._follow)
        workspace.tracked.connect(self._follow)

    @property
    def current(self) -> Path | None:
        """The open project, if it is listed."""
        return self._open[1] if self._open else None

    @property
    def unfinished(self) -> list[Path]:
        """Those that tracking could take further, and that are not being tracked."""
        paths = (path for path in self.entries if path not in self.steps and path != self.current)
        return [path for path in paths if self.entries[path].video or _has_work(self.outcome(path))]

    def outcome(self, path: Path) -> Outcome | None:
        """How a clip stands, if that is known."""
        if self._open and path == self.current and self._is_outdated:
            self._outcomes[path], self._is_outdated = Outcome.of(self._open[0]), False
        return self._outcomes.get(path)

    def worst_first(self) -> list[Path]:
        """Failures, then by the frames at stake, then those under way, and last those that need nobody."""

        def rank(path: Path) -> tuple[int, float]:
            if path in self.steps or not (outcome := self.outcome(path)):
                return 2, self.steps.get(path, _WAITING) is _WAITING
            return (0 if outcome.failure else 1 if outcome.doubts else 3), -sum(doubt.worth for doubt in outcome.doubts)

        return sorted(self.entries, key=rank)

    def add(self, entries: Sequence[Entry]) -> None:
        """List projects, and make and track those that have a video."""
        entries = [entry for entry in entries if entry.path not in self.steps]
        self.entries |= {entry.path: entry for entry in entries}
        self._keep()
        self._change_over()
        self.track([entry.path for entry in entries if entry.video and entry.path != self.current])

    def track(self, paths: Sequence[Path]) -> None:
        """After those that are waiting."""
        if paths:
            self.steps |= dict.fromkeys(paths, _WAITING)
            self.worker.submit(
                "Tracking clips", partial(self._work, [self.entries[path] for path in paths]), self._ended
            )
        self._keep()

    def pause(self) -> None:
        """What was tracked is kept."""
        self.worker.cancel()
        for path in self.steps:
            self._outcomes.pop(path, None)
        self.steps = {}
        self.worker.submit("Stopping", lambda _: None, self._ended)
        self.changed.emit()

    def clear(self) -> None:
        """The projects stay where they are."""
        self.pause()
        remember_list([], instead_of=list(self.entries))
        self.entries, self._outcomes, self._open = {}, {}, None
        self.changed.emit()

    def stop(self) -> None:
        """End the thread and its processes."""
        self._open = None
        self._workspace.opened.disconnect(self._change_over)
        self.worker.stop()

    def _work(self, entries: Sequence[Entry], job: Job) -> None:
        """In the worker."""

        @cache
        def template(path: Path) -> Template:
            with Project.open(path, read_only=True) as project:
                return Template.of(project)

        def report(steps: Mapping[Path, Step]) -> None:
            job.report(0, 0)
            job.post(partial(self._advance, job, steps))

        jobs = [Tracking(entry.path, new=entry.new_clip(template)) for entry in entries]
        count = min(max((os.cpu_count() or 1) // _CORES_EACH, 1), _MOST_AT_ONCE)
        with closing(track_in_processes(jobs, count, report)) as outcomes:
            for outcome in outcomes:
                job.post(partial(self._take, job, outcome))

    def _advance(self, job: Job, steps: Mapping[Path, Step]) -> None:
        if not job.cancelled:
            self.steps |= {path: step for path, step in steps.items() if path in self.steps}
            self.changed.emit()

    def _take(self, job: Job, outcome: Outcome) -> None:
        if job.cancelled or outcome.path not in self.entries:
            return
        self.steps.pop(outcome.path, None)
        if outcome.path != self.current:  # the person has opened it before its turn came
            self._outcomes[outcome.path] = outcome
        if not outcome.failure:
            self.entries[outcome.path] = Entry(path=outcome.path)
        self._keep()

    def _ended(self, _: None) -> None:
        self._read_unknown()
        self.changed.emit()

    def _failed(self, error: Exception) -> None:
        self.pause()
        self._workspace.fail(error)

    def _change_over(self) -> None:
        """A project that is left with frames to track is finished in the background."""
        project, left = self._workspace.project, self.current
        outcome = self.outcome(left) if left else None
        path = project.path if project else None
        if path and path not in self.entries and not self.steps:
            self.entries, self._outcomes = {entry.path: entry for entry in recall_list(path)}, {}
        self._open = (project, path) if project and path in self.entries else None
        self._is_outdated = True
        if left and left != path and left in self.entries and left not in self.steps and _has_work(outcome):
            self.track([left])
        self._read_unknown()
        self.changed.emit()

    def _follow(self) -> None:
        """The open project has changed, or has been saved under another name."""
        if not self._open:
            return
        (project, old), self._is_outdated = self._open, True
        if project.path and project.path != old:
            new, before = project.path, list(self.entries)
            moved = (entry.moved(old, new) for entry in self.entries.values())
            self.entries, self._open = {entry.path: entry for entry in moved}, (project, new)
            remember_list(list(self.entries.values()), instead_of=before)
        self.changed.emit()

    def _keep(self) -> None:
        remember_list(list(self.entries.values()), instead_of=list(self.entries))
        self.changed.emit()

    def _read_unknown(self) -> None:
        """In the thread that opens projects, so that the two never meet on a file."""
        known = {*self._outcomes, *self.steps, self.current}
        paths = [path for path in self.entries if path not in known and path.exists()]

        def read(job: Job) -> dict[Path, Outcome]:
            outcomes = {}
            for done, path in enumerate(paths):
                job.report(done, len(paths))
                outcomes[path] = _read(path)
            return outcomes

        def done(outcomes: dict[Path, Outcome]) -> None:
            self._outcomes = outcomes | self._outcomes
            self.changed.emit()

        if paths:
            self._workspace.worker.submit("Reading the clips", read, done, key="clips")


def _read(path: Path) -> Outcome:
    try:
        with Project.open(path, read_only=True) as project:
            return replace(Outcome.of(project), path=path)
    except RGBTrackError as error:
        return Outcome(path, failure=str(error))


def _has_work(outcome: Outcome | None) -> bool:
    return bool(outcome and (outcome.failure or any(doubt.reason is Reason.OPEN for doubt in outcome.doubts)))
