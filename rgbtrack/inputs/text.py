"""Small text files, and the numbers in them."""

import re
from pathlib import Path

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError

MAX_TEXT_BYTES = 2**20
MAX_TABLE_BYTES = 2**28
"""For files with an entry for each frame."""


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """A small UTF-8 file, with or without a byte-order mark."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file.")
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than {limit // 2**20} MB, the limit for this kind of file.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text.") from error


def parse_numbers(text: str, source: str, allow_nan: bool = False) -> Floats:
    """Every number of a text, in order. Spaces, commas, semicolons and brackets separate; `#` starts a comment."""
    numbers = []
    for line_number, line in enumerate(text.splitlines(), 1):
        for word in re.findall(r"""[^\s,;\[\]()"']+""", line.partition("#")[0].replace("−", "-")):
            try:
                numbers.append(float(word))
            except ValueError:
                raise InputError(f"{source}, line {line_number}: expected a number, found {word[:40]!r}.") from None
            if not (np.isfinite(numbers[-1]) or (allow_nan and np.isnan(numbers[-1]))):
                raise InputError(f"{source}, line {line_number}: {word[:40]!r} is not a finite number.")
    return np.array(numbers)
