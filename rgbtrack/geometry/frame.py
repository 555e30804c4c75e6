"""One picture of a clip."""

from dataclasses import dataclass

from rgbtrack.arrays import Floats, Image


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright picture, its place in presentation order, and its time in seconds from the first frame."""

    index: int
    time: float
    image: Image
    depth: Floats | None = None
    """Metres along z, 0 where there is no reading."""
