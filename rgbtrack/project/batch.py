"""Tracks many project files, in parallel processes or on a Dask cluster. No job outlives the command."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, SimpleQueue

from rgbtrack.errors import InputError, RGBTrackError
from rgbtrack.project.jobs import Job, Outcome, Step, carry_out
from rgbtrack.project.store import Store

_SPAWN = multiprocessing.get_context("spawn")
_GRACE = 2.0
"""Seconds in which a worker that is no longer wanted may close its project. What it has committed is safe anyway."""
WAIT_FOR_WORKERS = 30
_PULSE = 0.2
"""Seconds between reports."""


def track_in_processes(
    jobs: Sequence[Job], count: int, report: Callable[[Mapping[Path, Step]], None] = lambda _: None
) -> Generator[Outcome]:
    """Outcomes as they finish, from `count` processes at a time. A crash takes only the job that it came in.

    A process goes on from one job to the next, since loading the networks takes as long as a short clip.
    `report` gets the steps of the running jobs a few times a second, and may raise to cancel.
    """
    lifeline, our_end = _SPAWN.Pipe(duplex=False)
    waiting, news, steps = deque(jobs), SimpleQueue[Outcome](), dict[Path, Step]()
    with ThreadPoolExecutor(count, initializer=_keep_interrupts_from_children) as threads:
        try:
            servers = [threads.submit(_serve, waiting, lifeline, steps, news) for _ in jobs[:count]]
            while not all(server.done() for server in servers) or not news.empty():
                report(dict(steps))
                with suppress(Empty):
                    yield news.get(timeout=_PULSE)
            for server in servers:
                server.result()
        finally:
            waiting.clear()
            our_end.close()


def track_on_cluster(jobs: Sequence[Job], scheduler: str, tell: Callable[[str], None]) -> Generator[Outcome]:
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
        futures = {client.submit(_on_dask_worker, job, pure=False): job.path for job in jobs}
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


def _on_dask_worker(job: Job) -> Outcome:
    """Dask cannot stop a running task. It marks it, once its client has cancelled it or is gone."""
    import distributed

    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return carry_out(job, lambda _: _stop_if(task.state == "cancelled"))


def _keep_interrupts_from_children() -> None:
    """A process inherits its thread's mask. Ctrl+C would otherwise reach one in the middle of its imports."""
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # starting that clears the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _serve(waiting: deque[Job], lifeline: Connection, steps: dict[Path, Step], news: SimpleQueue[Outcome]) -> None:
    """Hand jobs to a process, and to a new one if that dies."""
    while job := _next_of(waiting):
        ours, theirs = _SPAWN.Pipe()
        process = _SPAWN.Process(target=_work, args=(theirs, lifeline))
        with theirs:
            process.start()
        try:
            while job:
                steps[job.path] = Step("Starting")
                ours.send(job)
                while isinstance(message := ours.recv(), Step):
                    steps[job.path] = message
                del steps[job.path]
                news.put(message)
                job = _next_of(waiting)
        except (EOFError, OSError):
            assert job
            process.join()
            with suppress(RGBTrackError):  # this tidies its lock and journal away
                Store(job.path).close()
            del steps[job.path]
            news.put(
                Outcome(job.path, failure="Its process died, perhaps for lack of memory. What was tracked is kept.")
            )
        finally:
            ours.close()
            process.join()


def _next_of(waiting: deque[Job]) -> Job | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


def _work(parent: Connection, lifeline: Connection) -> None:
    """The other end of `lifeline` closes when the command ends, however it does."""

    def end_with_the_command() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        ended.set()
        time.sleep(_GRACE)
        os._exit(1)

    def report(step: Step) -> None:
        _stop_if(ended.is_set())
        with suppress(OSError):
            parent.send(step)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ended = threading.Event()
    threading.Thread(target=end_with_the_command, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            parent.send(carry_out(parent.recv(), report))


def _stop_if(is_cancelled: bool) -> None:
    if is_cancelled:
        raise RGBTrackError("It was cancelled.")
