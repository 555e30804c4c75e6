"""The `.rgbtrack` file: a history of documents and the results that they point at, in SQLite."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from rgbtrack.errors import FileLostError, ProjectError
from rgbtrack.files import whole_file
from rgbtrack.inputs.clip import MAX_FRAMES
from rgbtrack.project.database import APPLICATION_ID, IN_USE, READ_ONLY, DatabaseFile, in_memory
from rgbtrack.project.document import Document
from rgbtrack.project.migration import FINDINGS_SCHEMA, MIGRATIONS
from rgbtrack.project.rows import Row, from_row, to_row
from rgbtrack.tracking.results import Result

SUFFIX = ".rgbtrack"
FORMAT_VERSION = 6
_APPLICATION_ID = int.from_bytes(APPLICATION_ID)

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE history (
    step INTEGER PRIMARY KEY, label TEXT NOT NULL, document TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE results (
    run INTEGER NOT NULL, object INTEGER NOT NULL, frame INTEGER NOT NULL, state TEXT NOT NULL,
    confidence REAL NOT NULL, visible_share REAL NOT NULL, pose BLOB, checks TEXT NOT NULL, event TEXT, mask BLOB,
    error_mm REAL, error_deg REAL, origin TEXT, origin_focal REAL, PRIMARY KEY (run, object, frame)
);
{FINDINGS_SCHEMA};
"""
_CAUSES = {
    sqlite3.SQLITE_BUSY: IN_USE,
    sqlite3.SQLITE_FULL: "cannot be written: the disk is full. What was saved before is intact",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk is full or failing. What was saved before is intact",
    sqlite3.SQLITE_READONLY: READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: it is missing, or it or its folder is not writable",
    sqlite3.SQLITE_NOTADB: "is not an RGBTrack project",
}


@dataclass(frozen=True)
class Entry:
    """A document, and the edit that led to it."""

    step: int
    label: str
    document: Document


