"""A result as a row of the project file, and back."""

import json
from base64 import b64decode, b64encode
from typing import NamedTuple

import numpy as np

from rgbtrack.tracking.results import Attempt, Check, Event, Result, State


class Row(NamedTuple):
    """The columns of the table `results` after `run` and `object`."""

    frame: int
    state: str
    confidence: float
    visible_share: float
    pose: bytes | None
    checks: str
    event: str | None
    mask: bytes | None


def to_row(result: Result) -> Row:
    """See docs/project-file.md."""
    event = result.event and {
        "previous": result.event.previous,
        "check": (result.event.check.name, result.event.check.value, result.event.check.threshold),
        "attempts": [(a.source, a.pose.ravel().tolist(), a.confidence) for a in result.event.attempts],
        "observed": b64encode(result.event.packed_observed or b"").decode(),
    }
    return Row(
        result.frame,
        result.state.value,
        float(result.confidence),
        float(result.visible_share),
        None if result.pose is None else result.pose.astype("<f8").tobytes(),
        json.dumps([(check.name, round(check.value, 4), round(check.threshold, 4)) for check in result.checks]),
        json.dumps(event) if event else None,
        result.packed_mask,
    )


def from_row(row: Row) -> Result:
    """The inverse of `to_row`."""
    event = None
    if row.event:
        saved = json.loads(row.event)
        attempts = tuple(Attempt(source, np.reshape(pose, (4, 4)), score) for source, pose, score in saved["attempts"])
        event = Event(State(saved["previous"]), Check(*saved["check"]), attempts, b64decode(saved["observed"]) or None)
    pose = np.frombuffer(row.pose, "<f8").reshape(4, 4).copy() if row.pose else None
    checks = tuple(Check(*check) for check in json.loads(row.checks))
    return Result(row.frame, State(row.state), row.confidence, pose, row.visible_share, row.mask, checks, event)
