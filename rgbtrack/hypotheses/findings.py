"""What is known of each frame before anything is decided: what the witness saw, and the poses of every hypothesis."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.settings import DEFAULT_Z_RANGE
from rgbtrack.verify.comparer import Comparison
from rgbtrack.verify.verifier import INPUTS, with_leads

CUT = (0.25, 0.6)
"""The `Sighting.cut` from which two pictures may be either side of a cut in the footage, and at which they are."""


class SeedKind(StrEnum):
    """How much the person has said."""

    MARKED = "marked"
    """Which object, by a mask or a click. A rival may replace the pose that was registered."""
    PLACED = "placed"
    """Which pose. A rival may put it in doubt."""
    CONFIRMED = "confirmed"
    """That the pose is right. Nothing changes it."""


@dataclass(frozen=True, eq=False)
class Anchor:
    """A seed or an approved frame."""

    frame: int
    kind: SeedKind
    pose: Pose
    """`camera_from_object`."""
    mask: Region | None
    is_persons: bool = False
    """Whether a person has placed this pose or vouched for it. A pose that is only kept as it was tracked is not."""


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive frames that are solved together."""

    frames: range
    anchors: tuple[Anchor, ...]
    """At least one, in order."""
    other_seeds: tuple[Anchor, ...] = ()
    """Elsewhere in the clip. They only show what the object looks like."""
    absent: Container[int] = ()
    z_range: tuple[float, float] = DEFAULT_Z_RANGE


@dataclass(frozen=True)
class Sighting:
    """What the pictures alone say of a frame."""

    frame: int
    time: float
    direction: int
    """In which the witness was going; 0 on an anchor."""
    is_key: bool = False
    packed_mask: bytes | None = None
    """On a key frame, the object if it was seen."""
    ruled_out: bool = False
    """The object cannot be here: the frame is absent or undecodable, or its given mask is empty."""
    step: float = 0.0
    """How much the picture of the object has changed since the frame that the witness came from."""
    cut: float = 0.0
    """The same for the whole picture: 0 to 1."""
    sharpness: float | None = None
    """Of the object, where the witness had it in sight: see `rgbtrack.appearance.sharpness`."""

    @property
    def mask(self) -> Region | None:
        """See `packed_mask`."""
        return Region.unpack(self.packed_mask) if self.packed_mask else None

    def crossed_from(self, before: "Sighting") -> "Sighting | None":
        """Whichever of two in a row has the `step` and `cut` between them. None where two walks meet."""
        return self if self.direction > 0 else before if before.direction < 0 else None

    def may_be_cut_from(self, before: "Sighting") -> bool:
        """Whether a cut in the footage may lie between two in a row."""
        return bool((crossed := self.crossed_from(before)) and crossed.cut > CUT[0])


@dataclass(frozen=True, eq=False)
class Candidate:
    """One hypothesis on one frame."""

    hypothesis: tuple[int, int]
    """The frame on which it was proposed, and its place among that frame's candidates."""
    source: str
    pose: Pose
    """`camera_from_model`."""
    row: Floats
    """Its `MEASUREMENTS`."""
    packed_visible: bytes | None = None
    inherited: float | None = None
    """Its standing on the key frame that it was followed from."""
    identity: float = 1.0
    """The probability that it is of the object: 0 for a known look-alike, a half after the two have met."""
    information: Floats = field(default_factory=lambda: np.zeros((6, 6), np.float32))
    """See `Comparison.information`."""

    @staticmethod
    def on(
        target: Target,
        frame: Frame,
        hypothesis: tuple[int, int],
        source: str,
        pose: Pose,
        row: Floats,
        visible: Region | None,
    ) -> "Candidate":
        """One that was just measured on a frame."""
        packed, information = visible.pack() if visible else None, Comparison.of(target, frame, pose).information
        return Candidate(hypothesis, source, pose, row, packed, information=information)


@dataclass(frozen=True, eq=False)
class Finding:
    """A frame's sighting and candidates."""

    sighting: Sighting
    candidates: tuple[Candidate, ...] = ()
    distances: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    """Between each two candidates."""

    @property
    def poses(self) -> list[Pose]:
        """Those of the candidates."""
        return [candidate.pose for candidate in self.candidates]

    @cached_property
    def inputs(self) -> Floats:
        """The verifier's, a row for each candidate."""
        if not self.candidates:
            return np.empty((0, len(INPUTS)))
        return with_leads(np.array([candidate.row for candidate in self.candidates]))

    def with_identity(self, identity: float, hypotheses: Container[tuple[int, int]] | None = None) -> "Finding":
        """The same, with at most that `identity` for those hypotheses, or for all."""
        marked = (
            replace(c, identity=min(c.identity, identity)) if hypotheses is None or c.hypothesis in hypotheses else c
            for c in self.candidates
        )
        return replace(self, candidates=tuple(marked))

    def with_candidate(self, target: Target, candidate: Candidate) -> "Finding":
        """The same, with one more."""
        distances = np.zeros((len(self.candidates) + 1,) * 2, np.float32)
        distances[:-1, :-1] = self.distances
        distances[-1, :-1] = distances[:-1, -1] = [target.distance(candidate.pose, pose) for pose in self.poses]
        return replace(self, candidates=(*self.candidates, candidate), distances=distances)
