"""What `Verifier.chosen` is told of each frame's chosen pose: how it and its neighbours stood against their rivals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import RIGHT
from rgbtrack.hypotheses.findings import Finding
from rgbtrack.verify.verifier import INPUTS

_FEATURES = "features, against the best"
CONTEXT = ("log-odds of the path", "likeness, loosely", "firmness", _FEATURES, "spread of the rivals", "unsteadiness")
"""Few, because the frames of a clip err together. With more, probabilities carry over less well to new sources."""
_WINDOW = 11
"""Frames."""


@dataclass(frozen=True, eq=False)
class Choice:
    """A frame's chosen candidate."""

    index: int
    pose: Pose
    """The candidate's, as its neighbours in time would have it."""
    confidence: float
    """The probability that it is right."""
    log_odds: Floats
    """Of each candidate, from this frame alone."""
    support: Floats
    """For each candidate, the share of all paths that pass within `RIGHT` of it."""


def context_of(findings: Sequence[Finding], choices: Sequence[Choice | None]) -> Floats:
    """(N, CONTEXT), for consecutive frames. NaN is what cannot be said."""
    frames, own = np.arange(len(findings)), [_values(f, c) if c else {} for f, c in zip(findings, choices, strict=True)]
    columns = {name: np.array([values.get(name, math.nan) for values in own]) for name in (*CONTEXT, "distance")}
    if len(keys := np.flatnonzero(np.isfinite(columns[_FEATURES]))):
        columns[_FEATURES] = np.interp(frames, keys, columns[_FEATURES][keys])
    # A pose that the pictures hold loosely wanders most along the line of sight.
    steps = np.abs(np.diff(np.log(columns["distance"]), prepend=math.nan)).clip(max=0.1)
    columns["unsteadiness"] = np.log(_mean_around(steps) + 0.002)
    columns["spread of the rivals"] = _mean_around(columns["spread of the rivals"])
    return np.column_stack([columns[name] for name in CONTEXT])


def _values(finding: Finding, choice: Choice) -> dict[str, float]:
    odds, apart, row = choice.log_odds, finding.distances[choice.index], finding.inputs[choice.index]
    share = min(max(choice.confidence, 1e-3), 1 - 1e-3)
    return {
        "log-odds of the path": math.log(share / (1 - share)),
        "spread of the rivals": math.sqrt(np.average(apart.clip(max=2 * RIGHT), weights=np.exp(odds / 2))),
        "distance": math.hypot(*finding.poses[choice.index][:3, 3]),
        **{name: row[INPUTS.index(name)] for name in CONTEXT if name in INPUTS},
    }


def _mean_around(values: Floats) -> Floats:
    """Of those that are known."""
    totals, counts = (
        np.convolve(part, np.ones(_WINDOW))[_WINDOW // 2 :][: len(values)]
        for part in (np.nan_to_num(values), np.isfinite(values))
    )
    return totals / np.where(counts > 0, counts, math.nan)
