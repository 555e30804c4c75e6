"""Between the levels of a picture, 0 to 255, and light, 0 to 1, in which glTF gives its colours."""

import numpy as np

from rgbtrack.arrays import Floats


def to_linear(levels: Floats) -> Floats:
    """Light."""
    values = levels / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def from_linear(light: Floats) -> Floats:
    """Levels."""
    values = np.clip(light, 0, 1)
    return 255 * np.where(values <= 0.0031308, values * 12.92, 1.055 * values ** (1 / 2.4) - 0.055)
