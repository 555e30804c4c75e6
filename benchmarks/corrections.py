"""Plays a person who goes down the review list, and counts the corrections that each clip needs."""

import argparse
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Case, command_for, load_scorer
from benchmarks.processes import in_fresh_processes
from rgbtrack.cli.main import main as rgbtrack
from rgbtrack.cli.main import tune_process
from rgbtrack.inputs.clip import finished, read_frame
from rgbtrack.project import edits
from rgbtrack.project.choosing import take_rival
from rgbtrack.project.project import Project
from rgbtrack.project.review import Doubt, review
from rgbtrack.project.rivals import rivals_in
from rgbtrack.project.seeding import seed_from_pose

_MOST, _HELD, _WRONG = 2, 0.97, 0.005
"""Corrections to a clip, and the figures at which it needs no more."""


def play(folder: Path, data: Path, work: Path, chooses: bool) -> list[tuple[float, float]]:
    """`held` and `silently_wrong` at first and after each correction. The first run is kept in `work`, and reused."""
    if not (first := work / f"{folder.name}.rgbtrack").exists():
        with suppress(SystemExit):
            rgbtrack(command_for(Case(folder.name, folder), first))
    scorer = load_scorer(data)
    reference, figures = scorer.Reference(folder), []
    with Project.open(Path(shutil.copy(first, work / f"{folder.name}, corrected.rgbtrack"))) as project:
        while True:
            track = project.tracks[1]
            scored = scorer.score(reference, {n: (track.state(n), track.pose(n)) for n in range(len(track))})
            figures.append((scored["held"], scored["silently_wrong"]))
            doubts = [doubt for doubt in review(project.tracks) if np.isfinite(reference.poses[doubt.frame]).all()]
            if len(figures) > _MOST or not doubts or (scored["held"] >= _HELD and scored["silently_wrong"] <= _WRONG):
                return figures
            if not (chooses and _choose(project, doubts[0], reference, scorer.WRONG)):
                frame = read_frame(project.clip, doubts[0].frame)
                seed = seed_from_pose(project.document, 1, frame, reference.poses[frame.index])
                project.edit(edits.set_seed, 1, frame.index, seed)
            project.track()


def _choose(project: Project, doubt: Doubt, reference: Any, wrong: float) -> bool:
    """Take a rival if it is right on all its frames, which a real person would judge less surely."""
    excerpt = project.excerpt(1, doubt.frames)
    for rival in rivals_in(excerpt):
        known = [frame for frame in rival.poses if np.isfinite(reference.poses[frame]).all()]
        if known and all(reference.errors(n, rival.poses[n])[1] <= reference.info.get("wrong", wrong) for n in known):
            mending = finished(take_rival(excerpt, rival))
            project.overwrite(mending.label, 1, mending.results, mending.change)
            return True
    return False


def main() -> None:
    """Print a row for each clip, and their means."""
    parser = argparse.ArgumentParser("python -m benchmarks.corrections", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of sequences; score.py lies beside it")
    parser.add_argument("corpus", type=Path, help="a folder of clips")
    parser.add_argument("--choose", action="store_true", help="take a rival where one is right, in place of a pose")
    parser.add_argument("--jobs", type=int, default=1, help="clips at once")
    parser.add_argument("--work", type=Path, default=Path("build/corrections"), help="empty it when tracking changes")
    arguments = parser.parse_args()
    tune_process()
    arguments.work.mkdir(parents=True, exist_ok=True)
    folders = sorted(file.parent for file in arguments.corpus.glob("*/sequence.json"))
    calls = [(folder, arguments.data, arguments.work, arguments.choose) for folder in folders]
    rows = [
        [len(figures) - 1, *(figure for n in range(_MOST + 1) for figure in figures[min(n, len(figures) - 1)])]
        for figures in in_fresh_processes(play, calls, arguments.jobs)
    ]
    print("| | corrections | held, wrong: at first | after one | after two |")
    for name, (count, *figures) in zip([*(f.name for f in folders), "mean"], [*rows, np.mean(rows, 0)], strict=True):
        pairs = (f"{held:.3f}, {wrong:.4f}" for held, wrong in np.reshape(figures, (-1, 2)))
        print(f"| {name} | {count:.2f} | {' | '.join(pairs)} |")


if __name__ == "__main__":
    main()
