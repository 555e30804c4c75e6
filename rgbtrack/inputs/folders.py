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
_PERIODS = (0.0015, 10)
"""Seconds between frames that a camera may have."""
_NUMBER = re.compile(r"\d+")
_UNIX_TIME = re.compile(r"(?<![\d.])([1-3]\d{9})(?:[._](\d{6,9})|\.(\d+)|(\d{3}|\d{6}|\d{9}))?(?!\d)")
"""In seconds, with any fraction, or in milli-, micro- or nanoseconds."""


def list_files(folder: Path, suffixes: Collection[str] = FRAME_SUFFIXES) -> list[Path]:
    """In natural order, so that frame2 comes before frame10. Saved projects' fingerprints depend on this order."""
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() in suffixes and path.name[0] != "."]
    except OSError as error:
        raise InputError(f"{folder} cannot be read as a folder: {error.strerror}.") from error
    if all(re.fullmatch(r"\d+(\.\d+)?", file.stem) for file in files):  # times, where 1.25 comes before 1.5
        return sorted(files, key=lambda path: (Decimal(path.stem), path.name))
    return sorted(files, key=_natural)


def list_frames(folder: Path, suffixes: Collection[str] = FRAME_SUFFIXES) -> list[Path]:
    """The same in the order of time, if the names tell that."""
    files = list_files(folder, suffixes)
    if (stamps := _stamps(files)) is None:
        return files
    if len(set(stamps)) < len({re.sub(r"[^\d.]", "", file.stem) for file in files}):  # 1.1 and 1.10 are no times
        return sorted(files, key=_natural)
    return [file for _, file in sorted(zip(stamps, files, strict=True), key=lambda entry: entry[0])]


def of_kind(files: list[Path], kind: Kind) -> list[Path]:
    """Data sets keep `1-color.jpg` beside `1-depth.png`. All the files, unless some series are plainly of the kind."""
    series = defaultdict(list)
    for file in files:
        series[_NUMBER.sub("#", file.name.lower())].append(file)
    if not 1 < len(series) <= _MOST_SERIES:
        return files
    kept = {file for name, members in series.items() if _kind(name, members[0]) == kind for file in members}
    return [file for file in files if file in kept] if 2 * len(kept) >= max(map(len, series.values())) else files


def files_per_frame(folder: Path, frame_count: int, kind: Kind) -> list[Path]:
    """The masks or depth images of a folder that has one for each frame."""
    files = list_frames(folder)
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
    stamps = _stamps(files) or []
    steps = [float(b - a) for a, b in pairwise(stamps)]
    # Other steps are those of a counter, or of another unit.
    if not steps or min(steps) <= 0 or not _PERIODS[0] < np.median(steps) < _PERIODS[1]:
        return None
    return np.array([float(stamp - stamps[0]) for stamp in stamps])


def _stamps(files: list[Path]) -> list[Decimal] | None:
    found = [_UNIX_TIME.search(file.stem) or re.fullmatch(r"(\d+)\.(\d+)", file.stem) for file in files]
    parts = [(match[1], "".join(filter(None, match.groups()[1:]))) for match in found if match]
    if len(parts) < len(files):
        return None
    fractions = [fraction for _, fraction in parts]
    # A ROS stamp that was printed as its two numbers lacks the leading zeros of its nanoseconds.
    bare = max(map(len, fractions), default=0) == 9 and not any(re.match("0.", fraction) for fraction in fractions)
    return [Decimal(f"{seconds}.{fraction.zfill(9 if bare else 1)}") for seconds, fraction in parts]


def _natural(path: Path) -> tuple[str, str]:
    return _NUMBER.sub(lambda n: n[0].zfill(32), path.name.lower()), path.name


def _kind(name: str, first: Path) -> Kind:
    if named := [kind for kind, words in _WORDS.items() if re.search(words, name)]:
        return named[0]
    with suppress(InputError):
        if first.suffix.lower() == ".npy" or open_image(first).mode.startswith(("I", "F")):
            return "depth"
    return "colour"
