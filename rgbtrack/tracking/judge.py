"""Decides how far a frame confirms a pose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rgbtrack.appearance.depth import compare_depth
from rgbtrack.appearance.evidence import Evidence
from rgbtrack.arrays import Pose
from rgbtrack.geometry.crop import OBJECT_SIZE
from rgbtrack.geometry.region import Region
from rgbtrack.settings import Settings
from rgbtrack.tracking.results import Check

_OUTLINE = (0.2, 0.7)
_APPEARANCE = (0.15, 0.6)
"""The agreement that chance gives, and the agreement that leaves no doubt."""
_TELLING_PATTERN = 25.0
"""Patches at which appearance has its full say."""
_RECOGNISED = (6.0, 18.0)
"""Matching patches that chance gives, and that prove a pattern even if much of it differs from the file's."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """Confidence in a pose, every check, and the check that did it most harm."""

    evidence: Evidence
    confidence: float
    fit: float
    """Outline and appearance without a ceiling, to choose between two poses that are both believed."""
    proof: float
    """0 to 1: how far a known pattern shows that this is the object, at this pose."""
    checks: tuple[Check, ...]
    weakest: Check

    @property
    def pose(self) -> Pose:
        """`camera_from_model`."""
        return self.evidence.camera_from_model

    def doubted(self, failed: Check, settings: Settings) -> "Verdict":
        """The same, at best a candidate, because of a further check."""
        share = min(max(failed.value / failed.threshold, 0), 0.99)
        return replace(self, confidence=min(self.confidence, settings.keep_confidence) * share**3, weakest=failed)


def judge(evidence: Evidence, masks: Sequence[Region], diameter: float, settings: Settings) -> Verdict:
    """Weigh the picture's evidence, and the paper's three checks against whichever of `masks` agrees best."""
    edges = evidence.outline - 1.5 * evidence.spill
    pattern, say, firmness = _anchored_appearance(evidence)
    outline, appearance = _ramp(edges, *_OUTLINE), _ramp(pattern, *_APPEARANCE)
    recognised = max(source.share * source.weight for source in (evidence.key_view, evidence.file))
    proof = appearance * max(say, _ramp(recognised, *_RECOGNISED))
    # A match with the last frame shows that this is the same thing, though not that the pose has not drifted.
    recent = _ramp(evidence.recent.share, 0.4, 0.9) * min(evidence.recent.weight / _TELLING_PATTERN, 1)
    objection = min(2 * say, 1) * firmness * (1 - max(appearance, 0.6 * recent))
    picture = (outline + 0.8 * proof) / (1 + 0.8 * proof) * (1 - 0.85 * objection**1.5)

    paper = paper_checks(evidence, masks, settings)
    # The mesh has a veto: a pose that the picture plainly confirms outlives a mask tracker that has strayed.
    mask_factor = 1 - (1 - least_grade(paper)) * (1 - 0.9 * proof * max(outline, 0.5))
    # Depth that disagrees lowers confidence, but never loses an object that the picture confirms.
    depth = depth_check(evidence, diameter, settings)
    mask_factor *= 1 - 0.3 * sum(1 - grade for grade, _ in depth)
    showing = _ramp(evidence.visible_share, settings.min_visible_share / 2, settings.min_visible_share * 1.5)
    # What is hidden cannot contradict, so a small visible part proves little unless its pattern is known.
    unseen = 1 - _ramp(min(evidence.visible_share, evidence.outline_seen + 0.1), 0.2, 1.0)
    showing *= 1 - unseen * (0.7 - 0.3 * proof)

    graded = [
        (showing, Check("visible share", evidence.visible_share, settings.min_visible_share)),
        *paper,
        *((0.7 + 0.3 * grade, check) for grade, check in depth),
        (outline, Check("outline", edges, sum(_OUTLINE) / 2)),
        (1 - objection, Check("appearance", pattern, sum(_APPEARANCE) / 2)),
    ]
    fit = edges + 0.5 * (evidence.exactness + say * pattern + (1 - say) * edges) - 0.3 * unseen
    weakest = min(graded, key=lambda pair: pair[0])[1]
    return Verdict(evidence, picture * mask_factor * showing, fit, proof, tuple(check for _, check in graded), weakest)


def _anchored_appearance(evidence: Evidence) -> tuple[float, float, float]:
    """The share of agreement with the sources that cannot drift, how much they have to say, and how firmly."""
    key, file = evidence.key_view, evidence.file
    key_say = min(key.weight / _TELLING_PATTERN, 1)
    file_say = min(file.weight / _TELLING_PATTERN, 1) * file.firmness
    file_share = min(file.share / max(file.firmness, 0.5), 1)
    share = (key_say * key.share + file_say * file_share) / (key_say + file_say + 1e-9)
    return share, max(key_say, file_say), max(key.firmness * (key_say > 0.2), file.firmness * (file_say > 0.2))


def _mask_checks(evidence: Evidence, mask: Region | None) -> tuple[float, float, float]:
    """A mask's share of the silhouette, its offset in diameters, and its area ratio. Hidden parts are left out."""
    visible, crop = evidence.visible_region, evidence.observation.crop
    if mask is None or visible is None:
        return 0.0, 0.0, 1.0
    ratio, diameter = mask.area / visible.area, OBJECT_SIZE / crop.focal * math.sqrt(crop.camera.fx * crop.camera.fy)
    return ratio * evidence.visible_share, math.dist(mask.centroid, visible.centroid) / diameter, max(ratio, 1 / ratio)


def paper_checks(evidence: Evidence, masks: Sequence[Region], settings: Settings) -> list[tuple[float, Check]]:
    """The paper's three checks against the mask that agrees best, each with a grade that is a half at its threshold."""
    options: Sequence[Region | None] = masks or [None]
    return max((_graded(*_mask_checks(evidence, mask), settings) for mask in options), key=least_grade)


def depth_check(evidence: Evidence, diameter: float, settings: Settings) -> list[tuple[float, Check]]:
    """The paper's check on the centre in space, if the frame has depth on the object."""
    if evidence.observation.frame.depth is None:
        return []
    fit = compare_depth(evidence.observation, evidence.depth * evidence.visible, diameter)
    offset, limit = abs(fit.offset) / diameter if fit else 0.0, settings.max_depth_offset
    return [(_ramp(offset / limit, 1.3, 0.7), Check("depth offset", offset, limit))]


def _graded(share: float, offset: float, ratio: float, settings: Settings) -> list[tuple[float, Check]]:
    return [
        (
            _ramp(share / (settings.min_mask_share + 1e-9), 0.75, 1.25),
            Check("mask share", share, settings.min_mask_share),
        ),
        (
            _ramp(offset / settings.max_centre_offset, 1.3, 0.7),
            Check("centre offset", offset, settings.max_centre_offset),
        ),
        (
            _ramp((ratio - 1) / (settings.max_area_ratio - 1), 1.3, 0.7),
            Check("area ratio", ratio, settings.max_area_ratio),
        ),
    ]


def least_grade(graded: list[tuple[float, Check]]) -> float:
    """The grade of the worst check."""
    return min(grade for grade, _ in graded)


def _ramp(value: float, zero: float, one: float) -> float:
    return min(1.0, max(0.0, (value - zero) / (one - zero or 1e-9)))
