"""Runs the tracker in a thread of its own, and brings its results into the project."""

import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from rgbtrack.errors import RGBTrackError
from rgbtrack.project.plan import Plan
from rgbtrack.project.project import Project
from rgbtrack.project.runner import Progress, Update, run_plan
from rgbtrack.project.summary import Summary
from rgbtrack.tracking.results import State
from rgbtrack_app.worker import Job, Worker
from rgbtrack_app.workspace import Workspace

_DELIVERY_INTERVAL = 1 / 20
"""Seconds. Results are handed over in bundles, so that the window is not flooded."""
_SETTLE_MS = 500
"""After a correction, before tracking starts again; another often follows at once."""
_SAVE_MS = 400


class Loss(NamedTuple):
    """The first `lost` frame after the object was held."""

    object_id: int
    frame: int


class _LossWatch:
    """A run that resumes within a loss does not report it again."""

    def __init__(self, plan: Plan) -> None:
        self._held = {task.object_id: not task.stored for task in reversed(plan.tasks)}
        self._checked = {(task.object_id, frame) for task in plan.tasks for _, frame, _ in task.stored}

    def loss_in(self, progress: Progress) -> Loss | None:
        """Among the frames that the checks have just reached."""
        update, loss = progress.updates[0], None  # only a run's last has more, and it reaches nothing
        id = update.object_id
        reached = {frame for _, frame, _ in update.findings if (id, frame) not in self._checked}
        self._checked.update((id, frame) for frame in reached)
        for result in sorted(update.results, key=lambda result: -abs(result.frame - progress.index)):
            if result.frame in reached and result.state is not State.RECOVERING:
                loss = loss or (Loss(id, result.frame) if result.state is State.LOST and self._held[id] else None)
                self._held[id] = result.state is State.TRACKING
        # Frames that were only in doubt when they were reached may since have turned out lost.
        earlier = {result.frame for result in update.results if result.state is State.LOST} - reached
        for step in (-1, 1):
            while loss and loss.frame + step in earlier:
                loss = Loss(id, loss.frame + step)
        return loss


