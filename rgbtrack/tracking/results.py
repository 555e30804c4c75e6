"""What tracking says about a frame."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from rgbtrack.arrays import Pose
from rgbtrack.geometry.region import Region


class State(StrEnum):
    """From the best to the worst. Only the first two vouch for a pose."""

    TRACKING = "tracking"
    PLACED = "placed"
    """In a still scene: the object cannot be seen, but the scene fixes its pose."""
    RECOVERING = "recovering"
    LOST = "lost"
    ABSENT = "absent"
    PENDING = "pending"


VOUCHED = (State.TRACKING, State.PLACED)
DOUBTFUL = (State.RECOVERING, State.LOST)
EVEN = 0.5
"""The confidence from which a pose is more likely right than not."""
IN_VIEW, SHARPNESS, RIVAL, IDENTITY = "in view", "sharpness", "share of a rival", "the object and not its look-alike"
"""The checks from which the review list is made."""


@dataclass(frozen=True)
class Check:
    """A measured value against its threshold, or against what it usually is for a right pose."""

    name: str
    value: float
    threshold: float
    against: str = "threshold"

    def __str__(self) -> str:
        return f"{self.name} {self.value:.2f} ({self.against} {self.threshold:.2f})"


@dataclass(frozen=True, eq=False)
class Attempt:
    """A `camera_from_object` among a frame's rivals, its source, and the share of all paths that agree with it."""

    source: str
    pose: Pose
    confidence: float


@dataclass(frozen=True, eq=False)
class Event:
    """A change of state between a frame and the one before."""

    previous: State
    check: Check
    attempts: tuple[Attempt, ...] = ()
    packed_observed: bytes | None = None
    """The witness's mask, packed."""
    frame: int | None = None
    """Where the check and the attempts were made, if not on the result's own frame."""
    observed_frame: int | None = None
    """The same for the witness's mask."""


class Origin(NamedTuple):
    """The key of the stored findings that hold a result's rivals, and the `Camera.fx` that they were found under."""

    key: str
    focal: float


@dataclass(frozen=True, eq=False)
class Result:
    """One object on one frame."""

    frame: int
    state: State
    confidence: float = 0.0
    """The probability that the pose is right: within 0.2 diameters of the truth, or of a like pose."""
    pose: Pose | None = None
    """`camera_from_object`; None unless the state is `TRACKING`, `PLACED` or `RECOVERING`."""
    visible_share: float = 0.0
    packed_mask: bytes | None = None
    checks: tuple[Check, ...] = ()
    event: Event | None = None
    error_mm: float | None = None
    error_deg: float | None = None
    """Bounds on the centre's position and on the orientation, which hold together 95% of the time given the mesh and
    the camera. None unless the pose is vouched for and its run has been refined."""
    origin: Origin | None = None
    """Once its run has ended."""

    @property
    def visible_mask(self) -> Region | None:
        """The object's pixels that nothing hides."""
        return Region.unpack(self.packed_mask) if self.packed_mask else None


def provisional(frame: int, pose: Pose) -> Result:
    """A `camera_from_object` that the checks have not reached."""
    return Result(frame, State.RECOVERING, 0.0, pose)
