"""What refinement starts from."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.transforms import angle_between, change_between
from rgbtrack.hypotheses.findings import Finding
from rgbtrack.tracking.results import EVEN, Result, State
from rgbtrack.tracking.smoother import JUMP


@dataclass(frozen=True, eq=False)
class Selected:
    """One object on one frame."""

    frame: int
    pose: Pose
    """`camera_from_model`."""
    velocity: Floats
    """The turn, and the shift in diameters, from one frame to the next."""
    follows: bool
    """Whether the frame before it is selected too, with no cut or jump between them."""
    packed_visible: bytes | None
    packed_witnessed: bytes | None
    """The witness's mask, on a key frame."""
    is_missed: bool = False
    """Whether it is a key frame on which tracking did not find the object there. The witness then has the last word."""


@dataclass(frozen=True, eq=False)
class Tracked:
    """One object, as selection left it."""

    target: Target
    results: Mapping[int, Result]
    """In rising order: those of this run, and some that stand from earlier ones."""
    findings: Mapping[int, Finding]
    """For the frames of this run."""
    fixed: Container[int]
    """The frames whose poses a person has placed or vouched for."""
    scale_spread: float = 0.0
    """The standard deviation of the logarithm of the mesh's size."""

    def likely(self) -> dict[int, Pose]:
        """`camera_from_model` on the frames where it is more likely right than not."""
        return {
            frame: result.pose @ self.target.model.object_from_model
            for frame, result in self.results.items()
            if result.pose is not None and (result.confidence >= EVEN or result.state is State.TRACKING)
        }

    def selected(self, poses: Mapping[int, Pose], held: Container[int]) -> Sequence[Selected]:
        """At some poses, which on the frames `held` are near the results' own."""
        follows = {
            frame
            for frame, pose in poses.items()
            if frame - 1 in poses and self._follows(frame, poses[frame - 1], pose)
        }
        selected = []
        for frame, pose in poses.items():
            before, after = frame - (frame in follows), frame + (frame + 1 in follows)
            velocity = np.zeros(6)
            if after > before:
                velocity = change_between(poses[before], poses[after], self.target.model.diameter) / (after - before)
            visible = self.results[frame].packed_mask if frame in held else None
            sighting = self.findings[frame].sighting if frame in self.findings else None
            witnessed = sighting.packed_mask if sighting else None
            is_missed = bool(sighting and (sighting.is_key or sighting.ruled_out)) and frame not in held
            selected.append(Selected(frame, pose, velocity, frame in follows, visible, witnessed, is_missed))
        return selected

    def _follows(self, frame: int, before: Pose, pose: Pose) -> bool:
        if frame not in self.findings or frame - 1 not in self.findings:
            return False
        is_cut = self.findings[frame].sighting.may_be_cut_from(self.findings[frame - 1].sighting)
        return not is_cut and angle_between(before, pose) <= JUMP
