"""Locks that end with their process, each on a file of its own."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class LockedError(Exception):
    """Someone else holds the lock."""


@contextmanager
def locked(file: Path, patience: float = 0.0) -> Iterator[None]:
    """Hold `file`, which exists only meanwhile. Any thread may let go of it."""
    import filelock  # it would slow the start of commands that write nothing

    try:
        # Open to all, or one that a crash has left would shut out the other users of a shared folder.
        held = filelock.FileLock(file, patience, mode=0o666, thread_local=False).acquire()
    except filelock.Timeout as error:
        raise LockedError from error
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there the library removes it
                file.unlink()
