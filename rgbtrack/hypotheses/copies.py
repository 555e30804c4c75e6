"""Tells a look-alike from the object's return. No single frame can; it takes following the find backwards."""

import math
from collections.abc import Iterable, Sequence
from itertools import compress, pairwise

import numpy as np

from rgbtrack.arrays import Mask, Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.transforms import unit
from rgbtrack.hypotheses.findings import Finding
from rgbtrack.propose.search import SAME_POSE
from rgbtrack.verify.verifier import OUTSIDE, Verifier, has_mask, is_elsewhere

_ON_THE_MASK = 0.6
_CLEAR = 0.7
"""Diameters."""
_IN_SIGHT, _HELD = 1.5, 2.0
"""Log-odds: from the picture alone, and with the witness."""


def in_sight_elsewhere(finding: Finding, verifier: Verifier) -> Mask:
    """The candidates that the picture bears out, although the witness sees the object in another place."""
    return is_elsewhere(finding.inputs) & (verifier.alone(finding.inputs) > _IN_SIGHT)


def identity_of_mask(key: Finding, earlier: Iterable[Finding], verifier: Verifier) -> float:
    """The probability that a key frame's mask is of the object. `earlier` are the frames before it, the nearest first.

    That is the most of any hypothesis that was followed onto it. But it is none if what was found on it was in sight
    all the way back to a key frame on which the object was held elsewhere.
    """
    on_mask = [c for c in key.candidates if c.row[OUTSIDE] < _ON_THE_MASK]
    followed = max((c.identity for c in on_mask if c.inherited is not None), default=1.0)
    found = {c.hypothesis for c in on_mask if c.inherited is None}
    for finding in earlier:
        alone = verifier.alone(finding.inputs)
        found &= {c.hypothesis for c, odds in zip(finding.candidates, alone, strict=True) if odds > 0}
        if not found:
            break
        own = np.array([c.identity > 0 for c in finding.candidates]) & (finding.inputs[:, OUTSIDE] < _ON_THE_MASK)
        if (verifier.log_odds(finding.inputs)[own] > _HELD).any():
            elsewhere = zip(finding.candidates, in_sight_elsewhere(finding, verifier), strict=True)
            return 0.0 if any(c.hypothesis in found for c, flag in elsewhere if flag) else followed
    return followed


def with_crossings_doubted(findings: Sequence[Finding], verifier: Verifier) -> list[Finding]:
    """For consecutive frames. Followers can change copies where two meet, and no key frame need fall there.

    So one that was in sight beside the held object may be on the copy, both ways, until a mask bears it out.
    """
    doubted = list(findings)
    for order in (range(len(findings)), reversed(range(len(findings)))):
        beside: set[tuple[int, int]] = set()
        for n in order:
            finding, inputs = findings[n], findings[n].inputs
            if has_mask(inputs):
                on_mask, names = inputs[:, OUTSIDE] < _ON_THE_MASK, [c.hypothesis for c in finding.candidates]
                beside -= set(compress(names, on_mask))
                if (verifier.log_odds(inputs)[on_mask & [c.identity == 1 for c in finding.candidates]] > _HELD).any():
                    beside |= set(compress(names, is_elsewhere(inputs) & (verifier.alone(inputs) > 0)))
            if not beside.isdisjoint(candidate.hypothesis for candidate in finding.candidates):
                doubted[n] = doubted[n].with_identity(0.5, beside)
    return doubted


def last_resting_place(target: Target, leaders: Iterable[tuple[int, Pose]]) -> tuple[int, Pose] | None:
    """The latest key frame on which the object lay still, clear of where it is now. The present one comes first.

    If it still seems to be there, a copy has met it, and either may be the one that left.
    """
    (_, now), *earlier = leaders
    for (frame, pose), (_, before) in pairwise([*earlier, *earlier[-1:]]):
        across = math.dist(unit(pose[:3, 3]), unit(now[:3, 3])) * pose[2, 3] / target.model.diameter
        if across > _CLEAR and target.distance(pose, before) < SAME_POSE:
            return frame, pose
    return None
