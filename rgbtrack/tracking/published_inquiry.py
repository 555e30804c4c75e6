"""Tracking and recovery as RGBTrack was published."""

import numpy as np

from rgbtrack.appearance.evidence import gather_evidence
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.segment.seam import MaskTracker
from rgbtrack.tracking.inquiry import Inquiry
from rgbtrack.tracking.judge import Verdict, depth_check, paper_checks
from rgbtrack.tracking.recovery import Recovery


class PublishedInquiry(Inquiry):
    """Refines the last pose, and believes it if it agrees with the mask. It knows no occlusion and no appearance."""

    def hold(
        self, predicted: Pose, candidate: Pose | None, mask_tracker: MaskTracker, recovery: Recovery | None
    ) -> None:
        """After a loss, hypotheses around the filter's prediction are tried on every frame."""
        start = self.memory.last_pose if self.held else predicted
        refined = self.target.engine.refine(self.target.observe(self.frame, start), [start], Effort.FOLLOW)[0]
        self._check("last pose", refined if self.target.can_see(refined) else start)
        if self.best.confidence < 1 and recovery:
            self.masks = self.masks or mask_tracker.propose(self.frame)[:1]
            if self.masks and self.target.can_see(pose := recovery.around(self.frame, predicted, self.masks)):
                self._check("around the prediction", pose)
                self.continuous = False

    def _check(self, source: str, pose: Pose) -> None:
        target, observation = self.target, self.target.observe(self.frame, pose)
        evidence = gather_evidence(target.look, observation, pose, np.zeros_like(observation.inside))
        graded = paper_checks(evidence, self.masks, target.settings)
        if with_depth := depth_check(evidence, target.model.diameter, target.settings):
            graded = graded[:1] + with_depth
        grade, weakest = min(graded, key=lambda pair: pair[0])
        confidence = 1.0 if grade >= 0.5 else target.settings.candidate_confidence * (graded[0][0] >= 0.5)
        self.best = Verdict(evidence, confidence, 0.0, 0.0, tuple(check for _, check in graded), weakest)
        self.trials.append((source, self.best))
