"""The pose-engine seam."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Protocol

from rgbtrack.appearance.evidence import Evidence
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Floats, Pose


class Effort(Enum):
    """What a refinement is for."""

    ROUGH = auto()
    """Many hypotheses, each far off: bring them near enough to be ranked."""
    FINE = auto()
    """A few that are near: make them exact."""
    FOLLOW = auto()
    """One prediction from the last frame."""
    STEADY = auto()
    """The same, while predictions have been right to a pixel or two."""


class PoseEngine(Protocol):
    """Refines and ranks poses of one object, each a `camera_from_model`.

    Registered under `rgbtrack.engines`, and called with an `AppearanceModel` and the `Settings` to make one. That
    happens often, so it must be cheap.
    """

    def refine(self, observation: Observation, poses: Sequence[Pose], effort: Effort) -> list[Pose]:
        """Each pose moved to fit the frame, leaving out the pixels that are not `observation.usable`."""
        ...

    def score(self, observation: Observation, poses: Sequence[Pose], effort: Effort) -> Floats:
        """Higher for poses that fit better. The values only rank; confidence comes from the verifier."""
        ...

    def learn(self, evidence: Evidence) -> None:
        """Take in the key frame from which a hypothesis is followed."""
        ...
