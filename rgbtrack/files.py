"""Output that appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rgbtrack.errors import InputError

MANIFEST = ".rgbtrack-export.json"
"""Lists an exported folder's frames and files, so that a later export can tell that nothing else is in it."""


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a place to write a file or make a folder, which takes the place of `path` if the block succeeds."""
    try:
        path = Path(os.path.realpath(path))
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".rgbtrack-", dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            yield draft
            if draft.is_dir() and path.is_dir():
                path.rename(Path(scratch, f"{path.name}.replaced"))
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error
