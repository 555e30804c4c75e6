"""Goes through a clip once, and leaves of each frame only its equations and its visible pixels."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.clip import THREADS, Clip, in_threads, sample
from rgbtrack.refine.approach import Approach
from rgbtrack.refine.equations import Equations
from rgbtrack.refine.fitting import Fit
from rgbtrack.refine.optics import Optics
from rgbtrack.refine.selected import Selected
from rgbtrack.refine.ties import tie
from rgbtrack.refine.visibility import Testimony, Witnessed

_LONGEST_LEG = 24
"""Frames from one key frame to the next. Their close-ups are all kept."""
_TESTIMONIES = 10
"""The key frames whose colours count."""
_REGION_BLOCKS = 256


@dataclass(frozen=True, eq=False)
class Visible:
    """What shows of the object."""

    packed_mask: bytes | None
    share: float
    """Of the whole silhouette, counting what lies outside the frame as not visible."""


@dataclass(frozen=True, eq=False)
class Measured:
    """What the pictures say of one object on one frame."""

    selected: Selected
    pose: Pose
    """The one whose change the equations are about."""
    picture: Equations
    prior: Equations
    key: int | None = None
    tie: Equations | None = None
    """To the frame `key`."""
    visible: Visible | None = None
    """None if no mask of the witness is near."""
    depth_distance: float | None = None
    """See `Approach`."""


def measure(target: Target, clip: Clip, frames: Sequence[Selected], optics: Optics) -> Generator[Measured]:
    """For rising frames, leaving out any that cannot be decoded."""
    by_index = {selected.frame: selected for selected in frames}
    approaches = in_threads(lambda f: Approach.of(target, by_index[f.index], f, optics), sample(clip, list(by_index)))
    recent: deque[tuple[Floats, Floats]] = deque(maxlen=_TESTIMONIES)
    key: tuple[int, Fit] | None = None
    before: Testimony | None = None
    with closing(approaches), ThreadPoolExecutor(THREADS, "refiner") as threads:
        for leg in _legs(approaches):
            if not leg[0].selected.follows:
                key = None
            if (after := Testimony.of(target.model, leg[-1])) and after.colours:
                recent.append(after.colours)
            sides = [
                said for said in (before, after) if said and abs(said.frame - leg[0].selected.frame) < 2 * _LONGEST_LEG
            ]
            witnessed = Witnessed(sides, tuple(recent)) if sides else None
            finished = list(threads.map(partial(_finish, target, optics, witnessed, key), leg))
            yield from (measured for measured, _ in finished)
            key, before = (leg[-1].selected.frame, finished[-1][1]), after or before


def _legs(approaches: Iterator[Approach]) -> Iterator[list[Approach]]:
    """Each ends on a key frame: the first of a run, its last, or one on which the witness has a say."""
    leg: list[Approach] = []
    for approach in approaches:
        if leg and not approach.selected.follows:
            yield leg
            leg = []
        leg.append(approach)
        selected = approach.selected
        if selected.packed_witnessed or selected.is_missed or not selected.follows or len(leg) == _LONGEST_LEG:
            yield leg
            leg = []
    if leg:
        yield leg


def _finish(
    target: Target, optics: Optics, witnessed: Witnessed | None, key: tuple[int, Fit] | None, approach: Approach
) -> tuple[Measured, Fit]:
    model, selected = target.model, approach.selected
    hidden, thick = witnessed.hidden_part(model, approach) if witnessed else (None, None)
    last = approach.fit(model, optics, None if thick is None else approach.close_up.inside & ~thick)
    visible = None if hidden is None else _visible(target, last, hidden)
    tied = tie(last, key[1], model.diameter) if key else None
    frame = key[0] if key else None
    return Measured(selected, last.pose, last.picture, last.prior, frame, tied, visible, approach.depth_distance), last


def _visible(target: Target, fit: Fit, hidden: Mask) -> Visible:
    crop = fit.close_up.crop
    silhouette = target.model.depth(crop.into(fit.improved(target.model)), crop.focal, crop.size) > 0
    shown = silhouette & fit.close_up.inside & ~hidden
    region: Region | None = crop.to_region(shown, _REGION_BLOCKS)
    return Visible(region.pack() if region else None, np.count_nonzero(shown) / (np.count_nonzero(silhouette) or 1))
