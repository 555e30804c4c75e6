"""Whether a mask is of the object. It must look like it, have its colours and fit its mesh: no one of these will do.

Any box fits a box's mesh, and DINOv2 takes any toy block for another.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from rgbtrack.engine.target import Target
from rgbtrack.errors import RegistrationError
from rgbtrack.find.examples import Cutting
from rgbtrack.find.gallery import Gallery, Likeness
from rgbtrack.find.leads import Lead, masks_around, masks_at
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.seeds import Registered, register_mask
from rgbtrack.propose.registration import MissedIntervalError
from rgbtrack.segment.sam2 import Segmenter
from rgbtrack.verify.measurements import MEASUREMENTS

_LIKENESS = np.array([(0.55, 0.03), (0.12, 0.06), (0.55, 0.1), (0.68, 0.03)])
"""For each of `Likeness`, and then for the features and the colours together: the value at which it speaks neither way,
and the step that makes one of log-odds."""
_COLOURS_WORTH = 0.2
_FIT = np.array([(1.0, 1.0), (0.3, 0.5), (0.6, 0.1)])
"""The same for the verifier's log-odds, for those from the picture alone, and for the pose's overlap with the mask."""
_ACCEPTED = 0.8
"""A miss costs one click, and a wrong find a clip of wrong labels."""
_REGISTERED = 2
"""Of the masks at one place, the most like the object."""
_HIDDEN, _CUT = 4.0, 1.5
"""What it would cost a find to be wholly hidden, and what it costs to reach the picture's border."""
_SAME_THING, _ALIKE = 0.3, 0.85
"""The share of the smaller of two masks that lies on one thing, and the overlap of two outlines of all of it."""
_OVERLAP = MEASUREMENTS.index("overlap")


@dataclass(frozen=True, eq=False)
class Find:
    """A mask that is taken to be of the object."""

    frame: int
    mask: Region
    registered: Registered
    merit: float
    """As a seed: about the least of the log-odds that its likeness and its fit give, less some for what is not seen."""
    is_cut: bool
    """Whether it reaches the picture's border."""

    def is_on(self, other: Region) -> bool:
        """Whether another mask is of the same thing, or of a part of it."""
        small, large = sorted((self.mask, other), key=lambda mask: mask.area)
        return bool(large.on(small.window)[small.blocks].mean() > _SAME_THING)


def judge(
    target: Target, gallery: Gallery, segmenter: Segmenter, lead: Lead, z_range: tuple[float, float]
) -> Find | None:
    """The thing at a lead, if it passes. Raises `MissedIntervalError` if only its distance speaks against it."""
    frame, finds, missed = segmenter.frame, list[Find](), None
    first = _likely(gallery, frame, masks_at(segmenter, lead))
    more = _likely(gallery, frame, masks_around(segmenter, [mask for _, mask in first])) if first else []
    for likeness, mask in (*first[:_REGISTERED], *more[:_REGISTERED]):
        try:
            finds += _passed(target, frame, likeness, register_mask(target, frame, mask, z_range), mask)
        except MissedIntervalError as error:
            missed = error
        except RegistrationError:
            continue
    if missed and not finds:
        raise missed
    if not (best := max(finds, key=lambda find: find.merit, default=None)):
        return None
    # The verifier favours a mask that is a little tight, and a small object's distance would follow that.
    alike = sorted(
        (mask for _, mask in (*first, *more) if mask.overlap(best.mask) > _ALIKE), key=lambda mask: mask.area
    )
    with suppress(RegistrationError):
        if (middle := alike[len(alike) // 2]).area > best.mask.area:
            return replace(best, mask=middle, registered=register_mask(target, frame, middle, z_range))
    return best


def _passed(target: Target, frame: Frame, likeness: Likeness, registered: Registered, mask: Region) -> list[Find]:
    inputs, verifier, camera = registered.finding.inputs, registered.verifier, target.camera
    fits = np.column_stack([verifier.log_odds(inputs), verifier.alone(inputs), inputs[:, _OVERLAP]])
    odds, overlap = max((_odds(likeness, fit), fit[2]) for fit in fits)
    is_cut = bool(((mask.corners < 1) | (mask.corners > (camera.width - 2, camera.height - 2))).any())
    return [Find(frame.index, mask, registered, odds - _HIDDEN * (1 - overlap) - _CUT * is_cut, is_cut)] * bool(
        odds > _ACCEPTED
    )


def _likely(gallery: Gallery, frame: Frame, masks: Sequence[Region]) -> list[tuple[Likeness, Region]]:
    """Those that look enough like the object, the most first."""
    likenesses = gallery.likeness([Cutting.around(frame.image, mask) for mask in masks]) if masks else []
    return sorted(
        (own for own in zip(likenesses, masks, strict=True) if _odds(own[0]) > _ACCEPTED),
        key=lambda own: -own[0].features,
    )


def _odds(likeness: Likeness, fit: Sequence[float] = ()) -> float:
    levels, steps = np.vstack([_LIKENESS, _FIT[: len(fit)]]).T
    together = likeness.features + _COLOURS_WORTH * likeness.colours
    return float(-logsumexp((levels - [*likeness, together, *fit]) / steps))
