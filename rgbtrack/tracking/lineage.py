"""How far a pose that a person gave speaks for the candidates that were followed from it."""

import math
from collections.abc import Container, Sequence
from itertools import pairwise

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.hypotheses.findings import CUT, Finding
from rgbtrack.verify.measurements import MEASUREMENTS

_FRAMES, _RADIANS = 60.0, 20.0
"""Over so many frames, or so much turning, the person's word falls to 1/e."""
_MERGED = 0.9
"""What is left of it when a follower has met another, which goes on for both."""
_IN_VIEW = (0.2, 0.6)
"""The visible shares between which it begins to pass through a frame, and wholly does."""
_LEAST = 0.02
_VISIBLE = MEASUREMENTS.index("visible share")


def descent(target: Target, findings: Sequence[Finding], given: Container[int]) -> list[Floats]:
    """For consecutive frames, each candidate's share from 0 to 1 in the word on the frames `given`."""
    shares = [np.zeros(len(finding.candidates)) for finding in findings]
    for start in (n for n, finding in enumerate(findings) if finding.sighting.frame in given and finding.candidates):
        shares[start][0] = 1
        for order in (range(start, len(findings)), range(start, -1, -1)):
            index, share = 0, 1.0
            for before, n in pairwise(order):
                early, late = (findings[place].sighting for place in sorted((before, n)))
                crossed = late.crossed_from(early)
                if (
                    late.frame != early.frame + 1
                    or findings[n].sighting.frame in given
                    or (crossed and crossed.cut > CUT[0])
                ):
                    break
                index, kept = _heir(target, findings[before], index, findings[n])
                if (share := share * kept) < _LEAST:
                    break
                shares[n][index] = 1 - (1 - shares[n][index]) * (1 - share)
    return shares


def _heir(target: Target, before: Finding, index: int, finding: Finding) -> tuple[int, float]:
    """Which candidate of the next frame carries one on, and how much of its share."""
    parent, names = before.candidates[index], [candidate.hypothesis for candidate in finding.candidates]
    if parent.hypothesis in names:
        heir, kept = names.index(parent.hypothesis), 1.0
    else:
        # A follower that met another was last seen near it.
        earlier = {candidate.hypothesis: before.distances[index, n] for n, candidate in enumerate(before.candidates)}
        apart = [
            min(earlier.get(c.hypothesis, math.inf), target.distance(parent.pose, c.pose)) for c in finding.candidates
        ]
        if min(apart, default=math.inf) > 1.5 * RIGHT:
            return 0, 0.0
        heir, kept = int(np.argmin(apart)), _MERGED
    child = finding.candidates[heir]
    turn = angle_between(target.like_poses.nearest(child.pose, parent.pose), parent.pose)
    return heir, kept * math.exp(-1 / _FRAMES - turn / _RADIANS) * float(
        np.interp(child.row[_VISIBLE], _IN_VIEW, (0, 1))
    )
