"""Solves for every frame's pose and the shared unknowns at once.

Each frame is tied only to its neighbours and its key frame, so time and memory grow in step with the clip.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.refine.equations import Equations
from rgbtrack.refine.measuring import Measured
from rgbtrack.refine.optics import FOCAL, SHARED, Optics
from rgbtrack.tracking.smoother import motion_prior

INDEPENDENT = 3.0
"""Frames. A clip's err together, so all of them say no more of a shared unknown than this many would."""
_FINER = 5.0
"""See `motion_prior`."""


@dataclass(frozen=True, eq=False)
class Reduced:
    """N poses of one object, solved for whatever the shared unknowns may turn out to be."""

    changes: Floats
    """(N, 6), if they do not change."""
    by_shared: Floats
    """(N, 6, SHARED): the derivative of that."""
    covariances: Floats
    """(N, 6, 6), if they are known."""
    shared: Equations
    """What is left to say about them."""

    def changes_under(self, shared: Floats) -> Floats:
        """(N, 6), for a change of the shared unknowns."""
        return self.changes + self.by_shared @ shared


@dataclass(frozen=True, eq=False)
class Estimate:
    """Of the shared unknowns."""

    change: Floats
    covariance: Floats
    """With the focal length taken as known."""


def reduce(frames: Sequence[Measured], times: Floats, diameter: float) -> Reduced:
    """`times` are the clip's. A frame's covariance is from its own picture alone, since its neighbours err with it."""
    from scipy import sparse  # scipy would slow the window's start
    from scipy.sparse.linalg import splu

    count = 6 * len(frames)
    (information, pull), (motion, motion_pull) = _assembled(frames), _motion(frames, times, diameter)
    coupling = information[:count, count:].toarray()
    factors = splu(sparse.csc_array(information[:count, :count] + motion), "NATURAL", diag_pivot_thresh=0)
    changes, by_shared = factors.solve(pull[:count] + motion_pull), factors.solve(coupling)
    worth = min(INDEPENDENT / len(frames), 1)
    left = information[count:, count:].toarray() - coupling.T @ by_shared
    return Reduced(
        changes.reshape(-1, 6),
        -by_shared.reshape(-1, 6, SHARED),
        np.linalg.inv([frame.picture.information[:6, :6] + frame.prior.information for frame in frames]),
        Equations(worth * left, worth * (pull[count:] - coupling.T @ changes)),
    )


def shared_change(reduced: Reduced, optics: Optics, focal: float = 0.0) -> Estimate:
    """The best, for a given change of the focal length's logarithm."""
    equations, covariance = _with_prior(reduced, optics), np.zeros((SHARED, SHARED))
    covariance[:FOCAL, :FOCAL] = np.linalg.inv(equations.information[:FOCAL, :FOCAL])
    change = covariance @ (equations.pull - focal * equations.information[FOCAL])
    change[FOCAL] = focal
    return Estimate(optics.allowed(change, covariance), covariance)


def about_focal(reduced: Reduced, optics: Optics) -> tuple[float, float]:
    """The information on the focal length's logarithm and the pull on it, whatever the optics."""
    equations = _with_prior(reduced, optics)
    left = np.append(-np.linalg.solve(equations.information[:FOCAL, :FOCAL], equations.information[FOCAL, :FOCAL]), 1)
    return max(float(left @ equations.information[FOCAL]), 0), float(left @ equations.pull)


def _with_prior(reduced: Reduced, optics: Optics) -> Equations:
    means, spreads = optics.prior()
    stiffness = np.append(spreads**-2, 0)
    return Equations(
        reduced.shared.information + np.diag(stiffness), reduced.shared.pull + stiffness * np.append(means, 0)
    )


def _assembled(frames: Sequence[Measured]) -> tuple[Any, Floats]:
    """The sparse information and the pull of all frames' equations. The shared unknowns come last."""
    from scipy import sparse

    places = {frame.selected.frame: np.arange(6 * n, 6 * n + 6, dtype=np.int32) for n, frame in enumerate(frames)}
    shared = np.arange(SHARED, dtype=np.int32) + 6 * len(frames)
    pull, rows, columns, values = np.zeros(shared[-1] + 1), [], [], []
    for frame in frames:
        own = places[frame.selected.frame]
        terms = [(frame.prior, own), (frame.picture, np.append(own, shared))]
        if frame.tie and frame.key in places:
            terms.append((frame.tie, np.concatenate([own, shared, places[frame.key]])))
        for equations, unknowns in terms:
            pull[unknowns] += equations.pull
            rows.append(np.repeat(unknowns, len(unknowns)))
            columns.append(np.tile(unknowns, len(unknowns)))
            values.append(equations.information.ravel())
    return sparse.csr_array((np.concatenate(values), (np.concatenate(rows), np.concatenate(columns)))), pull


def _motion(frames: Sequence[Measured], times: Floats, diameter: float) -> tuple[Any, Floats]:
    from scipy import sparse

    starts = [n for n, frame in enumerate(frames) if n and not frame.selected.follows]
    blocks, pulls = [], []
    for run in np.split(np.arange(len(frames)), starts):
        block, pull = sparse.csr_array((6 * len(run),) * 2), np.zeros(6 * len(run))
        if len(run) > 2:
            poses, when = np.array([frames[n].pose for n in run]), times[[frames[n].selected.frame for n in run]]
            block, pull = motion_prior(poses, when, diameter, _FINER)
        blocks.append(block)
        pulls.append(pull)
    return sparse.block_diag(blocks), np.concatenate(pulls)
