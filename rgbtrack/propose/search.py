"""Narrows many pose hypotheses down to a few good ones, through the pose engine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Pose
from rgbtrack.engine.score import score_pose
from rgbtrack.engine.seam import Effort, PoseEngine
from rgbtrack.engine.target import Target
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector, sphere_directions, unit

SAME_POSE = 0.1
"""The `Target.distance` within which one pose stands for another."""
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


def distinct(target: Target, ranked: Sequence[Scored], count: int) -> list[Scored]:
    """The first `count` that can be seen, and differ from all before them."""
    kept: list[Scored] = []
    for entry in ranked:
        if len(kept) < count and is_new(target, entry.pose, [other.pose for other in kept]):
            kept.append(entry)
    return kept or list(ranked[:1])


def is_new(target: Target, pose: Pose, known: Sequence[Pose]) -> bool:
    """Whether a pose can be seen, and none of the known ones stands for it."""
    return target.can_see(pose) and all(target.distance(pose, other) > SAME_POSE for other in known)


def narrow(target: Target, observation: Observation, poses: Sequence[Pose], finalists: int) -> list[Scored]:
    """Refine all roughly and the best few finely; the best first."""
    rough = distinct(target, refine_and_rank(target.engine, observation, poses, Effort.ROUGH), finalists)
    fine = refine_and_rank(target.engine, observation, [entry.pose for entry in rough], Effort.FINE)
    return [Scored(entry.pose, entry.score, rough[entry.source].source) for entry in fine]


def settle_symmetry(target: Target, observation: Observation, pose: Pose, reference: Pose) -> Pose:
    """The like pose that the key views clearly favour, or else the one nearest to `reference`."""
    options = target.like_poses.equivalents(target.like_poses.nearest(pose, reference))
    if len(options) == 1 or not target.appearance.key_views:
        return options[0]
    if target.like_poses.axis is not None:  # steps around an axis fall between the places where a pattern fits
        options = [options[0], *target.engine.refine(observation, options, Effort.FINE)]
    scores = np.array([score_pose(target.appearance, observation, observation.crop.into(option)) for option in options])
    return options[int(np.argmax(scores)) if scores.max() > scores[0] + _CLEAR_PREFERENCE else 0]


def onto_mask(target: Target, pose: Pose, mask: Region) -> Pose:
    """A pose at its own distance, on the ray through the middle of a mask."""
    ray = unit(target.camera.rays(np.array([mask.centroid]))[0])
    return make_pose(pose[:3, :3], ray * math.hypot(*pose[:3, 3]))


def poses_around(pose: Pose, count: int) -> list[Pose]:
    """The pose itself, then turns of it about its centre, alternately small and large."""
    turns = sphere_directions(count - 1) * np.resize(_TURNS, count - 1)[:, None]
    return [pose, *(make_pose(rotation_from_vector(turn) @ pose[:3, :3], pose[:3, 3]) for turn in turns)]
