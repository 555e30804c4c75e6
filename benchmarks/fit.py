"""Fits the verifier's weights, and checks them on sources that were left out of the fit.

    python -m benchmarks.fit DATA [MORE ...] [--write]

MORE are further folders of sequences. Each sequence is tracked once, and its recording is kept in the work folder.
Delete that after a change to how hypotheses are proposed, followed or measured, but keep its `witness`.
"""

import argparse
import json
import pickle
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.impostors import write_impostors
from benchmarks.processes import in_fresh_processes
from benchmarks.recording import Recording, record
from benchmarks.training import fit_paths, fit_scorers, frame_weights, logistic
from rgbtrack.arrays import Floats
from rgbtrack.cli.main import tune_process
from rgbtrack.settings import Settings
from rgbtrack.tracking.context import CONTEXT, Choice, context_of
from rgbtrack.verify import verifier
from rgbtrack.verify.measurements import MEASUREMENTS
from rgbtrack.verify.verifier import INPUTS, Scorer, Verifier

RUNS = {"mask": ("mask", "auto"), "click": ("click", "auto"), "stale": ("stale", "auto"), "fast": ("mask", "fast")}
GRADES = {"networks": ("mask", "click", "stale"), "masks": ("mask", "click", "stale"), "no model": ("fast",)}
FOLDS = 4
_BINS = (0, 0.05, 0.2, 0.5, 0.8, 0.9, 0.95, 0.99, 1.01)
_OF_THE_PICTURE = MEASUREMENTS[: MEASUREMENTS.index("overlap")]
_NOT_FOR_RANKING = ("firmness", "visible share", "features")
"""How loosely a pose is held, or how much of it is hidden, makes it no worse than a rival.
DINOv2's level depends on the material."""


def fit_frames(recordings: Sequence[Recording], grade: str) -> Verifier:
    """The two scorers of single frames. The third is still to be fitted."""
    names = [n for n in INPUTS if n not in _NOT_FOR_RANKING and (grade == "networks" or "features" not in n)]
    key, between = fit_paths(
        recordings,
        [name for name in names if not name.startswith("motion")],
        [name for name in names if name.removesuffix(", against the best") in _OF_THE_PICTURE],
    )
    return Verifier(key, between, chosen=key)


def fit_chosen(examples: Sequence[tuple[Floats, Floats, Floats]]) -> Scorer:
    """From each recording's context, errors and weights."""
    context, errors, weights = map(np.concatenate, zip(*examples, strict=True))
    context, right, weights = context[weights > 0], errors[weights > 0] <= 1, weights[weights > 0] / weights.sum()

    def loss(odds: list[Floats]) -> tuple[float, list[Floats]]:
        value, slope = logistic(odds[0], right, weights)
        return value, [slope]

    return fit_scorers([context], [right], [CONTEXT], loss)[0]


def chosen_errors(recording: Recording, choices: Sequence[Choice | None]) -> Floats:
    """NaN where nothing was chosen."""
    return np.array([recording.truth.error(n, choice.pose) if choice else np.nan for n, choice in enumerate(choices)])


def fit_grade(recordings: Sequence[Recording], grade: str) -> tuple[Verifier, list[Verifier]]:
    """The verifier to ship, and for each recording one that has not seen its source.

    `chosen` is fitted on what selection chose with scorers that had not seen the clip, as it will be in use.
    """
    count, recordings = len(recordings), [*recordings, *(r.first_frame() for r in recordings if len(r.findings) > 1)]
    sources = sorted({r.source for r in recordings})
    folds = [sources.index(r.source) % FOLDS for r in recordings]
    blind = [fit_frames([r for r, f in zip(recordings, folds, strict=True) if f != n], grade) for n in range(FOLDS)]
    examples = []
    for recording, fold in zip(recordings, folds, strict=True):
        choices = recording.selector.paths(recording.findings, blind[fold])
        context = context_of(recording.findings, choices)
        if grade != "networks":
            context[:, ["features" in name for name in CONTEXT]] = 0
        examples.append((context, chosen_errors(recording, choices), frame_weights(recording)))
    for n in range(FOLDS):
        others = [example for example, fold in zip(examples, folds, strict=True) if fold != n]
        blind[n] = replace(blind[n], chosen=fit_chosen(others))
    return replace(fit_frames(recordings, grade), chosen=fit_chosen(examples)), [blind[n] for n in folds[:count]]


