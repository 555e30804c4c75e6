"""Runs each measurement in a process of its own, so that none inherits caches or memory from another."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Found = TypeVar("Found")


def in_fresh_processes(function: Callable[..., Found], calls: list[Any], jobs: int = 1) -> list[Found]:
    """The function's result for each tuple of arguments. What it prints is dropped."""
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _silence, max_tasks_per_child=1) as pool:
        return [future.result() for future in [pool.submit(function, *call) for call in calls]]


def _silence() -> None:
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
