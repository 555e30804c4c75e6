"""Names for the kinds of array that cross module borders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Integers = NDArray[Any]
"""These two say what is meant. numpy's stubs cannot follow a precision through arithmetic."""

Pose = NDArray[Any]
"""A 4×4 rigid transform, in metres."""

Image = NDArray[np.uint8]
"""Height × width × 3, upright RGB."""

Mask = NDArray[np.bool_]
"""Height × width."""
