"""Names for the kinds of array that cross module borders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

Pose = NDArray[np.floating[Any]]
"""A 4×4 rigid transform, in metres."""

Image = NDArray[np.uint8]
"""Height × width × 3, upright RGB."""

Mask = NDArray[np.bool_]
"""Height × width."""