def report(recordings: Sequence[Recording], verifiers: Sequence[Verifier]) -> None:
    """Each corpus's means over its recordings, and stated against observed probability."""
    keep, figures, stated, right = Settings().keep_confidence, defaultdict(list), [], []
    for recording, weights in zip(recordings, verifiers, strict=True):
        choices = recording.selector.select(recording.findings, weights)
        errors, confidence = chosen_errors(recording, choices), np.array([c.confidence if c else 0 for c in choices])
        counted = recording.scored if recording.scored.any() else slice(None)
        shown = [((confidence >= keep) & part)[counted].mean() for part in (errors <= 1, errors > 1)]
        figures[recording.corpus].append([*shown, (confidence >= keep)[recording.hidden].sum()])
        known = (recording.scored | recording.hidden) & ~np.isnan(errors)
        stated += confidence[known].tolist()
        right += (errors[known] <= 1).tolist()
    for corpus, rows in figures.items():
        held, wrong, hidden = np.transpose(rows)
        print(f"{corpus}: held {held.mean():.3f}, wrong {wrong.mean():.3f} (at most {wrong.max():.2f}), ", end="")
        print(f"{hidden.sum():.0f} hidden frames tracking")
    kept = np.array(stated) >= keep
    print(f"of {kept.sum()} `tracking` frames, {1 - np.array(right)[kept].mean():.3f} are wrong")
    print("| Stated | Frames | Mean stated | Right |\n|---|---|---|---|")
    for n, (low, high) in enumerate(pairwise(_BINS), 1):
        if (inside := np.digitize(stated, _BINS) == n).any():
            means = (f"{np.mean(np.array(values)[inside]):.3f}" for values in (stated, right))
            print(f"| {low:g} to {min(high, 1):g} | {inside.sum()} | {' | '.join(means)} |")


def as_json(weights: Verifier) -> dict[str, Any]:
    """The inverse of `Verifier.of`."""
    return {
        part: {key: np.asarray(value).tolist() for key, value in vars(scorer).items()}
        for part, scorer in vars(weights).items()
    }


def load(folder: Path) -> list[Recording]:
    """The recordings that `record` wrote there."""
    return [recording for file in sorted(folder.glob("*.pkl")) for recording in pickle.loads(file.read_bytes())]


def main() -> None:
    """Record what is missing, fit, and report."""
    parser = argparse.ArgumentParser("python -m benchmarks.fit", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("more", type=Path, nargs="*")
    parser.add_argument("--write", action="store_true", help="replace the weights that ship")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--work", type=Path, default=Path("build/recordings"))
    arguments = parser.parse_args()
    data, work = arguments.data.resolve(), arguments.work.resolve()
    tune_process()
    corpora = [data, data / "wild", data / "rendered", data / "lmo", *(path.resolve() for path in arguments.more)]
    folders = [f.parent for c in corpora for f in sorted(c.glob("*/sequence.json")) if "rgbd" not in f.parent.name]
    calls: list[tuple[Any, ...]] = [
        (folder, data, work / run / f"{folder.name}.pkl", *how)
        for run, how in RUNS.items()
        for folder in folders
        if (run == "mask" or folder.parent.name != "lmo")
        and (run != "click" or folder.parent.name == "wild")
        and (run != "stale" or folder.parent.name in ("wild", "rendered"))
    ]
    calls += [
        (folder, data, work / run / f"{folder.name}.pkl", *RUNS[run])
        for folder in write_impostors(data, work / "impostors")
        for run in ("mask", "fast")
    ]
    rendered = [folder for folder in folders if folder.parent.name == "rendered"]
    calls += [
        (folder, data, work / run / f"{folder.name} with another mesh.pkl", *RUNS[run], other)
        for run in ("mask", "fast")
        for folder, other in zip(rendered[2::5], rendered[3::5], strict=False)
    ]
    in_fresh_processes(record, [call for call in calls if not call[2].exists()], arguments.jobs)
    fitted = {}
    for grade, runs in GRADES.items():
        recordings = [recording for run in runs for recording in load(work / run)]
        shipped, blind = fit_grade(recordings, grade)
        print(f"\n{grade}, on sources left out of the fit\n")
        report(recordings, blind)
        fitted[grade] = as_json(shipped)
    if arguments.write:
        Path(verifier.__file__).with_name("weights.json").write_text(json.dumps(fitted, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
