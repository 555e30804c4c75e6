"""What a tracker keeps from the frames that it has held."""

import math
from dataclasses import dataclass

from rgbtrack.appearance.evidence import Evidence
from rgbtrack.arrays import Pose
from rgbtrack.tracking.judge import Verdict

SLIGHT_DIP, DEEP_DIP = 0.08, 0.3
"""Falls of the fit below its usual level. The first has a frame looked at closely; the second starts a search and
stops learning, though confidence may still be high: a wrong pose that is learned goes on to confirm itself."""
_USUAL_FIT_MEMORY, _USUAL_OUTLINE_MEMORY = 2.0, 4.0
"""Seconds."""


@dataclass
class Memory:
    """Poses are `camera_from_model`."""

    anchor: Evidence
    """The last frame that was looked at in full. The motion cue and the mask tracker start from it."""
    sure: Evidence
    """The last frame that was learned from."""
    last_pose: Pose
    last_time: float
    usual_outline: float
    usual_exactness: float
    usual_visible_share: float
    usual_fit: float = -math.inf
    anchor_fit: float = -math.inf
    miss: float = math.inf
    """Diameters by which the last prediction was off."""
    twin_tried: float = math.inf
    """The time at which the twin pose was last looked for."""
    unproven_find: float = math.inf
    """The time of the last find after a loss that no pattern proved."""
    challenges: int = 0
    """Frames in a row on which another pose fitted a little better than the one that was held."""

    def take(self, verdict: Verdict, is_sure: bool) -> None:
        """Let the usual levels follow a held frame: quickly upwards, slowly downwards."""
        evidence = verdict.evidence
        elapsed = abs(evidence.observation.frame.time - self.last_time)
        self.last_pose, self.last_time = verdict.pose, evidence.observation.frame.time
        self.usual_fit = _follow(self.usual_fit, verdict.fit, elapsed / _USUAL_FIT_MEMORY)
        if is_sure:
            self.usual_visible_share = _follow(
                self.usual_visible_share, evidence.visible_share, elapsed / _USUAL_OUTLINE_MEMORY
            )
            self.usual_exactness = _follow(self.usual_exactness, evidence.exactness, elapsed / _USUAL_OUTLINE_MEMORY)
            self.usual_outline = _follow(self.usual_outline, evidence.outline, elapsed / _USUAL_OUTLINE_MEMORY)


def _follow(usual: float, value: float, rate: float) -> float:
    return usual + min(rate, 0.1) * (4 if value > usual else 1) * (value - usual) if math.isfinite(usual) else value
