"""Estimates the optics from a few frames, before the whole clip is measured under them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from rgbtrack.engine.target import Target
from rgbtrack.geometry.transforms import changed
from rgbtrack.inputs.clip import THREADS, Clip, in_threads, sample, spread
from rgbtrack.refine.adjustment import reduce, shared_change
from rgbtrack.refine.approach import Approach
from rgbtrack.refine.measuring import Measured
from rgbtrack.refine.optics import Optics
from rgbtrack.refine.selected import Selected

FRAMES = 12
_ROUNDS = 3


def estimate_optics(target: Target, clip: Clip, frames: Sequence[Selected], start: Optics) -> Optics:
    """Each object has its own, since it has its own distance from the focus and its own mesh."""
    optics, model = start, target.model
    chosen = {selected.frame: replace(selected, follows=False) for selected in spread(frames, FRAMES)}
    views = list(in_threads(lambda f: Approach.of(target, chosen[f.index], f, start), sample(clip, list(chosen))))
    with ThreadPoolExecutor(THREADS, "refiner") as threads:
        for _ in range(_ROUNDS if views else 0):
            fits = list(threads.map(partial(Approach.fit, model=model, optics=optics), views))
            measured = [Measured(v.selected, f.pose, f.picture, f.prior) for v, f in zip(views, fits, strict=True)]
            reduced = reduce(measured, clip.times, model.diameter)
            change = shared_change(reduced, optics).change
            optics = optics.shifted(change).refocused(np.sum([fit.focus for fit in fits], axis=0))
            views = [
                replace(
                    view,
                    close_up=replace(view.close_up, gamma=optics.gamma),
                    pose=changed(view.pose, step, model.diameter),
                )
                for view, step in zip(views, reduced.changes_under(change), strict=True)
            ]
    return optics
