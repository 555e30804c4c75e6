"""The rotations that leave a shape as it was."""

import math
from dataclasses import dataclass, field

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.geometry.transforms import angle_between, make_pose, rotation_from_vector, unit


@dataclass(frozen=True, eq=False)
class Symmetry:
    """A group of rotations about `pivot`, in the object's frame."""

    pivot: Floats = field(default_factory=lambda: np.zeros(3))
    rotations: Floats = field(default_factory=lambda: np.eye(3)[None])
    """(N, 3, 3): the discrete part, the identity first."""
    axis: Floats | None = None
    """A unit vector about which every turn is a symmetry."""
    spherical: bool = False

    @staticmethod
    def about(axis: Floats, order: int, flip: Floats | None) -> "Symmetry":
        """`order` poses in a turn about `axis` (0 for a round object), doubled by a half turn about `flip`."""
        turns = [rotation_from_vector(unit(axis) * 2 * math.pi * step / max(order, 1)) for step in range(max(order, 1))]
        if flip is not None:
            turns += [rotation_from_vector(unit(flip) * math.pi) @ turn for turn in turns]
        return Symmetry(rotations=np.array(turns), axis=None if order else unit(axis))

    @property
    def is_trivial(self) -> bool:
        """Whether no two poses are alike."""
        return self.axis is None and len(self.rotations) == 1

    def describe(self) -> str:
        """A few words for a person."""
        if self.spherical:
            return "spherical"
        if self.axis is not None:
            return "round, like ends" if len(self.rotations) > 1 else "round"
        return f"{len(self.rotations)} like poses" if len(self.rotations) > 1 else "none"

    def equivalents(self, pose: Pose, steps: int = 24) -> list[Pose]:
        """Poses with the same shape as `pose`, itself first; `steps` of them around a continuous axis."""
        turns = [np.eye(3)]
        if self.axis is not None:
            turns = [rotation_from_vector(self.axis * 2 * math.pi * step / steps) for step in range(steps)]
        return [self._turned(pose, rotation @ turn) for rotation in self.rotations for turn in turns]

    def nearest(self, pose: Pose, reference: Pose) -> Pose:
        """The equivalent of `pose` whose rotation is nearest to that of `reference`."""
        if self.is_trivial:
            return pose
        wanted = pose[:3, :3].T @ reference[:3, :3]
        if self.spherical:
            return self._turned(pose, wanted)
        options = self.rotations
        if self.axis is not None:
            options = np.array([rotation @ self._twist(rotation.T @ wanted, self.axis) for rotation in options])
        return self._turned(pose, options[np.argmax((options * wanted).sum(axis=(1, 2)))])

    def angle(self, a: Pose, b: Pose) -> float:
        """The angle between two poses, the least over their equivalents."""
        return angle_between(self.nearest(a, b), b)

    def _turned(self, pose: Pose, rotation: Floats) -> Pose:
        return pose @ make_pose(rotation, self.pivot - rotation @ self.pivot)

    @staticmethod
    def _twist(rotation: Floats, axis: Floats) -> Floats:
        """The turn about `axis` that is nearest to `rotation`."""
        sine = axis @ (rotation - rotation.T)[(2, 0, 1), (1, 2, 0)]
        return rotation_from_vector(axis * math.atan2(sine, rotation.trace() - axis @ rotation @ axis))
