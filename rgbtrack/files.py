"""Output that appears whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from rgbtrack.errors import InputError
from rgbtrack.locks import LockedError, locked

MANIFEST = ".rgbtrack-export.json"
"""Says what an exported folder is an export of, and lists its frames and files."""
SCRATCH = re.compile(r"\.rgbtrack-[0-9a-f]{16}(\.lock)?")
"""The name of a scratch folder, or of the lock that says that it is in use."""


@contextmanager
def whole_file(path: Path, obsolete: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a place to write a file or make a folder, which takes the place of `path` if the block succeeds.

    A folder that exists stays, since a shell may be in it. Its files stay too, but for namesakes and the `obsolete`.
    """
    try:
        path = Path(os.path.realpath(path))
        refuse_read_only(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with _scratch_in(path if path.is_dir() else path.parent) as scratch:
            draft = scratch / ("new" if path.is_dir() else path.name)
            yield draft
            if draft.is_dir() and path.is_dir():
                _merge(draft, path, [path / name for name in obsolete])
                return
            if path.is_file():
                with suppress(OSError):  # not every file system has modes
                    shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


def check_writable(folder: Path, output: Path) -> None:
    """Make the folder that an output goes into, and prove that it can be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}.") from error


def refuse_read_only(path: Path) -> None:
    """A rename would replace such a file without asking."""
    if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"{path} is read-only. Choose another name.")


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """Not `mkdtemp`'s: on Windows, what is moved out of that stays private. Those of killed processes are removed."""
    for lock in folder.glob(".rgbtrack-*.lock"):
        if SCRATCH.fullmatch(lock.name):
            with suppress(LockedError, OSError), locked(lock):
                shutil.rmtree(lock.with_suffix(""))
    scratch = folder / f".rgbtrack-{secrets.token_hex(8)}"
    with locked(scratch.with_suffix(".lock"), patience=5):
        try:
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _merge(draft: Path, folder: Path, obsolete: list[Path]) -> None:
    """By renames, which are taken back if one fails."""
    new = {folder / file.relative_to(draft): file for file in draft.rglob("*") if not file.is_dir()}
    old = [file for file in dict.fromkeys([*obsolete, *new]) if file.is_file() or file.is_symlink()]
    for parent in {file.parent for file in new}:
        if parent.resolve() != parent:
            raise InputError(f"{parent} is, or lies in, a link to another folder. Nothing is written through it.")
    for file in old:
        refuse_read_only(file)
    moves = [(file, draft.with_name(str(n))) for n, file in enumerate(old)] + [(file, to) for to, file in new.items()]
    with ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()
    for emptied in sorted({parent for file in old for parent in file.parents if folder in parent.parents})[::-1]:
        with suppress(OSError):
            emptied.rmdir()
