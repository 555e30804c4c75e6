"""What the scorer leaves out, on clips from render_clips.py: the visible masks, and frames that hide the object."""

import argparse
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image

from benchmarks.measure import Case, command_for, load_scorer
from rgbtrack.cli.main import main as rgbtrack
from rgbtrack.export.output import export
from rgbtrack.project.project import Project
from rgbtrack.tracking.results import VOUCHED

_WITHIN = 0.1
"""Diameters."""


def figures_of(project: Project, folder: Path, data: Path) -> list[float]:
    """The masks' mean overlap; the covered pixels that they call visible, and all of those; the share of all frames
    that is vouched for and near the truth, and the median millimetres and degrees of those that are vouched for."""
    scorer, track = load_scorer(data), project.tracks[1]
    reference, true_masks = scorer.Reference(folder), np.load(folder / "visible.npz")["masks"]
    reference.poses = np.loadtxt(folder / "truth.txt")[:, :16].reshape(-1, 4, 4)
    overlaps, called, covered = [], 0, 0
    with TemporaryDirectory() as work:
        export(project, "masks", masks := Path(work, "masks"))
        for file in masks.glob("*.png"):
            ours, true = np.array(PIL.Image.open(file)) > 0, true_masks[frame := int(file.stem)]
            points = scorer.move(reference.poses[frame], reference.vertices)
            hidden = (scorer.render_distance(points, reference.faces, reference.K, *true.shape[::-1]) > 0) & ~true
            overlaps.append((ours & true).sum() / (ours | true).sum())
            called, covered = called + (ours & hidden).sum(), covered + hidden.sum()
    errors = np.array([reference.errors(n, track.pose(n)) for n in np.flatnonzero(track.where(*VOUCHED)).tolist()])
    near = np.count_nonzero(errors[:, 1] <= _WITHIN) / len(track)
    return [float(np.mean(overlaps)), called, covered, near, *np.median(errors[:, 2:4], axis=0)]


def main() -> None:
    """Print a row for each clip, and one for all."""
    parser = argparse.ArgumentParser("python -m benchmarks.labels", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of sequences; score.py lies beside it")
    parser.add_argument("corpus", type=Path, help="a folder of rendered clips")
    parser.add_argument("--still", action="store_true", help="only the still clips, tracked as such")
    arguments = parser.parse_args()
    rows, pattern = [], "*/world_from_camera.txt" if arguments.still else "*/visible.npz"
    print("| | overlap | covered pixels called visible | frames within 0.1 diameters | mm | degrees |")
    for folder in sorted(file.parent for file in arguments.corpus.glob(pattern)):
        with TemporaryDirectory() as work:
            case = Case(folder.name, folder, {"--still": ""} if arguments.still else {})
            with suppress(SystemExit):
                rgbtrack(command_for(case, file := Path(work, "clip.rgbtrack")))
            with Project.open(file) as project:
                rows.append(figures_of(project, folder, arguments.data))
        _print_row(folder.name, rows[-1:])
    _print_row("all", rows)


def _print_row(name: str, rows: list[list[float]]) -> None:
    overlap, called, covered, near, mm, degrees = np.transpose(rows)
    figures = overlap.mean(), called.sum() / max(covered.sum(), 1), near.mean(), np.median(mm), np.median(degrees)
    print(f"| {name} |", " | ".join(f"{figure:.3f}" for figure in figures), "|", flush=True)


if __name__ == "__main__":
    main()
