"""The mask-tracker seam."""

from typing import Protocol

from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region


class MaskTracker(Protocol):
    """Says where one object is from the pictures alone; it never sees the pose that is being judged.

    Registered under `rgbtrack.mask_trackers`, and called with the `Settings` and the object's `MaskFolder`, if it has
    one, to make one for each stretch.
    """

    def learn(self, frame: Frame, visible: Region) -> None:
        """Take in the object's pixels on a seed or a confirmed frame. This is called before anything else."""
        ...

    def follow(self, frame: Frame) -> Region | None:
        """The object on the next frame, or None if it is not there. Called once a frame."""
        ...

    def propose(self, frame: Frame) -> list[Region]:
        """Other places anywhere in that frame where a lost object may be, the likeliest first."""
        ...
