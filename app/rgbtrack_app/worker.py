"""A thread that works through jobs, so that the window never waits."""

from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from PySide6.QtCore import Qt, QThread, Signal

Value = TypeVar("Value")


class CancelledError(Exception):
    """Raised inside a job that is no longer wanted."""


@dataclass(eq=False)
class Job:
    """One piece of work. Its own code calls `report` and `post`."""

    worker: "Worker"
    label: str
    work: Callable[["Job"], Any]
    done: Callable[[Any], None]
    failed: Callable[[Exception], None]
    key: str | None
    discard: Callable[[Any], None] | None
    cancelled: bool = False

    def report(self, done: int, total: int) -> None:
        """Show progress, and stop here if the job was cancelled."""
        if self.cancelled:
            raise CancelledError
        self.worker.progress = (done, total)

    def post(self, call: Callable[[], None]) -> None:
        """Have something called in the window's thread."""
        self.worker.posted.emit(call)


class Worker(QThread):
    """Runs jobs in order, and calls their `done` or `failed` in the window's thread unless they were cancelled."""

    posted = Signal(object)
    busy_changed = Signal()

    def __init__(self, failed: Callable[[Exception], None]) -> None:
        super().__init__()
        self._failed = failed
        self._queue: SimpleQueue[Job | None] = SimpleQueue()
        self.jobs: list[Job] = []
        """Running or waiting."""
        self.progress = (0, 0)
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        label: str,
        work: Callable[[Job], Value],
        done: Callable[[Value], None],
        failed: Callable[[Exception], None] | None = None,
        key: str | None = None,
        discard: Callable[[Value], None] | None = None,
    ) -> None:
        """Add a job, which supersedes any with the same `key`. `discard` gets a result that is no longer wanted."""
        if key:
            self.cancel(key)
        self.jobs.append(job := Job(self, label, work, done, failed or self._failed, key, discard))
        self._queue.put(job)
        self.start()
        self.busy_changed.emit()

    def cancel(self, key: str | None = None) -> None:
        """Drop the jobs with this key, or all."""
        for job in self.jobs:
            job.cancelled |= key is None or job.key == key
        self.busy_changed.emit()

    @property
    def activity(self) -> str | None:
        """The label of the first job that is still wanted."""
        return next((job.label for job in self.jobs if not job.cancelled), None)

    def stop(self) -> None:
        """Cancel everything, and wait for the thread to end."""
        self.cancel()
        if self.isRunning():
            self._queue.put(None)
            self.wait()

    def run(self) -> None:
        """The thread's loop."""
        while (job := self._queue.get()) is not None:
            self._carry_out(job)

    def _carry_out(self, job: Job) -> None:
        self.progress = (0, 0)
        try:
            job.report(0, 0)
            value = job.work(job)
        except Exception as caught:  # every failure goes to the window, which shows it
            error = caught
            job.post(lambda: self._finish(job, lambda: None if job.cancelled else job.failed(error)))
        else:
            job.post(
                lambda: self._finish(job, lambda: (job.discard or id)(value) if job.cancelled else job.done(value))
            )

    def _finish(self, job: Job, outcome: Callable[[], object]) -> None:
        self.jobs.remove(job)
        try:
            outcome()
        finally:
            self.busy_changed.emit()

    def _call(self, call: Callable[[], None]) -> None:
        call()
