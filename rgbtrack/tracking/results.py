"""What tracking says about a frame."""

from dataclasses import dataclass, replace
from enum import StrEnum

from rgbtrack.arrays import Pose
from rgbtrack.geometry.region import Region
from rgbtrack.settings import Settings


class State(StrEnum):
    """Only `TRACKING` vouches for a pose."""

    TRACKING = "tracking"
    RECOVERING = "recovering"
    LOST = "lost"
    ABSENT = "absent"
    PENDING = "pending"


@dataclass(frozen=True)
class Check:
    """A measured value against its threshold."""

    name: str
    value: float
    threshold: float

    def __str__(self) -> str:
        return f"{self.name} {self.value:.2f} (threshold {self.threshold:.2f})"


@dataclass(frozen=True, eq=False)
class Attempt:
    """A `camera_from_object` that was tried, where it came from, and the judge's confidence in it."""

    source: str
    pose: Pose
    confidence: float


@dataclass(frozen=True, eq=False)
class Event:
    """A change of state, in the order of tracking."""

    previous: State
    check: Check
    attempts: tuple[Attempt, ...] = ()
    packed_observed: bytes | None = None
    """The mask tracker's region, packed."""


@dataclass(frozen=True, eq=False)
class Result:
    """One object on one frame."""

    frame: int
    state: State
    confidence: float = 0.0
    pose: Pose | None = None
    """`camera_from_object`; None unless the state is `TRACKING` or `RECOVERING`."""
    visible_share: float = 0.0
    packed_mask: bytes | None = None
    checks: tuple[Check, ...] = ()
    event: Event | None = None
    fit: float = 0.0
    """The judge's `fit`, by which a run chooses between two of its own results. It is not stored."""

    def doubted(self, settings: Settings) -> "Result":
        """The same pose as a mere candidate."""
        return replace(self, state=State.RECOVERING, confidence=min(self.confidence, settings.keep_confidence))

    @property
    def visible_mask(self) -> Region | None:
        """The object's pixels that nothing hides."""
        return Region.unpack(self.packed_mask) if self.packed_mask else None
