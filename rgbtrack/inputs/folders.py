"""Folders with a file for each frame, and what the files' names tell."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError
from rgbtrack.inputs.images import open_image

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
FRAME_SUFFIXES = {*IMAGE_SUFFIXES, ".npy"}

Kind = Literal["colour", "depth", "mask", "other"]
_WORDS: dict[Kind, str] = {
    "mask": "mask|label|(?<![a-z])seg(?!ment#)",
    "colour": "colou?r|rgb(?!d)",
    "depth": "depth|disp(arity|(?![a-z]))",
    "other": "normal|nocs|coord|confidence",
}
_MOST_SERIES = 8
_NUMBER = re.compile(r"\d+")
_UNIX_TIME = re.compile(r"(?<![\d.])([1-3]\d{9})(?:[._](\d{6,9})|\.(\d+)|(\d{3}|\d{6}|\d{9}))?(?!\d)")
"""In seconds, with any fraction, or in milli-, micro- or nanoseconds."""


def list_files(folder: Path, suffixes: Collection[str] = FRAME_SUFFIXES) -> list[Path]:
    """A folder's per-frame files in natural order, so that frame2 comes before frame10."""
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() in suffixes and path.name[0] != "."]
    except OSError as error:
        raise InputError(f"{folder} cannot be read as a folder: {error.strerror}.") from error
    if all(re.fullmatch(r"\d+(\.\d+)?", file.stem) for file in files):  # times, where 1.25 comes before 1.5
        return sorted(files, key=lambda path: (Decimal(path.stem), path.name))
    return sorted(files, key=lambda path: (_NUMBER.sub(lambda n: n[0].zfill(32), path.name.lower()), path.name))


def of_kind(files: list[Path], kind: Kind) -> list[Path]:
    """Data sets keep `1-color.jpg` beside `1-depth.png`. All the files, unless some series are plainly of the kind."""
    series = defaultdict(list)
    for file in files:
        series[_NUMBER.sub("#", file.name.lower())].append(file)
    if not 1 < len(series) <= _MOST_SERIES:
        return files
    kept = {file for name, members in series.items() if _kind(name, members[0]) == kind for file in members}
    return [file for file in files if file in kept] if len(kept) * _MOST_SERIES >= len(files) else files


def files_per_frame(folder: Path, frame_count: int, kind: Kind) -> list[Path]:
    """The masks or depth images of a folder that has one for each frame."""
    files = list_files(folder)
    files = files if len(files) == frame_count else of_kind(files, kind)
    if len(files) != frame_count:
        raise InputError(f"{folder} holds {len(files)} images, but the clip has {frame_count} frames; each needs one.")
    return files


def refuse_interleaved(files: list[Path]) -> None:
    """Two views of each moment, such as `1-left.png` and `1-right.png`, are no clip."""
    twins = [(a, b) for a, b in pairwise(files) if _NUMBER.findall(a.stem) == _NUMBER.findall(b.stem) != []]
    if len(twins) > 1 and 2 * len(twins) >= len(files):
        a, b = twins[0]
        raise InputError(f"{a.parent} holds several pictures of each frame, as {a.name} and {b.name}. Keep one series.")


def times_in_names(files: list[Path]) -> Floats | None:
    """Seconds from the first, if each name holds a Unix time or is a number of seconds with a fraction."""
    stamps = []
    for file in files:
        if unix := _UNIX_TIME.search(file.stem):
            stamps.append(Decimal(f"{unix[1]}.{unix[2] or unix[3] or unix[4] or 0}"))
        elif re.fullmatch(r"\d+\.\d+", file.stem):
            stamps.append(Decimal(file.stem))
        else:
            return None
    # Steps that no camera is fast enough for are frame numbers that follow the time of the take.
    steps = {b - a for a, b in pairwise(stamps)}
    return np.array([float(stamp - stamps[0]) for stamp in stamps]) if steps and min(steps) > 1e-4 else None


def _kind(name: str, first: Path) -> Kind:
    if named := [kind for kind, words in _WORDS.items() if re.search(words, name)]:
        return named[0]
    with suppress(InputError):
        if first.suffix.lower() == ".npy" or open_image(first).mode.startswith(("I", "F")):
            return "depth"
    return "colour"
