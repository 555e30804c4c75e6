"""Tracks many project files, in parallel processes or on a Dask cluster. No job outlives the command."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path

from rgbtrack.errors import InputError, RGBTrackError
from rgbtrack.project import edits
from rgbtrack.project.project import Project
from rgbtrack.project.store import Store
from rgbtrack.project.summary import Summary

_SPAWN = multiprocessing.get_context("spawn")
_GRACE = 2.0
"""Seconds in which a worker that is no longer wanted may close its project. What it has committed is safe anyway."""
WAIT_FOR_WORKERS = 30


@dataclass(frozen=True)
class Outcome:
    """What became of one project."""

    path: Path
    summaries: tuple[Summary, ...] = ()
    failure: str | None = None

    @property
    def needs_attention(self) -> bool:
        """Whether a person should open it."""
        return not self.summaries or any(summary.to_check for summary in self.summaries)


def track_file(path: Path, again: bool, is_cancelled: Callable[[], bool]) -> Outcome:
    """Track what is stale in a project, or all of it `again`. A stopped job resumes from what it committed."""

    def report(_: object) -> None:
        if is_cancelled():
            raise RGBTrackError("It was cancelled.")

    try:
        with Project.open(path) as project:
            project.check_media()
            if again:
                project.edit(edits.retrack_all)
            project.track(report)
            return Outcome(path, tuple(map(Summary.of, project.tracks.values())))
    except RGBTrackError as error:
        return Outcome(path, failure=str(error))
    except Exception as error:  # one project's bug must not cost the others their night
        logging.getLogger(__name__).exception("Tracking %s failed", path)
        return Outcome(path, failure=f"Unexpected error: {error!r}")


def track_in_processes(paths: Sequence[Path], again: bool, jobs: int) -> Generator[Outcome]:
    """Outcomes as they finish. Each project has a process of its own, so even a crash takes only that one."""
    lifeline, our_end = _SPAWN.Pipe(duplex=False)
    threads = ThreadPoolExecutor(jobs, initializer=_keep_interrupts_from_children)
    try:
        for future in as_completed([threads.submit(_in_own_process, path, again, lifeline) for path in paths]):
            yield future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        our_end.close()
        threads.shutdown()


def track_on_cluster(
    paths: Sequence[Path], again: bool, scheduler: str, tell: Callable[[str], None]
) -> Generator[Outcome]:
    """Outcomes as they finish. The workers need RGBTrack, and the files at the same paths."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("A cluster needs Dask. Install RGBTrack with its extra: pip install '.[cluster]'.") from error
    try:
        client = distributed.Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"The Dask scheduler at {scheduler} cannot be reached: {error}") from error
    with client:
        futures = {client.submit(_on_dask_worker, path, again, pure=False): path for path in paths}
        if not client.nthreads():  # an adaptive cluster starts its first worker only now
            tell(f"The cluster at {scheduler} has no workers. Waiting up to {WAIT_FOR_WORKERS} s for one.")
            try:
                client.wait_for_workers(1, WAIT_FOR_WORKERS)
            except TimeoutError as error:
                raise InputError(f"The cluster at {scheduler} has no workers. Start one, and try again.") from error
        for future in distributed.as_completed(futures):
            yield (
                future.result()
                if future.status == "finished"
                else Outcome(futures[future], failure=f"The job ended as '{future.status}'.")
            )


def _on_dask_worker(path: Path, again: bool) -> Outcome:
    """Dask cannot stop a running task. It marks it, once its client has cancelled it or is gone."""
    import distributed

    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return track_file(path, again, lambda: task.state == "cancelled")


def _keep_interrupts_from_children() -> None:
    """A process inherits its thread's mask. Ctrl+C would otherwise reach one in the middle of its imports."""
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # starting that clears the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _in_own_process(path: Path, again: bool, lifeline: Connection) -> Outcome:
    receiver, sender = _SPAWN.Pipe(duplex=False)
    process = _SPAWN.Process(target=_work, args=(path, again, sender, lifeline))
    with sender:
        process.start()
    try:
        return receiver.recv()
    except EOFError:
        process.join()
        with suppress(RGBTrackError):  # this tidies its lock and journal away
            Store(path).close()
        return Outcome(path, failure="Its process died, perhaps for lack of memory. What was tracked is kept.")
    finally:
        process.join()


def _work(path: Path, again: bool, sender: Connection, lifeline: Connection) -> None:
    """The other end of `lifeline` closes when the command ends, however it does."""

    def end_with_the_command() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        ended.set()
        time.sleep(_GRACE)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ended = threading.Event()
    threading.Thread(target=end_with_the_command, daemon=True).start()
    outcome = track_file(path, again, ended.is_set)
    with suppress(OSError):
        sender.send(outcome)
