"""Tracks clips from a project of another clip, with no seed: where they show its object, and where they do not."""

import argparse
import time
from contextlib import suppress
from fnmatch import fnmatch
from itertools import permutations
from pathlib import Path

from benchmarks.measure import Case, command_for, load_scorer
from benchmarks.processes import in_fresh_processes
from benchmarks.sequence import Sequence
from rgbtrack.cli.main import main as rgbtrack
from rgbtrack.cli.main import tune_process
from rgbtrack.project.project import Project
from rgbtrack.tracking.results import State

_CAMERAS = (1222, 3562, 6181)
_SCANS = ((2, 4), (4, 11), (11, 12), (12, 15), (15, 19), (19, 2), (10, 18), (18, 10))
PAIRS = {
    "present": [
        ("mustard0", "prague_mustard"),
        *((f"toy_{toy}_{a}", f"toy_{toy}_{b}") for toy in ("arch", "block") for b, a in permutations(_CAMERAS, 2)),
    ],
    "more": [
        ("prague_mustard", "mustard0"),
        *((f"rendered_{a:03d}", f"rendered_{b:03d}") for a, b in _SCANS),
    ],
    "absent": [
        ("mustard0", "toy_block_1222"),
        ("mustard0", "visp_dragon"),
        ("toy_block_3562", "prague_rubik"),
        ("toy_block_6181", "visp_lego"),
        ("toy_arch_1222", "mustard0"),
        ("visp_cube", "prague_rubik"),
        ("prague_steel", "toy_block_6181"),
        ("ma_block", "toy_block_3562"),
        ("opencv_box", "realman_box"),
        ("mug_in_hand", "visp_cube_hand"),
    ],
    "siblings": [
        (f"rendered_{a:03d}", f"rendered_{b:03d}") for a, b in ((14, 24), (14, 6), (9, 8), (7, 22), (16, 17), (1, 13))
    ],
}
"""Sources and targets. Siblings are parts of one kind with other dimensions, so the object is absent there too."""


def folder_of(data: Path, name: str) -> Path:
    """In any of the corpora."""
    return next(folder for corpus in (".", "wild", "rendered") if (folder := data / corpus / name).is_dir())


def track_own(data: Path, name: str, work: Path) -> None:
    """From its first mask. The project is kept in `work`, and reused."""
    if not (project := work / f"{name}.rgbtrack").exists():
        with suppress(SystemExit):
            rgbtrack(command_for(Case(name, folder_of(data, name)), project))


def track_like(data: Path, source: str, target: str, work: Path) -> float:
    """Returns the seconds that the whole command took."""
    folder, start = folder_of(data, target), time.perf_counter()
    options = ["--like", work / f"{source}.rgbtrack", "--camera", folder / "cam_K.txt", "-o", work / source / target]
    with suppress(SystemExit):
        rgbtrack([str(word) for word in ("track", Sequence(folder).path("video"), *options)])
    return time.perf_counter() - start


def describe(data: Path, target: str, path: Path, is_there: bool) -> str:
    """`held` and `silently_wrong`, or the number of `tracking` frames."""
    with Project.open(path, read_only=True) as project:
        track, scorer = project.tracks[1], load_scorer(data)
    if not is_there:
        return f"{track.where(State.TRACKING).sum()} tracking, {track.where(State.LOST).sum()} lost of {len(track)}"
    rows = {frame: (track.state(frame), track.pose(frame)) for frame in range(len(track))}
    return "{held:.3f}, {silently_wrong:.3f}".format(**scorer.score(scorer.Reference(folder_of(data, target)), rows))


def main() -> None:
    """Print a row for each pair."""
    parser = argparse.ArgumentParser("python -m benchmarks.finding", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of sequences; score.py lies beside it")
    parser.add_argument("suites", nargs="+", choices=PAIRS)
    parser.add_argument("--only", default="*", help="the targets' names")
    parser.add_argument("--jobs", type=int, default=1, help="clips at once")
    parser.add_argument("--work", type=Path, default=Path("build/finding"), help="empty it when tracking changes")
    arguments = parser.parse_args()
    tune_process()
    data, work = arguments.data, arguments.work
    pairs = [(a, b, suite in ("present", "more")) for suite in arguments.suites for a, b in PAIRS[suite]]
    pairs = [pair for pair in pairs if fnmatch(pair[1], arguments.only)]
    owners = dict.fromkeys(name for a, b, is_there in pairs for name in (a, b)[: 1 + is_there])
    in_fresh_processes(track_own, [(data, name, work) for name in owners], arguments.jobs)
    times = in_fresh_processes(track_like, [(data, a, b, work) for a, b, _ in pairs], arguments.jobs)
    print("| From | To | held, wrong | from its own mask | seconds |")
    for (source, target, is_there), seconds in zip(pairs, times, strict=True):
        found = describe(data, target, next((work / source / target).glob("*.rgbtrack")), is_there)
        own = describe(data, target, work / f"{target}.rgbtrack", True) if is_there else ""
        print(f"| {source} | {target} | {found} | {own} | {seconds:.0f} |")


if __name__ == "__main__":
    main()
