"""Results and findings as rows of the project file, and back."""

import json
from base64 import b64decode, b64encode
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.errors import ProjectError
from rgbtrack.hypotheses.findings import Candidate, Finding, Sighting
from rgbtrack.tracking.results import Attempt, Check, Event, Origin, Result, State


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
    error_mm: float | None
    error_deg: float | None
    origin: str | None
    origin_focal: float | None


def to_row(result: Result) -> Row:
    """See docs/project-file.md."""
    event = result.event and {
        "previous": result.event.previous,
        "check": astuple(result.event.check),
        "attempts": [(a.source, a.pose.ravel().tolist(), a.confidence) for a in result.event.attempts],
        "observed": _text(result.event.packed_observed),
        "frames": (result.event.frame, result.event.observed_frame),
    }
    return Row(
        result.frame,
        result.state.value,
        float(result.confidence),
        float(result.visible_share),
        None if result.pose is None else result.pose.astype("<f8").tobytes(),
        json.dumps(
            [(check.name, round(check.value, 4), round(check.threshold, 4), check.against) for check in result.checks]
        ),
        json.dumps(event) if event else None,
        result.packed_mask,
        result.error_mm,
        result.error_deg,
        *(result.origin or (None, None)),
    )


def from_row(row: Row) -> Result:
    """The inverse of `to_row`."""
    event = None
    if row.event:
        saved = json.loads(row.event)
        attempts = tuple(Attempt(source, np.reshape(pose, (4, 4)), score) for source, pose, score in saved["attempts"])
        event = Event(
            State(saved["previous"]),
            Check(*saved["check"]),
            attempts,
            b64decode(saved["observed"]) or None,
            *saved.get("frames", ()),
        )
    pose = np.frombuffer(row.pose, "<f8").reshape(4, 4).copy() if row.pose else None
    checks = tuple(Check(*check) for check in json.loads(row.checks))
    return Result(
        row.frame,
        State(row.state),
        row.confidence,
        pose,
        row.visible_share,
        row.mask,
        checks,
        event,
        row.error_mm,
        row.error_deg,
        Origin(row.origin, row.origin_focal) if row.origin and row.origin_focal else None,
    )


def finding_to_text(finding: Finding) -> str:
    """Exact to the bit, or a resumed run would go another way."""
    sighting = vars(finding.sighting) | {"packed_mask": _text(finding.sighting.packed_mask)}
    candidates = [
        (
            c.hypothesis,
            c.source,
            _text(c.pose.astype("<f8").tobytes()),
            _text(c.row.astype("<f4").tobytes()),
            _text(c.packed_visible),
            c.inherited,
            c.identity,
            _text(c.information.astype("<f4").tobytes()),
        )
        for c in finding.candidates
    ]
    return json.dumps((sighting, candidates, _text(finding.distances.astype("<f4").tobytes())))


def finding_from_text(text: str) -> Finding:
    """The inverse of `finding_to_text`."""
    try:
        sighting, saved, distances = json.loads(text)
        candidates = tuple(
            Candidate(
                (born, place),
                source,
                _array(pose, "<f8").reshape(4, 4),
                _array(row, "<f4"),
                b64decode(visible) or None,
                inherited,
                identity,
                _array(information, "<f4").reshape(6, 6),
            )
            for (born, place), source, pose, row, visible, inherited, identity, information in saved
        )
        sighting["packed_mask"] = b64decode(sighting["packed_mask"]) or None
        return Finding(Sighting(**sighting), candidates, _array(distances, "<f4").reshape(len(saved), len(saved)))
    except (ValueError, TypeError, KeyError) as error:
        raise ProjectError("The project's stored hypotheses are damaged. Track everything again.") from error


def _text(data: bytes | None) -> str:
    return b64encode(data or b"").decode()


def _array(text: str, kind: str) -> Floats:
    return np.frombuffer(b64decode(text), kind).copy()
