"""The named measurements of a pose: against the picture on any frame, and against the witness on a key frame."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rgbtrack.appearance.colours import ColourSample
from rgbtrack.appearance.evidence import Evidence
from rgbtrack.appearance.mask_fit import fit_mask
from rgbtrack.appearance.morphology import shrink
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.shading import shading_agreement
from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.crop import square_pinhole
from rgbtrack.geometry.region import Region
from rgbtrack.verify.comparer import Comparison
from rgbtrack.verify.features import MaskedFeatures

COMPARED = ("likeness, closely", "likeness", "likeness, loosely")
"""The comparer's outputs."""
MEASUREMENTS = (
    # On every frame.
    "outline on edges",
    "outline exactly on edges",
    "inner edges",
    "visible share",
    "pattern",
    "pattern missed",
    "firmness",
    "shading",
    *COMPARED,
    "correction",
    # Where it was followed from the frame before.
    "motion",
    "motion missed",
    # On a key frame with a mask.
    "overlap",
    "mask's border explained",
    "mask outside",
    "mask's colours like the seeds'",
    # The same, with DINOv2.
    "features",
    "mask's features like the seeds'",
    # On a key frame that is no seed.
    "features short of the seeds'",
    "pattern short of the seeds'",
    "likeness short of the seeds'",
)
SEED_RELATIVE = ("features", "pattern", "likeness")
Values = dict[str, float]
_ENOUGH_PATCHES = 10.0
_FIRM = 6.0
"""The logarithm of squared pixels. A pose that is held more firmly is no likelier for it."""


def as_row(values: Values) -> Floats:
    """In the order of `MEASUREMENTS`; NaN for what was not measured."""
    return np.array([values.get(name, math.nan) for name in MEASUREMENTS], np.float32)


def against_picture(target: Target, evidence: Evidence) -> Values:
    """With no witness."""
    observation = evidence.observation
    values = {
        "outline on edges": evidence.outline,
        "outline exactly on edges": evidence.exactness,
        "inner edges": evidence.inner_edges,
        "visible share": evidence.visible_share,
        "firmness": min(math.log1p(target.loosest(evidence)[0]), _FIRM),
        "shading": _shading(target, observation, evidence.camera_from_model, evidence.visible),
    }
    comparison = Comparison.of(target, observation.frame, evidence.camera_from_model)
    values.update(zip(COMPARED, comparison.log_odds.tolist(), strict=True))
    values["correction"] = math.sqrt(target.distance(comparison.corrected, comparison.pose))
    for name, agreement in (("pattern", evidence.file), ("motion", evidence.recent)):
        say = agreement.weight / (agreement.weight + _ENOUGH_PATCHES)
        values |= {name: say * agreement.share, f"{name} missed": say * (1 - agreement.share)}
    return values


class WitnessedView:
    """A frame with a mask of the object, ready to measure poses against."""

    def __init__(self, observation: Observation, mask: Region, network: Any | None) -> None:
        """`observation` is cropped around the mask, and holds it. `network` is DINOv2, if it can be had."""
        self.observation, self.mask = observation, mask
        self.colours = ColourSample.of(observation.bins, observation.mask, observation.inside)
        self.features = network and MaskedFeatures(network, observation.crop.camera, observation.frame, mask)

    def measure(self, target: Target, poses: Sequence[Pose], seeds: Sequence["WitnessedView"]) -> list[Values]:
        """Each `camera_from_model` against the mask, and the mask against the seeds'."""
        shared = {
            "mask's colours like the seeds'": max(self.colours.likeness(seed.colours) for seed in seeds),
        }
        rows = [shared | self._against_mask(target, pose) for pose in poses]
        if self.features and poses:
            likeness = max(float(self.features.summary @ seed.features.summary) for seed in seeds if seed.features)
            for row, agreement in zip(rows, self.features.agreement(target.model, poses).tolist(), strict=True):
                row |= {"features": agreement, "mask's features like the seeds'": likeness}
        return rows

    def _against_mask(self, target: Target, pose: Pose) -> Values:
        observation = self.observation
        placed, mask, inside = observation.crop.into(pose), observation.mask, observation.inside
        silhouette = target.model.depth(placed, observation.focal(0), observation.size(0)) > 0
        fit, drawn = fit_mask(silhouette, mask, inside), silhouette & inside
        return {
            "overlap": np.count_nonzero(drawn & mask) / (np.count_nonzero(drawn | mask) or 1),
            "mask's border explained": fit.explained,
            "mask outside": math.sqrt(fit.spill),
            "shading": _shading(target, observation, pose, mask),
        }


def _shading(target: Target, observation: Observation, pose: Pose, shown: Mask) -> float:
    pinhole = square_pinhole(observation.focal(1), observation.size(1))
    rendering = target.model.renderer.render(pinhole, [observation.crop.into(pose)])[0]
    where = shrink(shown[::2, ::2] & observation.usable[1], 1) & rendering.silhouette
    return math.sqrt(shading_agreement(rendering, observation.pictures[1], where))
