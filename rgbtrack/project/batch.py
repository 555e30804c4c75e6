"""Tracks many project files, in parallel processes or on a Dask cluster."""

import logging
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from rgbtrack.errors import InputError, RGBTrackError
from rgbtrack.project import edits
from rgbtrack.project.project import Project
from rgbtrack.project.summary import Summary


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


Job = Callable[[Path], Outcome]


def track_file(path: Path, again: bool = False) -> Outcome:
    """Track what is stale in a project, or all of it `again`. A stopped job resumes from what it committed."""
    try:
        with Project.open(path) as project:
            project.check_media()
            if again:
                project.edit(edits.retrack_all)
            project.track()
            return Outcome(path, tuple(map(Summary.of, project.tracks.values())))
    except RGBTrackError as error:
        return Outcome(path, failure=str(error))
    except Exception as error:  # one project's bug must not cost the others their night
        logging.getLogger(__name__).exception("Tracking %s failed", path)
        return Outcome(path, failure=f"Unexpected error: {error!r}")


def track_in_processes(job: Job, paths: Sequence[Path], jobs: int) -> Iterator[Outcome]:
    """Outcomes as they finish. Each project has a process of its own, so even a crash takes only that one."""
    threads = ThreadPoolExecutor(jobs)
    try:
        yield from (
            future.result() for future in as_completed([threads.submit(_in_own_process, job, p) for p in paths])
        )
    finally:
        threads.shutdown(cancel_futures=True)


def track_on_cluster(job: Job, paths: Sequence[Path], scheduler: str) -> Iterator[Outcome]:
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
        futures = {client.submit(job, path, pure=False): path for path in paths}
        for future in distributed.as_completed(futures):
            yield (
                future.result()
                if future.status == "finished"
                else Outcome(futures[future], failure=f"The job ended as '{future.status}'.")
            )


def _in_own_process(job: Job, path: Path) -> Outcome:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            return process.submit(job, path).result()
        except BrokenExecutor:
            return Outcome(path, failure="Its process died, perhaps for lack of memory. What was tracked is kept.")
