"""How well a silhouette explains a mask that may be partly hidden or cut by the frame."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.appearance.morphology import grow, shrink
from rgbtrack.arrays import Mask


@dataclass(frozen=True)
class MaskFit:
    """A silhouette beyond the mask may be hidden, which is missing evidence; a mask beyond it is contrary evidence."""

    explained: float
    """The share of the mask's border that lies on the outline."""
    spill: float
    """The share of the mask that lies outside the silhouette."""
    hidden: float
    """The share of the silhouette, inside the frame, that the mask lacks."""

    @property
    def score(self) -> float:
        """1 for a perfect fit. It is steepest near there, as a likelihood is: few wrong poses fit that well."""
        return -0.4 * math.log(1.08 - self.explained) - 3 * self.spill - 0.5 * self.hidden


def fit_mask(silhouette: Mask, mask: Mask, inside: Mask) -> MaskFit:
    """Compare two masks of one crop. `inside` is the part of it that lies in the frame."""
    border = mask & ~shrink(mask, 1) & shrink(inside, 2)
    outline = silhouette & ~shrink(silhouette, 1)
    area = int(np.count_nonzero(mask)) or 1
    distances = cv2.distanceTransform((~outline).view(np.uint8), cv2.DIST_L2, 3)[border].clip(0, len(mask))
    tolerance = max(0.025 * np.sqrt(area), 1.2)
    return MaskFit(
        float((1 / (1 + (distances / tolerance) ** 2)).sum() / max(len(distances), 1)),
        int(np.count_nonzero(mask & ~grow(silhouette, 1))) / area,
        float(np.count_nonzero(silhouette & inside & ~mask) / (np.count_nonzero(silhouette) or 1)),
    )
