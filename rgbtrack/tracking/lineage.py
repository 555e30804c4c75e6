"""What a pose that a person gave says of the candidates that were followed from it.

A follower that starts right goes wrong at a rate that rises with the verifier's doubt, and then seldom comes back. So
frames near the pose are surer than their own pictures make them, and all the more if it goes on to sure ones.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.hypotheses.findings import Finding
from rgbtrack.tracking.context import Choice
from rgbtrack.verify.measurements import MEASUREMENTS

_FRAMES, _RADIANS = 60.0, 20.0
"""Over so many frames, or so much turning, a descendant's share falls to 1/e."""
_MERGED = 0.9
"""What is left of it when a follower has met another, which goes on for both."""
_IN_VIEW = (0.2, 0.6)
"""The visible shares between which it begins to pass through a frame, and wholly does."""
_LEAST = 0.05
_SLIP = 0.05
"""On each frame the odds of going wrong, or of coming back, as a share of the odds that the verifier has against it."""
_SURE = 0.95
_WARY = 3.0
"""A pose with odds of one in this against it has half its say in which path is chosen."""
_VISIBLE = MEASUREMENTS.index("visible share")


class Descendant(NamedTuple):
    """A position among the findings, one of its candidates, and its share from 0 to 1 in the person's word."""

    place: int
    candidate: int
    share: float


class Line(NamedTuple):
    """Outwards from a pose, which comes first, and the odds against that pose."""

    descendants: list[Descendant]
    risk: float


def lines_from(target: Target, findings: Sequence[Finding], risks: Mapping[int, float]) -> Iterator[Line]:
    """Both ways from the first candidate at each of the places that have a risk, up to a cut or the next of them."""
    for start, risk in risks.items():
        for order in (range(start, len(findings)), range(start, -1, -1)):
            line = [Descendant(start, 0, 1 / (1 + _WARY * risk))]
            for before, place in pairwise(order):
                is_cut = findings[max(before, place)].sighting.may_be_cut_from(findings[min(before, place)].sighting)
                if is_cut or (before in risks and before != start):
                    break
                heir, kept = _heir(target, findings[before], line[-1].candidate, findings[place])
                if (share := line[-1].share * kept) < _LEAST:
                    break
                line.append(Descendant(place, heir, share))
            yield Line(line, risk)


def shares_of(findings: Sequence[Finding], lines: Sequence[Line]) -> list[Floats]:
    """Each candidate's share in any of the lines."""
    shares = [np.zeros(len(finding.candidates)) for finding in findings]
    for place, candidate, share in (descendant for line in lines for descendant in line.descendants):
        shares[place][candidate] += share * (1 - shares[place][candidate])
    return shares


def lent(findings: Sequence[Finding], choices: Sequence[Choice | None], own: Floats, line: Line) -> dict[int, float]:
    """By their places, the probabilities of the chosen poses that lie on a line. `own` are those without it."""
    slips = _SLIP * (1 / own[[descendant.place for descendant in line.descendants]].clip(0.01) - 1)
    probabilities, back = {}, math.inf
    for (place, candidate, _), slip, away in reversed([*zip(line.descendants, slips, slips.cumsum(), strict=True)]):
        is_on_it = (choice := choices[place]) and findings[place].distances[choice.index, candidate] < RIGHT
        back = 0.0 if is_on_it and own[place] > _SURE else back + slip
        if is_on_it:
            probabilities[place] = 1 / (1 + line.risk + (away - slips[0]) * (1 - 1 / (1 + back)))
    return probabilities


def _heir(target: Target, before: Finding, index: int, finding: Finding) -> tuple[int, float]:
    """Which candidate of the next frame carries one on, and how much of its share."""
    parent, names = before.candidates[index], [candidate.hypothesis for candidate in finding.candidates]
    if parent.hypothesis in names:
        heir, kept = names.index(parent.hypothesis), 1.0
    else:  # a follower that has met another was last seen near it
        earlier = {candidate.hypothesis: before.distances[index, n] for n, candidate in enumerate(before.candidates)}
        apart = [
            min(earlier.get(c.hypothesis, math.inf), target.distance(parent.pose, c.pose)) for c in finding.candidates
        ]
        if min(apart, default=math.inf) > 1.5 * RIGHT:
            return 0, 0.0
        heir, kept = int(np.argmin(apart)), _MERGED
    child = finding.candidates[heir]
    turn = angle_between(target.like_poses.nearest(child.pose, parent.pose), parent.pose)
    in_view = float(np.interp(child.row[_VISIBLE], _IN_VIEW, (0, 1)))
    return heir, kept * in_view * math.exp(-1 / _FRAMES - turn / _RADIANS)
