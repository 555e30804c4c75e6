"""Brings one frame's pose near enough for a last fit, from coarse to fine."""

import math
from dataclasses import dataclass

from rgbtrack.appearance.morphology import grow, shrink
from rgbtrack.appearance.observation import Pyramid
from rgbtrack.arrays import Mask, Pose
from rgbtrack.engine.depth import measured_offset
from rgbtrack.engine.target import Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.refine.close_up import CloseUp
from rgbtrack.refine.fitting import Fit, fit
from rgbtrack.refine.optics import Optics
from rgbtrack.refine.selected import Selected
from rgbtrack.render.model import Model

_COARSE = 140
"""Pixels a side at which a tracked pose is within a patch's reach."""


@dataclass(frozen=True, eq=False)
class Approach:
    """It keeps of the frame only the close-up."""

    selected: Selected
    close_up: CloseUp
    clear: Mask
    """The close-up less what tracking took to be hidden."""
    pose: Pose
    depth_distance: float | None
    """Metres to the model's centre, if the frame has depth that bears the pose out."""

    @staticmethod
    def of(target: Target, selected: Selected, frame: Frame, optics: Optics) -> "Approach":
        """From the selected pose."""
        pose, model, distance = selected.pose, target.model, None
        close_up = CloseUp.of(target, frame, pose, optics)
        clear = close_up.inside & ~_covered(model, close_up, selected)
        sizes = [(close_up, clear)]
        while len(sizes) == 1 or sizes[-1][0].crop.size > _COARSE:
            sizes.append((sizes[-1][0].halved(), Pyramid(sizes[-1][1])[1]))
        for scaled, usable in reversed(sizes):
            pose = fit(model, scaled, usable, pose, selected, optics, rough=True).improved(model)
        if frame.depth is not None:
            observation = target.observe(frame, pose)
            if (offset := measured_offset(model, observation, observation.crop.into(pose))) is not None:
                distance = math.hypot(*pose[:3, 3]) + offset
        return Approach(selected, close_up, clear, pose, distance)

    def fit(self, model: Model, optics: Optics, usable: Mask | None = None) -> Fit:
        """The last one, on the `usable` pixels or else on the clear ones."""
        return fit(model, self.close_up, self.clear if usable is None else usable, self.pose, self.selected, optics)


def _covered(model: Model, close_up: CloseUp, selected: Selected) -> Mask:
    crop, rim = close_up.crop, close_up.crop.size // 64 + 1
    if not selected.packed_visible:
        return ~close_up.inside
    silhouette = model.depth(crop.into(selected.pose), crop.focal, crop.size) > 0
    return grow(shrink(silhouette & (crop.coverage(Region.unpack(selected.packed_visible)) < 0.5), rim), rim + 2)
