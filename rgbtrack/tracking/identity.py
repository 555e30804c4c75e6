"""Whether a pose that was found afresh is of the object, and not of something like it.

These tests are strict. A true find that fails them only has to wait for a better view, and is then traced back.
"""

import math
from collections.abc import Iterator

from rgbtrack.appearance.evidence import gather_evidence
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.geometry.transforms import unit
from rgbtrack.tracking.judge import Verdict, judge
from rgbtrack.tracking.memory import Memory
from rgbtrack.tracking.results import Check
from rgbtrack.tracking.target import Target

_PLAIN = {"familiar colours": 0.6, "outline against its usual": 0.85, "visible share": 0.65}
_PROVEN = {"familiar colours": 0.15, "outline against its usual": 0.6, "visible share": 0.3}
"""What is asked of an object without a known pattern, and of one whose pattern is plainly recognised."""
_ELSEWHERE = 0.5
"""Diameters."""
_AS_GOOD = 0.25
"""In fit."""


def doubt_identity(target: Target, memory: Memory, verdict: Verdict) -> Check | None:
    """The first test that fails, if any."""
    return next((check for check in _checks(target, memory, verdict) if check.value < check.threshold), None)


def apart(a: Pose, b: Pose, diameter: float) -> float:
    """Diameters between two places, across the line of sight. Distance counts by the change of size that it makes."""
    near, far = sorted(math.hypot(*pose[:3, 3]) for pose in (a, b))
    return math.dist(unit(a[:3, 3]), unit(b[:3, 3])) * near / diameter + 2 * math.log(far / near)


def _checks(target: Target, memory: Memory, verdict: Verdict) -> Iterator[Check]:
    evidence, proof = verdict.evidence, verdict.proof**2
    values = {
        "outline against its usual": (evidence.outline - evidence.spill) / min(max(memory.usual_outline, 0.6), 0.95),
        "visible share": evidence.visible_share / memory.sure.visible_share**0.5,
        "familiar colours": target.look.colours.familiarity(evidence.observation.bins, evidence.visible),
    }
    yield from (
        Check(name, value, _PLAIN[name] + proof * (_PROVEN[name] - _PLAIN[name])) for name, value in values.items()
    )
    # Whatever was already there while the object was in plain sight elsewhere is another thing.
    diameter = target.model.diameter
    if apart(verdict.pose, memory.sure.camera_from_model, diameter) > _ELSEWHERE:
        then = target.observe(memory.sure.observation.frame, verdict.pose)
        pose = target.engine.refine(then, [verdict.pose], Effort.FINE)[0]
        if target.can_see(pose) and apart(pose, memory.sure.camera_from_model, diameter) > _ELSEWHERE:
            earlier = judge(gather_evidence(target.look, then, pose), [], diameter, target.settings)
            yield Check("lead over what was there before", verdict.fit - earlier.fit, _AS_GOOD)
