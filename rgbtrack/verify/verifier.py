"""Turns measurements into log-odds that a pose is right. `python -m benchmarks.fit` makes its weights."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import numpy as np

from rgbtrack.arrays import Floats, Mask
from rgbtrack.verify.measurements import COMPARED, MEASUREMENTS

Grade = Literal["networks", "masks", "no model"]
"""What there is to check with: good masks and DINOv2, good masks alone, or neither."""

_LED = (
    "overlap",
    "mask's border explained",
    "shading",
    "features",
    "pattern",
    "outline exactly on edges",
    "inner edges",
    "motion",
    *COMPARED,
)
_LED_COLUMNS = [MEASUREMENTS.index(name) for name in _LED]
INPUTS = (
    *MEASUREMENTS,
    *(f"{name}, against the best" for name in _LED),
    *(f"{name}, the best against the rest" for name in _LED),
)
_OVERLAP, OUTSIDE = MEASUREMENTS.index("overlap"), MEASUREMENTS.index("mask outside")
_ELSEWHERE = 0.9


@dataclass(frozen=True, eq=False)
class Scorer:
    """A linear model of named inputs."""

    names: tuple[str, ...]
    mean: Floats
    scale: Floats
    linear: Floats
    bias: float

    @staticmethod
    def of(saved: dict[str, Any]) -> "Scorer":
        """From its part of the weights file."""
        arrays = {key: np.array(saved[key], float) for key in ("mean", "scale", "linear")}
        return Scorer(tuple(saved["names"]), bias=saved["bias"], **arrays)

    def __call__(self, inputs: Floats) -> Floats:
        """Log-odds for rows (N, names). What was not measured counts as usual."""
        return self.standardised(inputs) @ self.linear + self.bias

    def standardised(self, inputs: Floats) -> Floats:
        """Clipped, so that footage unlike any in the fit cannot give unheard-of odds."""
        return np.clip(np.nan_to_num((inputs - self.mean) / self.scale), -4, 4)


@dataclass(frozen=True, eq=False)
class Verifier:
    """The weights for one grade of evidence."""

    key: Scorer
    """For the poses of a frame that has a mask."""
    between: Scorer
    """For any other frame's."""
    chosen: Scorer
    """For the pose that selection chose, from how it and its neighbours in time scored."""

    @staticmethod
    def of(saved: dict[str, Any]) -> "Verifier":
        """From its part of the weights file."""
        return Verifier(*(Scorer.of(saved[part]) for part in ("key", "between", "chosen")))

    def log_odds(self, inputs: Floats) -> Floats:
        """For the rows of `with_leads`. A mask cannot speak for a pose in another place, however good that looks."""
        scorer, columns = self._scorer(inputs)
        return np.minimum(scorer(inputs[:, columns]), np.where(is_elsewhere(inputs), 0, np.inf))

    def alone(self, inputs: Floats) -> Floats:
        """The same from the picture alone, with no witness and no rival: whether something of this shape is there."""
        own = np.where(np.arange(len(INPUTS)) < len(MEASUREMENTS), inputs, 0)
        return self.between(own[:, _columns(self.between.names)])

    def weakest(self, inputs: Floats, has_won: bool) -> tuple[str, float, float]:
        """For one row, the input that costs it most, with its value and the value that right poses usually have.

        Once it `has_won` against its rivals and "none of these", only `chosen` can still doubt it.
        """
        scorer = self.chosen if has_won else self._scorer(inputs[None])[0]
        row = np.array([inputs[INPUTS.index(name)] if name in INPUTS else np.nan for name in scorer.names])
        mended = np.where(np.eye(len(row), dtype=bool), scorer.mean, row)
        worst = int(np.argmax(np.where(np.isnan(row), -np.inf, scorer(mended))))
        return scorer.names[worst], float(row[worst]), float(scorer.mean[worst])

    def usual(self, name: str) -> float:
        """The mean of a measurement over the right poses of the fit."""
        return float(self.key.mean[self.key.names.index(name)])

    def _scorer(self, inputs: Floats) -> tuple[Scorer, list[int]]:
        scorer = self.key if has_mask(inputs) else self.between
        return scorer, _columns(scorer.names)


@cache
def load_verifier(grade: Grade) -> Verifier:
    """The weights that ship with the program."""
    return Verifier.of(json.loads(weights_text())[grade])


@cache
def weights_text() -> str:
    """The file that holds them."""
    return files(__package__).joinpath("weights.json").read_text()


def has_mask(rows: Floats) -> bool:
    """Whether a frame's poses were measured against a mask."""
    return len(rows) > 0 and not np.isnan(rows[0, _OVERLAP])


def is_elsewhere(rows: Floats) -> Mask:
    """The poses that cover next to none of their frame's mask."""
    return rows[:, OUTSIDE] > _ELSEWHERE


def with_leads(rows: Floats) -> Floats:
    """(N, INPUTS): the measurements of one frame's poses, and how far each trails the best of them.

    What a right pose scores depends on the object and the light. That it scores no less than its rivals does not.
    """
    values = rows[:, _LED_COLUMNS]
    best = values.max(axis=0)
    # Nearly symmetric rivals differ in little, so a small gap counts for more than its share.
    return np.hstack([rows, -np.sqrt(best - values), np.broadcast_to(best - np.median(values, axis=0), values.shape)])


@cache
def _columns(names: tuple[str, ...]) -> list[int]:
    return [INPUTS.index(name) for name in names]
