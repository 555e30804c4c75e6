"""Whether a mask is of the object. It must look like it, have its colours and fit its mesh: no one of these will do.

Any box fits a box's mesh, and DINOv2 takes any toy block for another.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from rgbtrack.engine.target import Target
from rgbtrack.errors import RegistrationError
from rgbtrack.find.examples import Cutting
from rgbtrack.find.gallery import Gallery, Likeness
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.seeds import Registered, register_mask
from rgbtrack.verify.measurements import MEASUREMENTS

_LIKENESS = np.array([(0.56, 0.03), (0.12, 0.06), (0.55, 0.1)])
"""For each of `Likeness`: the value at which it speaks neither way, and the step that makes one of log-odds."""
_FIT = np.array([(1.0, 1.0), (0.3, 0.5), (0.5, 0.1)])
"""The same for the verifier's log-odds, for those from the picture alone, and for the pose's overlap with the mask."""
_REGISTERED = 2
"""Of the masks at one place, the most like the object."""
_SAME_THING = 0.3
_OVERLAP = MEASUREMENTS.index("overlap")


@dataclass(frozen=True, eq=False)
class Find:
    """A mask that is more likely of the object than not."""

    frame: int
    mask: Region
    registered: Registered
    odds: float
    """About the least of the log-odds that its likeness and its fit give. It is not calibrated."""
    debug: object = None

    def is_on(self, other: Region) -> bool:
        """Whether another mask is of the same thing, or of a part of it."""
        small, large = sorted((self.mask, other), key=lambda mask: mask.area)
        return bool(large.on(small.window)[small.blocks].mean() > _SAME_THING)


def judge(
    target: Target, gallery: Gallery, frame: Frame, masks: Sequence[Region], z_range: tuple[float, float]
) -> Iterator[Find | RegistrationError]:
    """Of the masks at one place, those that pass, and what kept a likely one from being registered."""
    cuttings = [Cutting.around(frame.image, mask) for mask in masks]
    ranked = sorted(zip(gallery.likeness(cuttings), masks, strict=True), key=lambda entry: -entry[0].features)
    for likeness, mask in [entry for entry in ranked if _odds(entry[0]) > 0][:_REGISTERED]:
        try:
            registered = register_mask(target, frame, mask, z_range)
        except RegistrationError as error:
            yield error
            continue
        inputs, verifier = registered.finding.inputs, registered.verifier
        fits = np.column_stack([verifier.log_odds(inputs), verifier.alone(inputs), inputs[:, _OVERLAP]])
        odds = max(_odds(likeness, fit) for fit in fits)
        if odds > 0:
            yield Find(
                frame.index,
                mask,
                registered,
                odds,
                np.round([*likeness, *max(fits, key=lambda f: _odds(likeness, f))], 2).tolist(),
            )


def _odds(likeness: Likeness, fit: Sequence[float] = ()) -> float:
    levels, steps = np.vstack([_LIKENESS, _FIT[: len(fit)]]).T
    return float(-logsumexp((levels - [*likeness, *fit]) / steps))
