"""Narrows many pose hypotheses down to a few good ones, through the pose engine."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.scoring import score_pose
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort, PoseEngine
from rgbtrack.geometry.transforms import angle_between, make_pose, rotation_from_vector, sphere_directions
from rgbtrack.tracking.target import Target

_SAME_POSE = math.radians(12)
_TURNS = np.radians([20, 40])
_CLEAR_PREFERENCE = 0.08
"""The lead in score by which appearance must favour another equivalent pose over the nearest one."""


@dataclass(frozen=True, eq=False)
class Scored:
    """A refined `camera_from_model`, the engine's score for it, and the index of the hypothesis that it came from."""

    pose: Pose
    score: float
    source: int


def rank(engine: PoseEngine, observation: Observation, poses: Sequence[Pose], effort: Effort) -> list[Scored]:
    """The best first. An engine's scores can be compared only within one such call."""
    scores = engine.score(observation, poses, effort)
    return [Scored(poses[i], float(scores[i]), int(i)) for i in np.argsort(-scores, kind="stable")]


def refine_and_rank(
    engine: PoseEngine, observation: Observation, poses: Sequence[Pose], effort: Effort
) -> list[Scored]:
    """The poses refined, the best first."""
    return rank(engine, observation, engine.refine(observation, poses, effort), effort)


def distinct(
    ranked: Sequence[Scored], count: int, angle: Callable[[Pose, Pose], float] = angle_between
) -> list[Scored]:
    """The first `count` that differ from all before them."""
    kept: list[Scored] = []
    for entry in ranked:
        if len(kept) < count and all(_differ(entry.pose, other.pose, angle) for other in kept):
            kept.append(entry)
    return kept


def narrow(engine: PoseEngine, observation: Observation, poses: Sequence[Pose], finalists: int) -> list[Scored]:
    """Refine all roughly and the best few finely; the best first."""
    rough = distinct(refine_and_rank(engine, observation, poses, Effort.ROUGH), finalists)
    fine = refine_and_rank(engine, observation, [entry.pose for entry in rough], Effort.FINE)
    return [Scored(entry.pose, entry.score, rough[entry.source].source) for entry in fine]


def settle_symmetry(target: Target, observation: Observation, pose: Pose, reference: Pose) -> Pose:
    """The equivalent pose that appearance clearly favours, or else the one nearest to `reference`."""
    options = target.symmetry.equivalents(target.symmetry.nearest(pose, reference))
    if len(options) == 1:
        return options[0]
    if target.symmetry.axis is not None:  # steps around an axis fall between the places where a pattern fits
        options = [*target.engine.refine(observation, options, Effort.FINE), pose]
    scores = np.array([score_pose(target.look, observation, observation.crop.into(option)) for option in options])
    return options[int(np.argmax(scores)) if scores.max() > scores[0] + _CLEAR_PREFERENCE else 0]


def _differ(a: Pose, b: Pose, angle: Callable[[Pose, Pose], float]) -> bool:
    return math.dist(a[:3, 3], b[:3, 3]) > 0.1 * math.hypot(*b[:3, 3]) or angle(a, b) > _SAME_POSE


def poses_around(pose: Pose, count: int) -> list[Pose]:
    """The pose itself, then turns of it about its centre, alternately small and large."""
    turns = sphere_directions(count - 1) * np.resize(_TURNS, count - 1)[:, None]
    return [pose, *(make_pose(rotation_from_vector(turn) @ pose[:3, :3], pose[:3, 3]) for turn in turns)]
