"""The mask-tracker seam."""

from typing import Protocol

from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region


class MaskTracker(Protocol):
    """Says where one object is from the pictures alone. It learns from the person's seeds, and never from a pose.

    Registered under `rgbtrack.mask_trackers`, and called with the `Settings` and the object's `MaskFolder`, if it has
    one. A new one is made for each direction from each seed.
    """

    every_frame: bool
    """Whether `find` wants every frame, and not only the key frames."""
    reliable: bool
    """Whether its masks are as good as SAM2's. The verifier doubts more without that."""

    def learn(self, frame: Frame, mask: Region) -> None:
        """Take in the object's pixels on a seed. This is called before anything else, for the nearest seed last."""
        ...

    def resume(self, frame: Frame, mask: Region) -> None:
        """Forget all but the seeds, and go on from a mask that `find` gave. A stopped run resumes from such a call."""
        ...

    def find(self, frame: Frame, expected: Region) -> Region | None:
        """The object, or None if it is not seen. `expected` is the last mask, moved as the picture there has moved.

        Frames come in order, forwards or backwards in time.
        """
        ...
