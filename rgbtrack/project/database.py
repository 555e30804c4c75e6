"""Opens a project's SQLite file for one writer at a time, and notices if something else takes its place."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path, PurePath

from rgbtrack.errors import ProjectError
from rgbtrack.locks import LockedError, locked

APPLICATION_ID = b"RGBT"
IN_USE = "is open in another window or command. Close it there first"
READ_ONLY = "cannot be written: it or its folder is read-only. Work on a copy, which `rgbtrack track -o` can make"
_PATIENCE, _TURN = 0.2, 30.0
"""Seconds to wait for a writer to close, and for a transaction or a reader's copy to end."""
_CACHE_KIB = 2**19
"""Enough to keep every page, so that a project can still be saved after its file was overwritten."""


def is_project(path: Path) -> bool:
    """By its content, whatever it is called."""
    with suppress(OSError), path.open("rb") as file:
        header = file.read(72)
        return header.startswith(b"SQLite format 3") and header[68:] == APPLICATION_ID
    return False


def database_uri(path: PurePath) -> str:
    """SQLite refuses a host after `file://`, and takes a network drive's as the start of the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file:", "file://", 1)


def in_memory(source: sqlite3.Connection | None = None) -> sqlite3.Connection:
    """An empty database, or a copy of one. One thread at a time uses it, but not always the same."""
    database = sqlite3.connect(":memory:", check_same_thread=False)
    if source:
        source.backup(database)
    return database


class DatabaseFile:
    """SQLite's own lock is not enough: POSIX drops it when this process closes any descriptor of the file."""

    def __init__(self, path: Path, read_only: bool) -> None:
        """A reader gets a copy of what is saved if a writer has the file open."""
        self._path, lock = path, path.with_name(f".{path.name}.lock")
        self._is_copy = False
        if not path.is_file():
            raise ProjectError(f"{path} cannot be opened: it is missing, or is not a file.")
        with ExitStack() as stack:
            if read_only and _is_held(lock):
                with self.undisturbed(), closing(self._on_disk()) as disk:
                    if _is_held(lock):  # a writer that has died may have left half a transaction
                        self.connection, self._is_copy = in_memory(disk), True
                        self.close = self.connection.close
                        return
            try:
                if not read_only:
                    stack.enter_context(locked(lock, _PATIENCE))
            except LockedError as error:
                raise ProjectError(f"{path} {IN_USE}.") from error
            except PermissionError as error:
                cause = f"cannot be locked. If nobody has it open, remove {lock}" if lock.exists() else READ_ONLY
                raise ProjectError(f"{path} {cause}.") from error
            except OSError as error:
                raise ProjectError(f"{path} cannot be locked for writing: {error.strerror}.") from error
            address = f"{database_uri(path)}?mode=rw"
            self.connection = sqlite3.connect(address, uri=True, timeout=_PATIENCE, check_same_thread=False)
            stack.callback(self.connection.close)
            self.connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            self._seen = path.stat()
            self.close = stack.pop_all().close

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """A writer's transactions and a reader's copy take turns. SQLite cannot see to that: the writer keeps its
        lock, and so its cache, from which it can save a project whose file was overwritten."""
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._path.with_name(f".{self._path.name}.turn"), _TURN))
            except LockedError as error:
                raise ProjectError(f"{self._path} {IN_USE}.") from error
            except OSError as error:
                raise ProjectError(f"{self._path} cannot be locked: {error.strerror}.") from error
            yield

    def note_write(self) -> None:
        """The file's new time and size are our doing."""
        with suppress(OSError):
            if os.path.samestat(now := self._path.stat(), self._seen):
                self._seen = now

    def is_ours(self) -> bool:
        """Whether the path still leads to what was opened, with nobody else's writes in it."""
        if self._is_copy:
            return True
        try:
            now, seen = self._path.stat(), self._seen
            if not os.path.samestat(now, seen):
                return False
            if (now.st_mtime_ns, now.st_size) != (seen.st_mtime_ns, seen.st_size):
                # Backups touch files, and network drives report our own writes late.
                query = "SELECT * FROM history ORDER BY step"
                with closing(self._on_disk()) as disk:
                    same = disk.execute(query).fetchall() == self.connection.execute(query).fetchall()
                if not (same and now.st_size == seen.st_size):
                    return False
                self._seen = now
        except (OSError, sqlite3.Error):
            return False
        return True

    def _on_disk(self) -> sqlite3.Connection:
        """Past SQLite's locks."""
        return sqlite3.connect(f"{database_uri(self._path)}?immutable=1", uri=True)


def _is_held(lock: Path) -> bool:
    try:
        with suppress(OSError), ExitStack() as stack:
            if lock.exists():
                stack.enter_context(locked(lock))
    except LockedError:
        return True
    return False