class Tracking(QObject):
    """An edit during a run voids the run's further results, and the run starts again on what is then stale."""

    changed = Signal()
    finished = Signal()
    reached = Signal(object)
    """The `Frame` that was just tracked, before the playhead follows to it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.worker = Worker(self._failed)
        self.running = self.pause_on_loss = False
        self.rate = 0.0
        """Frames a second, lately."""
        self.done = self.total = 0
        self.activity: str | None = None
        """See `Progress`."""
        self._revision = -1
        self._followed: int | None = None
        self._started_on, self._amends = 0, False
        self._clock = (0.0, 0)
        self._restart = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._restart.timeout.connect(self._run)
        self._saver = QTimer(self, interval=_SAVE_MS)
        self._saver.timeout.connect(self._save)
        workspace.opened.connect(self.pause)
        workspace.changed.connect(self._after_edit)

    def start(self) -> None:
        """Track whatever is stale. The playhead follows until the person moves it, and at the end comes back."""
        self._followed = self._started_on = self._workspace.frame
        self._amends = False
        self._run()

    def toggle(self) -> None:
        """Start or pause."""
        (self.pause if self.running else self.start)()

    def pause(self) -> None:
        """Stop after the current frame. What was tracked is kept."""
        self.running, self._followed = False, None
        self._restart.stop()
        self.worker.cancel()
        self.changed.emit()

    @property
    def is_followed(self) -> bool:
        """Whether the playhead is moving with the run."""
        return self._followed == self._workspace.frame

    def let_go(self) -> None:
        """Leave the playhead to the person."""
        self._followed = None

    def reseed(self) -> None:
        """After a correction to an object that has been tracked, track again in the background.

        The run is part of the correction's step of undo.
        """
        tracks = self._workspace.project.tracks.values() if self._workspace.project else ()
        if any(track.thing.coverage.runs and track.open_frames().any() for track in tracks):
            self.running, self._followed, self._amends = True, None, True
            self._restart.start()
            self.changed.emit()

    def stop(self) -> None:
        """End the thread."""
        self.pause()
        self.worker.stop()
        self._saver.stop()

    def _run(self) -> None:
        project = self._workspace.project
        try:
            plan = project.plan(self._amends) if project else None
        except RGBTrackError as error:
            self._failed(error)
            return
        if not (project and plan and plan.tasks):
            self.pause()
            return
        self.running, self._revision, self.rate, self.activity = True, plan.revision, 0.0, None
        self.done, self.total, self._clock = 0, plan.steps, (time.monotonic(), 0)
        self.worker.submit("Tracking", partial(self._work, project, plan), self._finished, key="run")
        self._saver.start()
        self.changed.emit()

    def _work(self, project: Project, plan: Plan, job: Job) -> Loss | None:
        """In the worker. Returns the loss that it paused on, if any."""
        bundle: list[Update] = []
        progress, sent, loss, watch = None, 0.0, None, _LossWatch(plan)
        with closing(run_plan(plan, watched=True)) as run:
            try:
                for progress in run:
                    bundle += progress.updates
                    loss = found if (found := watch.loss_in(progress)) and self.pause_on_loss else None
                    if job.cancelled or loss:
                        break
                    if time.monotonic() - sent > _DELIVERY_INTERVAL or progress.updates[0].findings:
                        job.post(partial(self._take, project, replace(progress, updates=tuple(bundle))))
                        bundle, sent = [], time.monotonic()
            finally:
                if progress and bundle:
                    job.post(partial(self._take, project, replace(progress, updates=tuple(bundle))))
        return loss

    def _take(self, project: Project, progress: Progress) -> None:
        workspace = self._workspace
        try:
            if project is not workspace.project or not project.accept(progress):
                return
        except RGBTrackError as error:
            self._failed(error)
            return
        self.done, self.activity, (then, done) = progress.done, progress.activity, self._clock
        if (now := time.monotonic()) - then > 0.5:
            self.rate, self._clock = (progress.done - done) / (now - then), (now, progress.done)
        if self.is_followed and progress.frame:
            self.reached.emit(progress.frame)
            self._followed = progress.frame.index
            workspace.go_to(progress.frame.index)
        if project.revision != progress.revision:  # the run has changed the camera, and all is stale
            workspace.refresh()
        workspace.tracked.emit()
        self.changed.emit()

    def _finished(self, loss: Loss | None) -> None:
        workspace = self._workspace
        if self.is_followed and not loss:
            workspace.go_to(self._started_on)
        self.pause()
        self._save()
        assert workspace.project
        if loss:
            workspace.choose(loss.object_id)
            workspace.go_to(loss.frame)
            workspace.tell(
                f"Lost on frame {loss.frame}. Mark the object where it shows again, or press Track to go on."
            )
        else:
            summaries = [Summary.of(track) for track in workspace.project.tracks.values()]
            notes = " There are notes under Review." * any(summary.notes for summary in summaries)
            workspace.tell(f"Tracked. {'; '.join(str(replace(summary, notes=())) for summary in summaries)}.{notes}")
        workspace.refresh()
        self.finished.emit()

    def _failed(self, error: Exception) -> None:
        self.pause()
        self._saver.stop()
        self._workspace.fail(error)

    def _save(self) -> None:
        """Results reach the disk even while the tracker is silent, in a long search or after a pause."""
        if not self.worker.jobs:
            self._saver.stop()
        try:
            if self._workspace.project:
                self._workspace.project.flush()
        except RGBTrackError as error:
            self._failed(error)
        self.changed.emit()

    def _after_edit(self) -> None:
        if self.running and self._workspace.project and self._workspace.project.revision != self._revision:
            self.worker.cancel()
            self._restart.start()
