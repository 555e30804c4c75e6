"""The first pose, from a mask and a distance interval."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rgbtrack.appearance.evidence import gather_evidence
from rgbtrack.appearance.mask_fit import MaskFit, fit_mask
from rgbtrack.appearance.morphology import grow, shrink
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.scoring import score_pose
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.errors import RegistrationError
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.settings import DEFAULT_Z_RANGE
from rgbtrack.tracking.depth_search import SearchStep, masked_depth, search_depth
from rgbtrack.tracking.hypotheses import propose_rotations
from rgbtrack.tracking.published_search import bisect_on_area
from rgbtrack.tracking.results import Check
from rgbtrack.tracking.search import Scored, distinct, narrow, poses_around, rank, settle_symmetry
from rgbtrack.tracking.target import Target

MIN_MASK_PIXELS = 64
MASK_SHARE_OF_CROP = 0.7

_HYPOTHESES, _FINALISTS, _KEPT = 120, 16, 5
_OVERREACH = 4.0
"""The search goes this factor past both ends of the interval. Otherwise an interval that just misses the object
would be answered by a wrong rotation that happens to fit inside it."""
_RIVAL_ANGLE = math.radians(20)
_LEAST_EXPLAINED = 0.45
_LEAST_SHOWING = 0.4
_GOOD_SCORE, _LEAD_FOR_POOR_FIT = 0.8, 0.35
"""Any mask is fitted poorly by many poses, so the poorer the best one, the further it must lead.
A hidden part excuses a low score."""
_MOST_ENLARGED = 1.3
"""From the picture to the crop. A smaller object's edges are too blurred to tell its size."""
_CLEAR_EDGES, _CLEAR_GAIN = 0.5, 0.15
"""In the exactness of `Evidence`."""


class MissedIntervalError(RegistrationError):
    """The mesh fits the mask, with this `score`, at a distance outside the interval."""

    def __init__(self, z: float, z_range: tuple[float, float], diameter: float, score: float) -> None:
        super().__init__(
            f"The mesh would fit the mask at about {z:.3g} m, outside the distance interval of {z_range[0]:g} to "
            f"{z_range[1]:g} m. Check the interval and the mesh's units: it was taken to be {diameter:.3g} m across."
        )
        self.score = score


@dataclass(frozen=True, eq=False)
class Candidate:
    """A `camera_from_object` that explains the mask, and its `score_pose`."""

    pose: Pose
    score: float


@dataclass(frozen=True, eq=False)
class Registration:
    """The best few distinct poses, the best first."""

    candidates: tuple[Candidate, ...]
    steps: tuple[SearchStep, ...]
    """The depth search of the winner."""
    doubt: Check | None
    """Why the winner cannot be vouched for, if it cannot."""


def register(
    target: Target, frame: Frame, mask: Region, z_range: tuple[float, float] = DEFAULT_Z_RANGE, near: Pose | None = None
) -> Registration:
    """Find the pose of the object's centre within `z_range` metres whose visible part is `mask`.

    A symmetric object is turned to be nearest to the pose `near`. The target learns the mask's colours.
    """
    if mask.area < MIN_MASK_PIXELS:
        raise RegistrationError(f"The mask has {mask.area} pixels; at least {MIN_MASK_PIXELS} are needed.")
    model, engine = target.model, target.engine
    observation = Observation.of(frame, Crop.around_region(target.camera, mask, MASK_SHARE_OF_CROP)).with_mask(mask)
    if target.settings.method == "paper":
        return _as_published(target, observation, mask, z_range)
    hypotheses = propose_rotations(model.views, observation.mask, observation.inside, _HYPOTHESES)
    if not hypotheses:
        raise RegistrationError("The mask has no outline inside the picture.")
    low, high, measured = z_range[0] / _OVERREACH, z_range[1] * _OVERREACH, masked_depth(frame, mask)
    searches = [search_depth(model, observation.crop, hypothesis, low, high, measured) for hypothesis in hypotheses]
    if not 0.5 < searches[0][1][-1].area_ratio < 2:
        anywhere, _ = search_depth(model, observation.crop, hypotheses[0], model.diameter / 2, 1e3 * model.diameter)
        raise MissedIntervalError(anywhere[2, 3], z_range, model.diameter, 0.0)

    ranked = narrow(engine, observation, [pose for pose, _ in searches], _FINALISTS)
    steps = searches[ranked[0].source][1]
    # A second round settles the leaders, shakes the best out of a shallow minimum, and lets the pattern break symmetry.
    again = [entry.pose for entry in distinct(ranked, 6)] + poses_around(ranked[0].pose, 9)[1:]
    if target.look.trusts_file:
        again += target.symmetry.equivalents(ranked[0].pose)[1:]
    ranked = rank(
        engine, observation, [*engine.refine(observation, again, Effort.FINE), *(e.pose for e in ranked)], Effort.FINE
    )
    ranked = _rescored(
        target,
        observation,
        distinct(ranked, _KEPT, angle_between if target.look.trusts_file else target.symmetry.angle),
    )

    pose = ranked[0].pose
    if near is not None:
        pose = settle_symmetry(target, observation, pose, near @ model.object_from_model)
    pose = _polish(target, frame, mask, pose)
    if not z_range[0] <= pose[2, 3] <= z_range[1]:
        raise MissedIntervalError(pose[2, 3], z_range, model.diameter, ranked[0].score)
    doubt = _doubt(target, observation, ranked)
    ranked[0] = replace(ranked[0], pose=pose)
    within = [entry for entry in ranked if z_range[0] <= entry.pose[2, 3] <= z_range[1]]
    return Registration(_candidates(target, within), steps, doubt)


