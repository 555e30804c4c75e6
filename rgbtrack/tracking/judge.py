"""Decides how far a frame confirms a pose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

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


@dataclass(frozen=True, eq=False)
class Verdict:
    """Confidence in a pose, every check, and the check that did it most harm."""

    evidence: Evidence
    confidence: float
    fit: float
    """Outline and appearance without a ceiling, to choose between two poses that are both believed."""
    checks: tuple[Check, ...]
    weakest: Check

    @property
    def pose(self) -> Pose:
        """`camera_from_model`."""
        return self.evidence.camera_from_model


def judge(evidence: Evidence, masks: Sequence[Region], settings: Settings) -> Verdict:
    """Weigh the picture's evidence, and the paper's three checks against whichever of `masks` agrees best."""
    edges = evidence.outline - 1.5 * evidence.spill
    pattern, say, firmness = _anchored_appearance(evidence)
    outline, appearance = _ramp(edges, *_OUTLINE), _ramp(pattern, *_APPEARANCE)
    proof = say * appearance
    # A match with the last frame shows that this is the same thing, though not that the pose has not drifted.
    recent = _ramp(evidence.recent.share, 0.4, 0.9) * min(evidence.recent.weight / _TELLING_PATTERN, 1)
    objection = min(2 * say, 1) * firmness * (1 - max(appearance, 0.6 * recent))
    picture = (outline + 0.8 * proof) / (1 + 0.8 * proof) * (1 - 0.85 * objection**1.5)

    paper = max((_mask_checks(evidence, mask, settings) for mask in masks or [None]), key=_least)
    # The mesh has a veto: a pose that the picture plainly confirms outlives a mask tracker that has strayed.
    mask_factor = 1 - (1 - _least(paper)) * (1 - 0.9 * proof * max(outline, 0.5))
    showing = _ramp(evidence.visible_share, settings.min_visible_share / 2, settings.min_visible_share * 1.5)
    # What is hidden cannot contradict, so a small visible part proves little unless its pattern is known.
    unseen = 1 - _ramp(min(evidence.visible_share, evidence.outline_seen + 0.1), 0.2, 1.0)
    showing *= 1 - unseen * (0.7 - 0.3 * proof)

    graded = [
        (showing, Check("visible share", evidence.visible_share, settings.min_visible_share)),
        *paper,
        (outline, Check("outline", edges, sum(_OUTLINE) / 2)),
        (1 - objection, Check("appearance", pattern, sum(_APPEARANCE) / 2)),
    ]
    fit = edges + 0.5 * (say * pattern + (1 - say) * edges) - 0.3 * unseen
    weakest = min(graded, key=lambda pair: pair[0])[1]
    return Verdict(evidence, picture * mask_factor * showing, fit, tuple(check for _, check in graded), weakest)


def _anchored_appearance(evidence: Evidence) -> tuple[float, float, float]:
    """The share of agreement with the sources that cannot drift, how much they have to say, and how firmly."""
    key, file = evidence.key_view, evidence.file
    key_say = min(key.weight / _TELLING_PATTERN, 1)
    file_say = min(file.weight / _TELLING_PATTERN, 1) * file.firmness
    file_share = min(file.share / max(file.firmness, 0.5), 1)
    share = (key_say * key.share + file_say * file_share) / (key_say + file_say + 1e-9)
    return share, max(key_say, file_say), max(key.firmness * (key_say > 0.2), file.firmness * (file_say > 0.2))


def _mask_checks(evidence: Evidence, mask: Region | None, settings: Settings) -> list[tuple[float, Check]]:
    """The paper's checks, each with a grade that falls from 1 to 0 around its threshold. Hidden parts are left out."""
    share = offset = 0.0
    ratio = 1.0
    if mask is not None:
        crop = evidence.observation.crop
        observed = cv2.moments((crop.coverage(mask) > 0.5).view(np.uint8))
        rendered = cv2.moments(evidence.visible.view(np.uint8))
        share = observed["m00"] / max(np.count_nonzero(evidence.silhouette), 1)
        if observed["m00"] and rendered["m00"]:
            centres = [(m["m10"] / m["m00"], m["m01"] / m["m00"]) for m in (observed, rendered)]
            offset = math.dist(*centres) / OBJECT_SIZE
            ratio = max(observed["m00"] / rendered["m00"], rendered["m00"] / observed["m00"])
    return [
        (
            _ramp(share / (settings.min_mask_share + 1e-9), 0.75, 1.25),
            Check("mask share", share, settings.min_mask_share),
        ),
        (
            _ramp(offset / settings.max_centre_offset, 1.25, 0.6),
            Check("centre offset", offset, settings.max_centre_offset),
        ),
        (
            _ramp((ratio - 1) / (settings.max_area_ratio - 1), 1.25, 0.6),
            Check("area ratio", ratio, settings.max_area_ratio),
        ),
    ]


def _least(graded: list[tuple[float, Check]]) -> float:
    return min(grade for grade, _ in graded)


def _ramp(value: float, zero: float, one: float) -> float:
    return min(1.0, max(0.0, (value - zero) / (one - zero or 1e-9)))
