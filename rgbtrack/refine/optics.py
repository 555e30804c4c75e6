"""What a camera does to an edge. All of it is estimated from the clip, since each part can move an outline."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rgbtrack.arrays import Floats

GAMMA, SWELL, BLOOM, FOCAL = range(4)
"""The unknowns that all frames share, as they follow a pose's six. The last is the logarithm of a factor."""
SHARED = 4
_SPREADS = np.array([0.5, 0.05, 0.7])
"""By how much the first three may differ from their starting values."""
_GAMMAS, _BLURS = (1.0, 2.4), (0.5, 2.5)


@dataclass(frozen=True)
class Optics:
    """The values given here are only where the estimate starts."""

    gamma: float = 1.6
    """The power of the picture's levels in which blur is even. A lens blurs light, so with the wrong power an edge
    seems to lie towards its dark side. Sharpening works on levels, and lowers it."""
    swell: float = 0.0
    """Pixels by which the outline lies outside the mesh's, whatever the colours."""
    bloom: float = 0.0
    """Pixels by which a burnt-out highlight spreads."""
    blur: float = 0.8
    """A standard deviation in pixels."""
    shutter: float = 0.25
    """The share of the time between two frames for which it is open."""
    largest: int = 512
    """Pixels across an object, past which it is averaged down. No mesh is true to a thousandth of its size."""

    def prior(self) -> tuple[Floats, Floats]:
        """For a change of the first three: its mean and its standard deviations."""
        start = Optics()
        return np.array([start.gamma - self.gamma, -self.swell, -self.bloom]), _SPREADS

    def allowed(self, change: Floats, covariance: Floats) -> Floats:
        """The likeliest change of the shared unknowns that leaves a gamma which a camera can have."""
        excess = self.gamma + change[GAMMA] - np.clip(self.gamma + change[GAMMA], *_GAMMAS)
        return change - excess * covariance[GAMMA] / covariance[GAMMA, GAMMA]

    def shifted(self, change: Floats) -> "Optics":
        """With such a change."""
        gamma = float(self.gamma + change[GAMMA])
        return replace(self, gamma=gamma, swell=self.swell + change[SWELL], bloom=self.bloom + change[BLOOM])

    def refocused(self, equations: Floats) -> "Optics":
        """`equations` (2, 3) are the normal equations, and their right side, for the squares of blur and shutter."""
        change = np.linalg.solve(equations[:, :2] + np.diag([1, 10]), equations[:, 2])
        blur = math.sqrt(np.clip(self.blur**2 + change[0], *np.square(_BLURS)))
        return replace(self, blur=blur, shutter=math.sqrt(np.clip(self.shutter**2 + change[1], 0, 1)))
