"""A nearly symmetric object fits almost as well when it is turned over, so a find is weighed against those poses."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector
from rgbtrack.tracking.judge import Verdict
from rgbtrack.tracking.memory import Memory
from rgbtrack.tracking.results import Check
from rgbtrack.tracking.target import Target

_DIFFERENT, NEAR_LAST = math.radians(25), math.radians(50)
_TIE = 0.08
"""In fit."""
PROVEN = 0.7
_PARTLY_SEEN, _LEAD_OVER_LAST = 0.7, 0.25
"""A visible share, and the lead in fit that it takes to displace such a pose: it loses that much for what is unseen."""


def settle_rivals(target: Target, memory: Memory, found: Verdict, verdict_on: Callable[[Pose], Verdict]) -> Verdict:
    """The best of a pose and its half turns. A tie goes to the one near the last held pose, or else stays in doubt."""
    if found.proof > PROVEN:
        return found
    verdicts, angle = [found, *map(verdict_on, half_turns(target, memory, found))], target.symmetry.angle
    verdicts.sort(key=lambda verdict: -verdict.fit)
    tied = [verdict for verdict in verdicts if verdict.fit > verdicts[0].fit - _TIE]
    nearest = min(tied, key=lambda verdict: angle(verdict.pose, memory.last_pose))
    if len(tied) == 1 or angle(nearest.pose, memory.last_pose) < NEAR_LAST:
        return nearest
    return tied[0].doubted(Check("fit over another pose's", 1 + tied[0].fit - tied[1].fit, 1 + _TIE), target.settings)


def doubt_leap(target: Target, memory: Memory, found: Verdict, tried: Iterable[Verdict]) -> Verdict:
    """An unproven find stays in doubt while a partly seen pose with the last held rotation fits about as well."""
    angle = target.symmetry.angle
    if found.proof > PROVEN or angle(found.pose, memory.last_pose) < NEAR_LAST:
        return found
    fits = [
        other.fit
        for other in tried
        if other.evidence.visible_share < _PARTLY_SEEN and angle(other.pose, memory.last_pose) < _DIFFERENT
    ]
    check = Check("lead over the last pose", found.fit - max(fits, default=-math.inf), _LEAD_OVER_LAST)
    return found.doubted(check, target.settings) if check.value < check.threshold else found


def half_turns(target: Target, memory: Memory, found: Verdict) -> Iterator[Pose]:
    """The pose turned over about each principal axis and refined, unless that changes nothing."""
    for axis in target.model.principal_axes:
        turned = found.pose @ make_pose(rotation_from_vector(axis * np.pi))
        if target.symmetry.angle(turned, found.pose) > _DIFFERENT:
            for effort in (Effort.ROUGH, Effort.FINE):
                turned = target.engine.refine(found.evidence.observation, [turned], effort)[0]
            if target.can_see(turned) and target.symmetry.angle(turned, found.pose) > _DIFFERENT:
                yield target.symmetry.nearest(turned, memory.last_pose)
