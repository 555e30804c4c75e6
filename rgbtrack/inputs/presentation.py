"""How a file's stored pictures are to be shown."""

from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Image

SAME_SHAPE = 0.004
"""Relative difference in aspect ratio that rounding to even sizes explains."""

Size = tuple[int, int]
"""Width and height."""


@dataclass(frozen=True)
class Presentation:
    """The stored picture is given square pixels, then mirrored, then turned."""

    stored: Size
    quarter_turns: int = 0
    """Anticlockwise."""
    mirrored: bool = False
    """Top to bottom."""
    pixel_aspect: float = 1.0
    """A stored pixel's width over its height."""

    @property
    def stretched(self) -> Size:
        """With square pixels, before any turn. As in FFmpeg, the height stays."""
        width, height = self.stored
        return (max(round(width * self.pixel_aspect), 1) if abs(self.pixel_aspect - 1) > SAME_SHAPE else width), height

    @property
    def shown(self) -> Size:
        """That of the frames."""
        return self.turned(self.stretched)

    @property
    def unstretched(self) -> Size:
        """Upright, as tools see it that ignore the pixels' shape."""
        return self.turned(self.stored)

    def turned(self, size: Size) -> Size:
        """A size after the turn, or before it."""
        return (size[1], size[0]) if self.quarter_turns % 2 else size

    def upright(self, stretched: Image) -> Image:
        """A picture that has square pixels, as it is shown."""
        return np.ascontiguousarray(np.rot90(stretched[::-1] if self.mirrored else stretched, self.quarter_turns))
