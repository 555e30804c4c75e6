"""What the footage says of a focal length that was guessed. Only the object's perspective tells it."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rgbtrack.engine.target import Target
from rgbtrack.geometry.transforms import changed
from rgbtrack.inputs.clip import Clip, spread
from rgbtrack.refine.adjustment import Reduced, about_focal, reduce, shared_change
from rgbtrack.refine.calibration import estimate_optics
from rgbtrack.refine.equations import with_longer_lens
from rgbtrack.refine.measuring import measure
from rgbtrack.refine.optics import Optics
from rgbtrack.refine.selected import Selected, Tracked

_FRAMES, _ROUNDS, _SETTLED, _LARGEST_STEP = 20, 8, 0.004, 0.15
"""For the search. Its steps are of the focal length's logarithm, as is all else here."""
_SMALL = Optics(largest=140)
"""A wrong lens puts a large picture's edges beyond a patch's reach."""
_GAINS = (0.35, 1.2)
"""The share of the way that a solve goes. Patches that are far off count for little, so it is measured on the way."""
_TAILS = 2.0
"""Times the variance that a solve gives."""
_WIDEST, _MESH = 0.3, 0.03
"""The spread beforehand in the search, and what a mesh that is not quite true adds to that of the result."""


@dataclass(frozen=True)
class Focal:
    """What is known of the focal length's logarithm."""

    spread: float = 0.0
    """Its standard deviation."""
    may_change: bool = False
    is_stated: bool = False
    """By a person, who may know. It then changes only if the footage clearly says so."""
    change: float = 0.0

    def informed(self, at: float, objects: Sequence[tuple[Reduced, Optics]]) -> "Focal":
        """By objects that were solved under a change `at`."""
        information, pull = _summed(objects)
        seen, variance = at + pull / information, _TAILS / information + _MESH**2
        if self.is_stated and seen**2 < 4 * variance:
            return replace(self, spread=min(self.spread, math.sqrt(variance + seen**2)))
        # A guess that the footage contradicts was a worse one than it was taken for.
        prior = max(self.spread**2, seen**2 - variance)
        share = prior / (prior + variance)
        return replace(self, spread=math.sqrt(share * variance), change=share * seen, is_stated=False)


def search_focal(clip: Clip, objects: Sequence[Tracked], given: Focal) -> Generator[int, None, Focal]:
    """On a few frames, from as far off as tracking can bear: where to solve the whole clip, unless a stated one stands.

    Yields the frame that it has reached.
    """
    samples: list[tuple[Target, Optics, list[Selected]]] = []
    for tracked in objects:
        if frames := spread(tracked.selected(tracked.likely(), tracked.results), _FRAMES):
            frames = [replace(frame, follows=False, packed_witnessed=None) for frame in frames]
            samples.append((tracked.target, estimate_optics(tracked.target, clip, frames, _SMALL), frames))
    change, gain, last = 0.0, 1.0, None
    for round in range(_ROUNDS):
        measured, solved = [], []
        for target, optics, frames in samples:
            longer = replace(target, camera=target.camera.with_focal(math.exp(change)))
            measured.append(list(measure(longer, clip, frames, optics)))
            solved.append((reduce(measured[-1], clip.times, target.model.diameter), optics))
            yield frames[-1].frame
        information, pull = _summed(solved)
        if last:
            gain = float(np.clip((last[1] - pull / information) / (change - last[0]), *_GAINS))
        last = change, pull / information
        step = (pull - gain * change / _WIDEST**2) / (gain * (information + _WIDEST**-2))
        if abs(step) < _SETTLED or round == _ROUNDS - 1:
            break
        step = min(max(step, -_LARGEST_STEP), _LARGEST_STEP)
        for (target, optics, frames), own, (reduced, _) in zip(samples, measured, solved, strict=True):
            changes, diameter = (
                reduced.changes_under(shared_change(reduced, optics, step).change),
                target.model.diameter,
            )
            frames[:] = [
                replace(frame.selected, pose=with_longer_lens(changed(frame.pose, moved, diameter), step))
                for frame, moved in zip(own, changes, strict=True)
            ]
        change += step
    found = given.informed(change, solved)
    return found if found.is_stated else replace(found, change=change)


def _summed(objects: Sequence[tuple[Reduced, Optics]]) -> tuple[float, float]:
    information, pull = np.sum([(1e-9, 0), *(about_focal(*own) for own in objects)], axis=0).tolist()
    return information, pull
