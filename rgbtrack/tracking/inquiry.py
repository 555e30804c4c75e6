"""Finds the best pose on one frame, spending only as much as the frame needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.segment.seam import MaskTracker
from rgbtrack.tracking.identity import apart, doubt_identity
from rgbtrack.tracking.judge import Verdict, judge
from rgbtrack.tracking.memory import DEEP_DIP, SLIGHT_DIP, Memory
from rgbtrack.tracking.neighbours import Neighbour, behind, is_taken
from rgbtrack.tracking.recovery import Recovery
from rgbtrack.tracking.rivals import NEAR_LAST, PROVEN, doubt_leap, half_turns, settle_rivals
from rgbtrack.tracking.target import Target
from rgbtrack.tracking.twin import twin_pose

STEADY_MISS = 0.022
"""Diameters, or about three pixels of a crop: as far as one fine solve reaches."""
_ANCHOR_TURN, _ANCHOR_SHIFT, _ANCHOR_AGE = math.radians(5), 0.15, 0.5
"""Radians, diameters and seconds after which what is hidden is worked out again, and the looks are learned."""
_OFF_CENTRE = 0.15
"""Diameters. A pose that ends further than this from its crop's middle is refined again in a new crop."""
_SAME_PLACE = 0.4
_UNCOVERED = 0.85
_PROBATION = 2.0
"""Seconds after an unproven find in which its half turns are tried too, since more of the object comes into view."""
_TWIN_INTERVAL = 0.15
"""Seconds. For a mesh with flat faces the twin is tried even without a dip, since the wrong branch may show none."""
_BETTER_FIT, _FAR_BETTER_FIT, _CHALLENGES = 0.05, 0.3, 3
"""A believed pose yields at once to a far better fit, but to a slightly better one only on the third frame in a row."""