class Store:
    """An open project file, or one in memory. A writer holds the file's lock until it is closed."""

    def __init__(self, path: Path | None, read_only: bool = False) -> None:
        self.path = path and path.resolve()
        self._folder = self.path and self.path.parent
        self._read_only, self._is_lost = read_only, False
        with self._explained():
            self._file = self.path and DatabaseFile(self.path, read_only)
        self._database = self._file.connection if self._file else in_memory()
        try:
            with self._explained(), self._writing():
                self._prepare(read_only)
        except ProjectError:
            self.close()
            raise

    def close(self) -> None:
        """Release the file."""
        (self._file or self._database).close()

    def check_file(self) -> None:
        """Raise `FileLostError` if what is written would no longer be found at `path`."""
        if self._file and not self._file.is_ours():
            with self._explained():
                self._leave_file()
            self._is_lost = True
        if self._is_lost:
            raise FileLostError(f"{self.path} was moved, deleted or replaced while it was open.")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What is written inside reaches the disk whole at the end, or not at all."""
        self.check_file()
        try:
            with self._explained(), self._writing(), self._database:
                yield
        finally:
            if self._file:
                self._file.note_write()

    def current(self) -> Entry:
        """The newest entry that is not undone."""
        return self._entries("WHERE NOT undone ORDER BY step DESC LIMIT 1")[0]

    def entries(self) -> list[Entry]:
        """The whole history."""
        return self._entries("ORDER BY step")

    def labels(self) -> tuple[str | None, str | None]:
        """The edits that undo and redo would act on."""
        with self._explained():
            return self._database.execute(
                """SELECT (SELECT label FROM history WHERE NOT undone AND step > (SELECT min(step) FROM history)
                           ORDER BY step DESC), (SELECT label FROM history WHERE undone ORDER BY step)"""
            ).fetchone()

    def push(self, label: str, document: Document) -> None:
        """Add an entry after the current one, in place of those that were undone."""
        self._database.execute("DELETE FROM history WHERE undone")
        self._database.execute("INSERT INTO history (label, document) VALUES (?, ?)", (label, self._text(document)))

    def rewrite(self, step: int, document: Document) -> None:
        """Change an entry in place."""
        self._database.execute("UPDATE history SET document = ? WHERE step = ?", (self._text(document), step))

    def upgrade(self, entries: Sequence[Entry], moved: Callable[[Result], Result | None] | None) -> None:
        """Rewrite entries, and any results, in a transaction of their own. A reader does so in a copy."""
        if self._read_only and self._file:
            self._leave_file()
        self._database.execute("PRAGMA query_only = OFF")
        with self.transaction():
            for entry in entries:
                self.rewrite(entry.step, entry.document)
            if moved:
                self._move_results(moved)
        self._database.execute(f"PRAGMA query_only = {self._read_only:d}")

    def undo(self) -> None:
        """Step back."""
        self._database.execute(
            "UPDATE history SET undone = 1 WHERE step = (SELECT max(step) FROM history WHERE NOT undone)"
        )

    def redo(self) -> None:
        """Step forward."""
        self._database.execute(
            "UPDATE history SET undone = 0 WHERE step = (SELECT min(step) FROM history WHERE undone)"
        )

    def forget_all_but(self, steps: int) -> None:
        """Drop old history, and the runs that no remaining document points at."""
        self._database.execute("DELETE FROM history WHERE step <= ?", (self.current().step - steps,))
        used = {run for entry in self.entries() for thing in entry.document.objects for run in thing.coverage.runs}
        stored = {run for (run,) in self._database.execute("SELECT DISTINCT run FROM results")}
        self._database.executemany("DELETE FROM results WHERE run = ?", [(run,) for run in stored - used])
        self._database.execute(
            """DELETE FROM findings WHERE key NOT IN (SELECT key FROM findings WHERE run IN (SELECT run FROM results)
                                                     UNION SELECT origin FROM results WHERE origin IS NOT NULL)"""
        )

    def unused_run(self) -> int:
        """A number that no stored result has."""
        with self._explained():
            return self._database.execute("SELECT coalesce(max(run), 0) + 1 FROM results").fetchone()[0]

    def write_results(self, run: int, results: Sequence[tuple[int, Result]]) -> None:
        """Store results with their objects' ids."""
        rows = [(run, id, *to_row(result)) for id, result in results]
        if rows:
            self._database.executemany(f"INSERT OR REPLACE INTO results VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def read_results(self, run: int, id: int, frames: range) -> Iterator[Result]:
        """One run's results for an object over a range."""
        query = (
            f"SELECT {', '.join(Row._fields)} FROM results WHERE run = ? AND object = ? AND frame >= ? AND frame < ?"
        )
        with self._explained():
            for columns in self._database.execute(query, (run, id, frames.start, frames.stop)):
                yield from_row(Row(*columns))

    def write_findings(self, run: int, rows: Sequence[tuple[str, int, str]]) -> None:
        """Store findings, each with its key and frame."""
        self._database.executemany(
            "INSERT OR REPLACE INTO findings (key, frame, finding, run) VALUES (?, ?, ?, ?)",
            [(*row, run) for row in rows],
        )

    def read_findings(self, prefix: str) -> list[tuple[str, int, str]]:
        """The rows whose keys begin with a digest."""
        with self._explained():
            query = "SELECT key, frame, finding FROM findings WHERE key >= ? AND key < ?"
            return self._database.execute(query, (prefix, prefix + "~")).fetchall()

    def read_finding(self, key: str, frame: int) -> str | None:
        """One of them."""
        with self._explained():
            query = "SELECT finding FROM findings WHERE key = ? AND frame = ?"
            return next((text for (text,) in self._database.execute(query, (key, frame))), None)

    def copy_to(self, path: Path) -> "Store":
        """Write the whole project to another file, and open that."""
        if path.exists():
            Store(path).close()  # only a project that nobody has open may be replaced
        folder = path.resolve().parent
        texts = [(entry.document.model_dump_json(context=folder), entry.step) for entry in self.entries()]
        with self._explained(path), whole_file(path) as draft, closing(sqlite3.connect(draft)) as copy, copy:
            self._database.backup(copy)
            copy.execute("PRAGMA secure_delete = ON")  # the old paths may be absolute
            copy.executemany("UPDATE history SET document = ? WHERE step = ?", texts)
        return Store(path)

    def _prepare(self, read_only: bool) -> None:
        execute = self._database.execute
        execute("PRAGMA trusted_schema = OFF")
        if self._file is None:
            self._database.executescript(_SCHEMA)
            return
        if execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise ProjectError(f"{self.path} is not an RGBTrack project.")
        if (version := execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise ProjectError(
                f"{self.path} has format {version}, from a newer RGBTrack; this one reads up to {FORMAT_VERSION}."
            )
        scripted = execute("SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view')").fetchone()
        if scripted or execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise ProjectError(f"{self.path} is damaged. It was left as it is.")
        execute("PRAGMA locking_mode = EXCLUSIVE")
        if read_only and version < FORMAT_VERSION:  # a reader migrates a copy
            self._leave_file()
            execute = self._database.execute
        if version < FORMAT_VERSION:
            with self._database:
                execute("BEGIN EXCLUSIVE")
                for migrate in MIGRATIONS[version - 1 :]:
                    migrate(self._database)
                execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        if read_only:
            execute("PRAGMA query_only = ON")
        elif (
            self._file
        ):  # a write that is rolled back takes the lock, and proves that the file and its folder are writable
            execute("BEGIN EXCLUSIVE")
            execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self._database.rollback()
            self._file.note_write()

    def _writing(self) -> AbstractContextManager[None]:
        return self._file.undisturbed() if self._file and not self._read_only else nullcontext()

    def _move_results(self, moved: Callable[[Result], Result | None]) -> None:
        for run, id in self._database.execute("SELECT DISTINCT run, object FROM results").fetchall():
            results = [(id, new) for old in self.read_results(run, id, range(MAX_FRAMES)) if (new := moved(old))]
            self._database.execute("DELETE FROM results WHERE run = ? AND object = ?", (run, id))
            self.write_results(run, results)

    def _leave_file(self) -> None:
        assert self._file
        self._database = in_memory(self._database)
        self._file.close()
        self._file = None

    def _entries(self, clause: str) -> list[Entry]:
        with self._explained():
            rows = self._database.execute(f"SELECT step, label, document FROM history {clause}").fetchall()
            if not rows:
                raise ValueError("it holds no document")
            return [
                Entry(step, label, Document.model_validate_json(text, context=self._folder))
                for step, label, text in rows
            ]

    def _text(self, document: Document) -> str:
        return document.model_dump_json(context=self._folder)

    @contextmanager
    def _explained(self, path: Path | None = None) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError, TypeError, KeyError) as error:
            cause = _CAUSES.get(
                getattr(error, "sqlite_errorcode", 0) & 0xFF, f"is damaged ({str(error).splitlines()[0]})"
            )
            raise ProjectError(f"{path or self.path or 'The project'} {cause}.") from error
