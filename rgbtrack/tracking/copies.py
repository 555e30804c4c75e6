"""Tells a look-alike from the object's return. No single frame can; it takes following the find backwards."""

from collections.abc import Iterable

import numpy as np

from rgbtrack.arrays import Mask
from rgbtrack.tracking.findings import Finding
from rgbtrack.verify.measurements import MEASUREMENTS
from rgbtrack.verify.verifier import Verifier

_OUTSIDE = MEASUREMENTS.index("mask outside")
_ON_THE_MASK, _ELSEWHERE = 0.6, 0.95
_IN_SIGHT, _HELD = 1.0, 2.0
"""Log-odds: from the picture alone, and with the witness."""


def in_sight_elsewhere(finding: Finding, verifier: Verifier) -> Mask:
    """The candidates that the picture bears out, although the witness sees the object in another place."""
    return (finding.inputs[:, _OUTSIDE] > _ELSEWHERE) & (verifier.alone(finding.inputs) > _IN_SIGHT)


def sees_a_copy(key: Finding, earlier: Iterable[Finding], verifier: Verifier) -> bool:
    """Whether a key frame's mask is of a look-alike. `earlier` are the frames before it, the nearest first.

    It is if only known copies were followed onto it, or if what was found on it was in sight all the way back to a
    key frame on which the object was held elsewhere.
    """
    on_mask = [c for c in key.candidates if c.row[_OUTSIDE] < _ON_THE_MASK]
    if (followed := [c.is_copy for c in on_mask if c.inherited is not None]) and all(followed):
        return True
    found = {c.hypothesis for c in on_mask if c.inherited is None}
    for finding in earlier:
        alone = verifier.alone(finding.inputs)
        found &= {c.hypothesis for c, odds in zip(finding.candidates, alone, strict=True) if odds > 0}
        if not found:
            break
        own = np.array([not c.is_copy for c in finding.candidates]) & (finding.inputs[:, _OUTSIDE] < _ON_THE_MASK)
        if (verifier.log_odds(finding.inputs)[own] > _HELD).any():
            elsewhere = zip(finding.candidates, in_sight_elsewhere(finding, verifier), strict=True)
            return any(c.hypothesis in found for c, flag in elsewhere if flag)
    return False
