"""Asks the verifier about poses that come from elsewhere, once the hypotheses are grown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.key_frame import KeyFrame
from rgbtrack.verify.verifier import Verifier, with_leads


@dataclass(frozen=True, eq=False)
class Judge:
    """It knows what the seeds show, and no picture besides."""

    verifier: Verifier
    network: Any | None
    seeds: Sequence[KeyFrame]
    most_confidence: float
    """Less than 1 if the seeds or the footage are in doubt as a whole."""

    def log_odds(self, target: Target, frame: Frame, mask: Region, poses: Sequence[Pose]) -> Floats:
        """Of each `camera_from_model`, as a rival of the others on the witness's mask."""
        rows = [row for row, _ in KeyFrame(target, frame, mask, self.network, self.seeds).measure(poses)]
        return self.verifier.log_odds(with_leads(np.array(rows)))