@dataclass
class Inquiry:
    """The poses that are tried on one frame, and the best of them."""

    target: Target
    memory: Memory
    frame: Frame
    held: bool
    """Whether the frame before was `tracking`."""
    masks: list[Region]
    neighbours: Sequence[Neighbour]
    trials: list[tuple[str, Verdict]] = field(default_factory=list)
    best: Verdict = field(init=False)
    continuous: bool = True
    """Whether the best pose follows from the last, and was not found afresh."""
    challenged: bool = False
    glance: bool = False
    """Whether the frame was so like the anchor that what is hidden was taken from there."""

    def hold(
        self, predicted: Pose, candidate: Pose | None, mask_tracker: MaskTracker, recovery: Recovery | None
    ) -> None:
        """Follow the prediction; then, as needed, the last candidate, a flat face's twin, and a search."""
        target, settings = self.target, self.target.settings
        self.best = (self.held and self._steady(predicted)) or self._vetted(
            self._judge(self._follow(predicted)), not self.held
        )
        self.trials.append(("prediction", self.best))
        if candidate is not None and not self._settled():
            self._consider("candidate", self._follow(candidate).camera_from_model)
        if not self.glance and self.best.confidence >= settings.candidate_confidence:
            self._try_twins()
        if recovery and self._settled():
            recovery.rest()
        elif recovery and (
            recovery.is_due(self.frame.time) or (self.held and self.best.confidence < settings.keep_confidence)
        ):
            self._search(predicted, mask_tracker, recovery)
        near_last = self.held and (self.continuous or angle_between(self.best.pose, self.memory.last_pose) < NEAR_LAST)
        if not near_last and self.best.confidence >= settings.confirm_confidence:
            self.best = settle_rivals(target, self.memory, self.best, self._verdict_on)
            self.memory.unproven_find = self.frame.time if self.best.proof < PROVEN else math.inf

    def _steady(self, predicted: Pose) -> Verdict | None:
        """One fine solve, if predictions have been good and this one proves so too."""
        target, memory, anchor = self.target, self.memory, self.memory.anchor
        if memory.miss > STEADY_MISS or memory.challenges:
            return None
        observation = behind(target.observe(self.frame, predicted), target.model, predicted, self.neighbours)
        clear, pose = (observation.without(anchor.avoided) if anchor.visible_share < 1 else observation, predicted)
        for _ in range(2):
            start, pose = pose, target.engine.refine(clear, [pose], Effort.STEADY)[0]
            if not target.can_see(pose) or target.shift(pose, start) < STEADY_MISS / 3:
                break
        if not target.can_see(pose) or target.shift(pose, predicted) > 1.5 * STEADY_MISS:
            return None
        if (
            abs(self.frame.time - anchor.observation.frame.time) < _ANCHOR_AGE
            and angle_between(pose, anchor.camera_from_model) < _ANCHOR_TURN
            and apart(pose, anchor.camera_from_model, target.model.diameter) < _ANCHOR_SHIFT
        ):
            verdict = self._judge(gather_evidence(target.look, observation, pose, anchor.hidden, glance=True))
            self.glance = (
                verdict.confidence >= target.settings.confirm_confidence
                and verdict.fit > memory.anchor_fit - SLIGHT_DIP
            )
            if self.glance:
                return verdict
        verdict = self._judge(gather_evidence(target.look, observation, pose))
        return verdict if verdict.fit > memory.anchor_fit - 2 * SLIGHT_DIP else None

    def _follow(self, pose: Pose) -> Evidence:
        target, anchor = self.target, self.memory.anchor
        hidden = anchor.observation.crop.to_region(anchor.avoided) if self.held else None
        for _ in range(2):
            start, observation = pose, behind(target.observe(self.frame, pose), target.model, pose, self.neighbours)
            refined = target.engine.refine(observation.hiding(hidden), [pose], Effort.FOLLOW)[0]
            if not target.can_see(refined) or is_taken(target.model, refined, self.neighbours):
                break
            pose = refined
            if apart(start, pose, target.model.diameter) < _OFF_CENTRE:
                break
        return gather_evidence(target.look, observation, pose)

    def _try_twins(self) -> None:
        memory, held = self.memory, self.best
        probation = self.held and abs(self.frame.time - memory.unproven_find) < _PROBATION
        due = abs(self.frame.time - memory.twin_tried) > _TWIN_INTERVAL
        if (
            (due and (probation or self.target.model.edges.has_creases))
            or memory.challenges
            or held.fit < memory.usual_fit - SLIGHT_DIP
        ):
            memory.twin_tried = self.frame.time
            if (twin := twin_pose(held.evidence)) is not None:
                self._consider("twin", self.target.engine.refine(held.evidence.observation, [twin], Effort.FINE)[0])
        if probation and (due or memory.challenges):
            for pose in half_turns(self.target, memory, held):
                self._consider("half turn", pose)

    def _search(self, predicted: Pose, mask_tracker: MaskTracker, recovery: Recovery) -> None:
        """While the pose is still believed, only its surroundings are searched."""
        settings = self.target.settings
        believed = self.best.confidence >= settings.confirm_confidence
        proposed = [] if believed else mask_tracker.propose(self.frame)
        search_in, self.masks = proposed or self.masks, self.masks + proposed
        self.best = self._vetted(self._judge(self.best.evidence), not (self.held and self.continuous))
        if self._settled():
            return
        around = self.best.pose if believed else predicted
        for source, pose in recovery.proposals(self.frame, around, self.memory.last_pose, search_in, nearby=believed):
            self._consider(source, pose)
            if self._settled() and self.best.confidence >= (1 + settings.confirm_confidence) / 2:
                break
        # A proposal comes from far off, and can be believed before it has arrived.
        if not self.continuous and self.best.confidence >= settings.confirm_confidence and not self._settled():
            self._consider("refined again", self._follow(self.best.pose).camera_from_model)

    def _consider(self, source: str, pose: Pose) -> None:
        target, settings, best = self.target, self.target.settings, self.best
        if not target.can_see(pose) or is_taken(target.model, pose, self.neighbours):
            return
        stands = best.confidence >= (settings.keep_confidence if self.held else settings.confirm_confidence)
        # What is left of a partly hidden object can pass for the whole of it in another pose.
        covered = best.evidence.visible_share < _UNCOVERED
        afresh = not (self.held and stands) or covered or apart(pose, best.pose, target.model.diameter) > _SAME_PLACE
        verdict = self._vetted(self._verdict_on(pose), afresh)
        verdict = doubt_leap(target, self.memory, verdict, (tried for _, tried in self.trials))
        self.trials.append((source, verdict))
        convinces = verdict.confidence >= settings.confirm_confidence and verdict.fit > best.fit + _BETTER_FIT
        if convinces and self.continuous and self.held and best.confidence >= settings.confirm_confidence:
            self.challenged = True
            convinces = verdict.fit > best.fit + _FAR_BETTER_FIT or self.memory.challenges + 1 >= _CHALLENGES
        if convinces if stands else verdict.confidence > best.confidence:
            self.best, self.continuous, self.glance = verdict, False, False

    def _verdict_on(self, pose: Pose) -> Verdict:
        observation = behind(self.target.observe(self.frame, pose), self.target.model, pose, self.neighbours)
        return self._judge(gather_evidence(self.target.look, observation, pose))

    def _judge(self, evidence: Evidence) -> Verdict:
        return judge(evidence, self.masks, self.target.model.diameter, self.target.settings)

    def _vetted(self, verdict: Verdict, afresh: bool) -> Verdict:
        """A pose that was found afresh stays a candidate unless it is shown to be of this object."""
        settings = self.target.settings
        if (
            afresh
            and verdict.confidence >= settings.candidate_confidence
            and (doubt := doubt_identity(self.target, self.memory, verdict))
        ):
            return verdict.doubted(doubt, settings)
        return verdict

    def _settled(self) -> bool:
        return (
            self.best.confidence >= self.target.settings.confirm_confidence
            and self.best.fit > self.memory.usual_fit - DEEP_DIP
        )
