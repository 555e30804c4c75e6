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

_OUTLINE = (0.25, 0.75)
_APPEARANCE = (0.15, 0.65)
"""The agreement that chance gives, and the agreement that leaves no doubt."""
_TELLING_PATTERN = 25.0
"""Patches at which appearance has its full say."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """Confidence in a pose, every check, and the check that did it most harm."""

    evidence: Evidence
    confidence: float
    checks: tuple[Check, ...]
    weakest: Check

    @property
    def pose(self) -> Pose:
        """`camera_from_model`."""
        return self.evidence.camera_from_model


def judge(evidence: Evidence, masks: Sequence[Region], settings: Settings) -> Verdict:
    """Weigh the picture's evidence, and the paper's three checks against whichever of `masks` agrees best."""
    anchored = max(
        evidence.key_view, evidence.file, key=lambda found: found.share * min(found.weight, _TELLING_PATTERN)
    )
    say = min(anchored.weight / _TELLING_PATTERN, 1)
    outline = _ramp(evidence.outline - evidence.spill, *_OUTLINE)
    appearance = _ramp(anchored.share, *_APPEARANCE)
    picture = (outline + say * appearance) / (1 + say)

    paper = max((_mask_checks(evidence, mask, settings) for mask in masks or [None]), key=_least)
    # The mesh has a veto: a pose that the picture plainly confirms outlives a mask tracker that has strayed.
    mask_factor = 1 - (1 - _least(paper)) * (1 - 0.9 * say * appearance * outline)
    showing = _ramp(evidence.visible_share, settings.min_visible_share / 2, settings.min_visible_share * 1.5)
    occlusion = 0.6 + 0.4 * _ramp(evidence.visible_share, 0.2, 1.0)

    graded = [
        (showing * occlusion, Check("visible share", evidence.visible_share, settings.min_visible_share)),
        *paper,
        (outline, Check("outline", evidence.outline - evidence.spill, sum(_OUTLINE) / 2)),
        (1 - say * (1 - appearance), Check("appearance", anchored.share, sum(_APPEARANCE) / 2)),
    ]
    confidence = picture * mask_factor * showing * occlusion
    return Verdict(evidence, confidence, tuple(check for _, check in graded), min(graded, key=lambda pair: pair[0])[1])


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
