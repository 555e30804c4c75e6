"""Lets neighbouring frames settle what each holds loosely, which is mostly distance and tilt.

A hand is as brisk along the line of sight as across it, and tilts a thing as briskly as it rolls it. One camera sees
the second of each pair well, so those say how much of the first to believe. No speed is assumed.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.transforms import changed, vector_from_rotation
from rgbtrack.hypotheses.findings import Finding
from rgbtrack.tracking.context import Choice

_LOOSEST = 0.3
"""Radians and diameters by which a pose is taken to be off, at worst."""
_FURTHEST = 0.75 * RIGHT
"""Diameters. No point moves further, so an exact pose stays right even if the motion is unlike a hand's."""
_LEAST_TURN, _LEAST_SHIFT, _ROOM = 0.01, 0.001, 2.0
"""What is always allowed from one frame to the next, and how many times a shift that was seen."""
_WINDOW, _LASTING = 4.0, 2.0
"""Frames."""
_ON_THE_PATH, JUMP = 0.1, 0.8
"""The least share of the paths, and the most radians from the last pose, for a pose to be tied to its neighbours."""


def smoothed(
    target: Target, findings: Sequence[Finding], choices: Sequence[Choice | None], fixed: Container[int]
) -> list[Choice | None]:
    """For consecutive frames. The poses of the `fixed` frames stay."""
    moved = list(choices)
    for run in _runs(target, findings, choices):
        # Like poses differ by a turn of the model, so a change along the camera's axes is the same for all of them.
        poses = np.array([*accumulate((c.pose for _, c in run), lambda a, b: target.like_poses.nearest(b, a))])
        times = np.array([findings[n].sighting.time for n, _ in run])
        information = np.array([findings[n].candidates[c.index].information for n, c in run], float)
        is_fixed = np.array([findings[n].sighting.frame in fixed for n, _ in run])
        information[is_fixed] = 1e12 * np.eye(6)
        changes = changes_for(poses, times, information, target.model.diameter)
        for (n, choice), change, stays in zip(run, changes, is_fixed, strict=True):
            moved[n] = choice if stays else replace(choice, pose=changed(choice.pose, change, target.model.diameter))
    return moved


def changes_for(poses: Floats, times: Floats, information: Floats, diameter: float) -> Floats:
    """(N, 6): for three or more poses, the turns and the shifts in diameters that fit the pictures and the motion."""
    from scipy import sparse  # scipy would slow the window's start
    from scipy.sparse.linalg import spsolve

    count, distances = len(poses), np.linalg.norm(poses[:, :3, 3], axis=1, keepdims=True)
    rays, (prior, pull) = poses[:, :3, 3] / distances, motion_prior(poses, times, diameter)
    # Distance is felt only through size, so a far object's is the looser.
    known, nearness = information + np.eye(6) / _LOOSEST**2, (3 * diameter / distances[..., None]).clip(max=1)
    known[:, 3:, 3:] -= rays[:, :, None] * rays[:, None] * (1 - nearness**2) / _LOOSEST**2
    pictures = sparse.bsr_array((known, np.arange(count), np.arange(count + 1)))
    return limited(spsolve((prior + pictures).tocsc(), pull, "NATURAL").reshape(count, 6), _FURTHEST)


def reach_of(changes: Floats) -> Floats:
    """The diameters by which each change (…, 6) may move a point."""
    return np.linalg.norm(changes[..., :3], axis=-1) / 2 + np.linalg.norm(changes[..., 3:], axis=-1)


def limited(changes: Floats, furthest: float) -> Floats:
    """Each shortened until its reach is no more than that."""
    return changes / np.maximum(reach_of(changes) / furthest, 1)[..., None]


def motion_prior(poses: Floats, times: Floats, diameter: float, finer: float = 1.0) -> tuple[Any, Floats]:
    """For changes of three or more poses: its sparse information, and its pull. The poses are `finer` times as exact
    as followed ones, so that much less of their unsteadiness is taken for motion."""
    from scipy import sparse
    from scipy.ndimage import gaussian_filter1d

    count, centres = len(poses), poses[:, :3, 3] / diameter
    distances = np.linalg.norm(centres, axis=1, keepdims=True)
    rays, gaps = centres / distances, np.diff(times).clip(1e-6)
    pace = np.median(gaps) / gaps
    turns = [vector_from_rotation(b[:3, :3] @ a[:3, :3].T) for a, b in pairwise(poses)]
    speeds = np.hstack([turns, np.diff(centres, axis=0)]) * pace[:, None]
    accelerations = np.diff(speeds, axis=0)

    def briskness(rates: Floats, along: Floats, window: float) -> Floats:
        """Across the ray at any rate; along it only what lasts, since noise does not."""
        deep = (rates[:, 3:] * along).sum(axis=1)
        across = ((rates[:, 3:] ** 2).sum(axis=1) - deep**2).clip(0) / 2
        return (
            np.sqrt(gaussian_filter1d(across + gaussian_filter1d(deep, _LASTING) ** 2, window)) + _LEAST_SHIFT / finer
        )

    rolls = np.sqrt(gaussian_filter1d((accelerations[:, :3] * rays[1:-1]).sum(axis=1) ** 2, _WINDOW))
    usual = np.column_stack(
        [
            np.r_[np.full(count - 1, np.inf), rolls + _LEAST_TURN / finer],
            _ROOM * np.r_[briskness(speeds, rays[1:], 2 * _WINDOW), briskness(accelerations, rays[1:-1], _WINDOW)],
        ]
    )
    first = sparse.diags([-pace, pace], [0, 1], (count - 1, count), format="csr")
    weights = 1 / np.repeat(usual, 3, axis=1).ravel()
    motion = sparse.diags(weights) @ sparse.kron(sparse.vstack([first, first[1:] - first[:-1]]), sparse.eye(6))
    return motion.T @ motion, -motion.T @ (np.vstack([speeds, accelerations]).ravel() * weights)


def _runs(
    target: Target, findings: Sequence[Finding], choices: Sequence[Choice | None]
) -> Iterator[list[tuple[int, Choice]]]:
    """The positions and choices between gaps, cuts and jumps."""
    runs: list[list[tuple[int, Choice]]] = []
    last: Pose | None = None
    for n, (finding, choice) in enumerate(zip(findings, choices, strict=True)):
        if choice is None or choice.confidence < _ON_THE_PATH:
            last = None
            continue
        is_cut = finding.sighting.may_be_cut_from(findings[n - 1].sighting)
        if last is None or is_cut or target.like_poses.angle(last, choice.pose) > JUMP:
            runs.append([])
        runs[-1].append((n, choice))
        last = choice.pose
    return (run for run in runs if len(run) > 2)