def _as_published(target: Target, observation: Observation, mask: Region, z_range: tuple[float, float]) -> Registration:
    """The paper's answer is never doubted, but an interval that misses the object is still refused."""
    ranked, steps = bisect_on_area(target, observation, mask, z_range)
    z = ranked[0].pose[2, 3] * math.sqrt(steps[-1].area_ratio)
    if not z_range[0] <= z <= z_range[1]:
        raise MissedIntervalError(z, z_range, target.model.diameter, -math.inf)
    return Registration(_candidates(target, _rescored(target, observation, distinct(ranked, _KEPT))), steps, None)


def _rescored(target: Target, observation: Observation, ranked: list[Scored]) -> list[Scored]:
    """In the engine's order, with scores that mean the same for every engine and every batch."""
    return [
        replace(entry, score=score_pose(target.look, observation, observation.crop.into(entry.pose)))
        for entry in ranked
    ]


def _candidates(target: Target, ranked: list[Scored]) -> tuple[Candidate, ...]:
    return tuple(Candidate(entry.pose @ target.model.model_from_object, entry.score) for entry in ranked)


def _polish(target: Target, frame: Frame, mask: Region, pose: Pose) -> Pose:
    """Move from the mask's border onto the picture's own edges, since masks are often a little too large.

    Where those edges are faint, cluttered or blurred, the mask knows better.
    """
    if not target.can_see(pose):
        return pose
    observation = target.observe(frame, pose)
    marked = observation.crop.coverage(mask) > 0.5
    silhouette = target.model.depth(observation.crop.into(pose), observation.focal(0), observation.size(0)) > 0
    target.look.learn_colours(observation, shrink(marked, 2), ~marked)
    if observation.crop.focal > _MOST_ENLARGED * max(target.camera.fx, target.camera.fy):
        return pose
    hidden = observation.crop.to_region(grow(shrink(silhouette & ~marked, 2), 6))
    observation = observation.hiding(hidden)
    polished = target.engine.refine(observation, [pose], Effort.FINE)[0]
    if not target.can_see(polished):
        return pose
    before, after = (gather_evidence(target.look, observation, p, np.zeros_like(marked)) for p in (pose, polished))
    return polished if after.exactness > max(before.exactness + _CLEAR_GAIN, _CLEAR_EDGES) else pose


def _doubt(target: Target, observation: Observation, ranked: list[Scored]) -> Check | None:
    best = ranked[0]
    fit = _fit(target, observation, best.pose)
    rivals = [
        entry.score
        for entry in ranked[1:]
        if target.symmetry.angle(entry.pose, best.pose) > _RIVAL_ANGLE
        or abs(entry.pose[2, 3] / best.pose[2, 3] - 1) > 0.15
    ]
    poorness = max(_GOOD_SCORE - best.score - fit.hidden, 0)
    margin = target.settings.registration_margin + _LEAD_FOR_POOR_FIT * poorness
    checks = [
        Check("mask fit", fit.explained - 3 * fit.spill, _LEAST_EXPLAINED),
        Check("visible share", 1 - fit.hidden, _LEAST_SHOWING),
        Check("lead over another pose", best.score - max(rivals, default=-np.inf), margin),
    ]
    return next((check for check in checks if check.value < check.threshold), None)


def _fit(target: Target, observation: Observation, pose: Pose) -> MaskFit:
    depth = target.model.depth(observation.crop.into(pose), observation.focal(0), observation.size(0))
    return fit_mask(depth > 0, observation.mask, observation.inside)
