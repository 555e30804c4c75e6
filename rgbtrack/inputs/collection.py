"""Many clips at once: which a folder holds, and what tells them apart by name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.files import MANIFEST
from rgbtrack.inputs.folders import IMAGE_SUFFIXES, list_files
from rgbtrack.names import unused_name

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".m4v", ".mts", ".mpg")
_DEPTH, _FRAMES_EACH = 2, 10


def clips_in(path: Path) -> list[Path]:
    """A folder's videos and folders with `rgb/`, down to two folders below it. Anything else stands for itself."""
    clips = list(_clips_in(path, _DEPTH)) if path.is_dir() else []
    return clips if clips and not is_of_frames(path, len(clips)) else [path]


def is_of_frames(folder: Path, others: int) -> bool:
    """Whether a folder is a clip itself, although a few videos or projects lie among its images."""
    return len(list_files(folder, IMAGE_SUFFIXES)) > _FRAMES_EACH * others


def distinct_stems(clips: Sequence[Path]) -> list[str]:
    """Each clip's stem. Where those are alike, as many of their folders' names go in front as tell them apart."""
    stems = [clip.name if clip.is_dir() else clip.stem for clip in clips]
    folders = [[folder.name for folder in clip.parents if folder.name] for clip in clips]
    places = [(clip.parent, stem.casefold()) for clip, stem in zip(clips, stems, strict=True)]
    while True:
        counts = Counter(stem.casefold() for _, stem in {*zip(places, map(str.casefold, stems), strict=True)})
        if not (alike := [n for n, stem in enumerate(stems) if counts[stem.casefold()] > 1 and folders[n]]):
            break
        for n in alike:
            stems[n] = f"{folders[n].pop(0)}_{stems[n]}"
    names: list[str] = []
    for clip, stem, place in zip(clips, stems, places, strict=True):
        names.append(unused_name(stem + clip.suffix.replace(".", "_") * (places.count(place) > 1), names, "_"))
    return names


def _clips_in(folder: Path, depth: int) -> Iterator[Path]:
    if (folder / "rgb").is_dir():
        yield folder
    elif not (folder / MANIFEST).exists():
        yield from filter(Path.is_file, list_files(folder, VIDEO_SUFFIXES))
        for inner in sorted(folder.glob("[!.]*/")) if depth else ():
            with suppress(InputError, OSError):  # a drive's own folders may be closed to the user
                yield from _clips_in(inner, depth - 1)
