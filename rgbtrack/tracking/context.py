"""What `Verifier.chosen` is told of each frame's chosen pose: how it and its key frames stood against their rivals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.hypotheses.findings import Finding
from rgbtrack.verify.measurements import MEASUREMENTS
from rgbtrack.verify.verifier import Verifier, has_mask

_MEASURED = ("firmness", "visible share")
_OF_KEY_FRAMES = ("log-odds", "lead", "lead over near poses", "firmness")
_OWN = ("log-odds of the path", "log-odds", "log-odds from the picture alone", "turn", *_MEASURED)
CONTEXT = (
    *_OWN,
    *(f"{name} on {key}" for name in _OF_KEY_FRAMES for key in ("the better key frame", "the worse", "those around")),
)
_LARGEST_LEAD = 2.0
"""Log-odds. What matters is whether there is a tie."""
_NEAR = 0.6
"""The distance within which a follower can drift from a pose to a rival, so that continuity cannot part the two."""


@dataclass(frozen=True, eq=False)
class Choice:
    """A frame's chosen candidate."""

    index: int
    confidence: float
    """The probability that it is right."""
    log_odds: Floats
    """Of each candidate, from this frame alone."""
    support: Floats
    """For each candidate, the share of all paths that pass within `RIGHT` of it."""


def context_of(
    target: Target, verifier: Verifier, findings: Sequence[Finding], choices: Sequence[Choice | None]
) -> Floats:
    """(N, CONTEXT), for consecutive frames."""
    frames = np.arange(len(findings))
    own, on_keys = np.full((len(frames), len(_OWN)), np.nan), np.full((len(frames), len(_OF_KEY_FRAMES)), -2.0)
    poses = [f.candidates[c.index].pose if c else None for f, c in zip(findings, choices, strict=True)]
    for n, (finding, choice) in enumerate(zip(findings, choices, strict=True)):
        if choice:
            values = _values(
                target, verifier, finding, choice, [p for p in poses[max(n - 1, 0) : n + 2] if p is not None]
            )
            own[n], on_keys[n] = ([values[name] for name in names] for names in (_OWN, _OF_KEY_FRAMES))
            if not has_mask(finding.inputs):  # the witness saw nothing, so no rival was sought
                on_keys[n] = np.minimum(on_keys[n], 0)
    keys = np.flatnonzero([finding.sighting.is_key for finding in findings])
    keys = keys if len(keys) else frames
    before, after = np.searchsorted(keys, frames, "right") - 1, np.searchsorted(keys, frames)
    near = on_keys[keys[np.clip([before, after, before - 2, before - 1, after + 1, after + 2], 0, len(keys) - 1)]]
    summed_up = np.stack([near[:2].max(axis=0), near[:2].min(axis=0), near.mean(axis=0)], axis=2)
    return np.hstack([own, summed_up.reshape(len(frames), -1)])


def _values(
    target: Target, verifier: Verifier, finding: Finding, choice: Choice, path: Sequence[Pose]
) -> dict[str, float]:
    """`path` has the chosen poses from the frame before to the one after."""
    odds, apart, row = choice.log_odds, finding.distances[choice.index], finding.candidates[choice.index].row
    share = _within(choice.confidence, 1e-3, 1 - 1e-4)

    def lead(reach: float) -> float:
        best = odds[(apart > RIGHT) & (apart < reach)].max(initial=-np.inf)
        return _within(odds[choice.index] - best, -_LARGEST_LEAD, _LARGEST_LEAD)

    return {
        "log-odds of the path": math.log(share / (1 - share)),
        "log-odds": _within(odds[choice.index], -2, 8),
        "log-odds from the picture alone": min(verifier.alone(finding.inputs)[choice.index], 2),
        "lead": lead(math.inf),
        "lead over near poses": lead(_NEAR),
        "turn": math.log(_within(target.like_poses.angle(path[0], path[-1]), 0.02, 1)),
        **{name: row[MEASUREMENTS.index(name)] for name in _MEASURED},
    }


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
