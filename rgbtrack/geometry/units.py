"""Units of length."""

from enum import StrEnum


class Units(StrEnum):
    """The unit of length in a mesh file."""

    METRES = "m"
    CENTIMETRES = "cm"
    MILLIMETRES = "mm"
    INCHES = "in"

    @property
    def metres(self) -> float:
        """The length of one unit."""
        return {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}[self.value]
