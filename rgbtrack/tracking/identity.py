"""Whether a pose that was found afresh is of the object, and not of something like it.

These tests are strict. A true find that fails them only has to wait for a better view, and is then traced back.
"""

import math
from collections.abc import Iterator

from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.appearance.morphology import grow
from rgbtrack.arrays import Pose
from rgbtrack.engine.builtin import BuiltinEngine
from rgbtrack.engine.seam import Effort
from rgbtrack.geometry.transforms import unit
from rgbtrack.tracking.judge import Verdict, judge
from rgbtrack.tracking.memory import Memory
from rgbtrack.tracking.results import Check
from rgbtrack.tracking.target import Target

_LEAST = {
    "outline against its usual": (0.85, 0.45),
    "exactness against its usual": (0.72, 0.25),
    "visible share": (0.7, 0.3),
    "share inside the picture": (0.995, 0.3),
    "familiar colours": (0.6, 0.15),
}
"""What is asked of an object without a known pattern, and of one whose pattern is plainly recognised."""
_SIZE_CHANGE, _SIZE_RATE = 0.12, 0.7
"""The relative change of apparent size that is believed at once, and for each second. A part of a plain object
can look like the whole of it further away."""
_WHOLE, _MARGIN = 0.85, 4
"""The usual visible share of an object that is not usually cut by the border, and pixels of a crop."""
_ELSEWHERE = 0.5
"""Diameters."""
_AS_GOOD = 0.25
"""In fit."""


def doubt_identity(target: Target, memory: Memory, verdict: Verdict) -> Check | None:
    """The test that fails worst, if any does."""
    worst = min(_checks(target, memory, verdict), key=lambda check: check.value / check.threshold)
    passes = worst.value >= worst.threshold and verdict.confidence >= target.settings.confirm_confidence
    if passes and apart(verdict.pose, memory.sure.camera_from_model, target.model.diameter) > _ELSEWHERE:
        worst = Check("novelty", _novelty(target, memory.sure, verdict), 0.5)
    return worst if worst.value < worst.threshold else None


def apart(a: Pose, b: Pose, diameter: float) -> float:
    """Diameters between two places, across the line of sight. Distance counts by the change of size that it makes."""
    near, far = sorted(math.hypot(*pose[:3, 3]) for pose in (a, b))
    return math.dist(unit(a[:3, 3]), unit(b[:3, 3])) * near / diameter + 2 * math.log(far / near)


def _checks(target: Target, memory: Memory, verdict: Verdict) -> Iterator[Check]:
    evidence, proof = verdict.evidence, verdict.proof**2
    values = {
        "outline against its usual": (evidence.outline - evidence.spill) / min(max(memory.usual_outline, 0.6), 0.95),
        "exactness against its usual": evidence.exactness / max(memory.usual_exactness, 0.3),
        "visible share": evidence.visible_share / max(memory.usual_visible_share, 0.5),
        "share inside the picture": _share_inside(evidence) / min(max(memory.usual_visible_share, 0.5) / _WHOLE, 1),
        "familiar colours": target.look.colours.familiarity(evidence.observation.bins, evidence.visible),
    }
    yield from (Check(name, values[name], plain + proof * (proven - plain)) for name, (plain, proven) in _LEAST.items())
    sure = memory.sure
    allowed = _SIZE_CHANGE + _SIZE_RATE * abs(evidence.observation.frame.time - sure.observation.frame.time) + proof
    yield Check("size against its last", sure.camera_from_model[2, 3] / verdict.pose[2, 3], math.exp(-allowed))


def _share_inside(evidence: Evidence) -> float:
    """With a margin. The border hides without a trace, so a part that peeks in can pass for the whole, seen end on."""
    around = grow(evidence.silhouette, _MARGIN)
    return int(evidence.observation.inside[around].sum()) / (int(around.sum()) or 1)


def _novelty(target: Target, sure: Evidence, verdict: Verdict) -> float:
    """0 to 1. Whatever was already there while the object was in plain sight elsewhere is another thing."""
    diameter, evidence = target.model.diameter, verdict.evidence
    then = target.observe(sure.observation.frame, verdict.pose)
    # The thing as it looks now is followed into the earlier frame, where the object's own pixels cannot vouch for it.
    then = then.hiding(sure.visible_region)
    look = target.look.branch()
    look.latest = evidence.as_key_view
    pose = BuiltinEngine(look, target.settings).refine(then, [verdict.pose], Effort.FOLLOW)[0]
    if not target.can_see(pose):
        return 1.0
    earlier = gather_evidence(look, then, pose)
    same_pattern = earlier.recent.share * earlier.visible_share * min(earlier.recent.weight / 15, 1)
    same_fit = 1 - (verdict.fit - judge(earlier, [], diameter, target.settings).fit) / (2 * _AS_GOOD)
    return 1 - min(max(0.75 * same_pattern, same_fit * min(2 * earlier.visible_share, 1), 0), 1)
