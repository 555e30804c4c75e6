"""Poses that explain a mask, with no history."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rgbtrack.appearance.evidence import gather_evidence
from rgbtrack.appearance.morphology import grow
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Pose
from rgbtrack.engine.score import score_pose
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.target import Target
from rgbtrack.errors import RegistrationError
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.propose.depth_search import SearchStep, masked_depth, place, search_depth
from rgbtrack.propose.published_search import bisect_on_area
from rgbtrack.propose.search import Scored, distinct, narrow, poses_around, rank, refine_and_rank, settle_symmetry
from rgbtrack.propose.silhouettes import propose_rotations
from rgbtrack.settings import DEFAULT_Z_RANGE
from rgbtrack.verify.comparer import Comparison, corrected

MIN_MASK_PIXELS = 64

_MASK_SHARE_OF_CROP = 0.7
_MATCHES, _FINALISTS, _KEPT = 120, 16, 5
_QUICK_MATCHES, _QUICK_FINALISTS, _QUICK_KEPT = 80, 12, 7
_ROUGH_KEPT, _FLOW_STAGES = 32, ((1, 8), (3, 3))
"""Each stage is a number of steps along the flow, and of the poses that are then kept."""
_OVERREACH = 4.0
"""The search goes this factor past both ends of the interval. Otherwise an interval that just misses the object
would be answered by a wrong rotation that happens to fit inside it."""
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
class Registration:
    """The best few distinct `camera_from_model`, in the engine's order."""

    poses: tuple[Pose, ...]
    score: float
    """The first one's `score_pose`."""
    steps: tuple[SearchStep, ...]
    """Its depth search."""


def observe_mask(target: Target, frame: Frame, mask: Region) -> Observation:
    """The frame cropped around a mask."""
    return Observation.of(frame, Crop.around_region(target.camera, mask, _MASK_SHARE_OF_CROP)).with_mask(mask)


def register(
    target: Target, frame: Frame, mask: Region, z_range: tuple[float, float] = DEFAULT_Z_RANGE, near: Pose | None = None
) -> Registration:
    """Find the poses of the object's centre within `z_range` metres whose visible part is a seed's `mask`.

    Among like poses, those nearest to `near` are taken.
    """
    if mask.area < MIN_MASK_PIXELS:
        raise RegistrationError(f"The mask has {mask.area} pixels; at least {MIN_MASK_PIXELS} are needed.")
    model, engine, observation = target.model, target.engine, observe_mask(target, frame, mask)
    if target.settings.method == "paper":
        return _as_published(target, observation, mask, z_range)
    matches = propose_rotations(model.views, observation.mask, observation.inside, _MATCHES)
    if not matches:
        raise RegistrationError("The mask has no outline inside the picture.")
    low, high, measured = z_range[0] / _OVERREACH, z_range[1] * _OVERREACH, masked_depth(frame, mask)
    searches = [search_depth(model, observation.crop, match, low, high, measured) for match in matches]
    if not 0.5 < searches[0][1][-1].area_ratio < 2:
        anywhere, _ = search_depth(model, observation.crop, matches[0], model.diameter / 2, 1e3 * model.diameter)
        raise MissedIntervalError(anywhere[2, 3], z_range, model.diameter, 0.0)

    ranked = narrow(target, observation, [pose for pose, _ in searches], _FINALISTS)
    steps = searches[ranked[0].source][1]
    # A second round settles the leaders, shakes the best out of a shallow minimum, and lets the pattern break symmetry.
    again = [entry.pose for entry in distinct(target, ranked, 6)] + poses_around(ranked[0].pose, 9)[1:]
    if model.is_patterned:
        again += target.symmetry.equivalents(ranked[0].pose)[1:]
    again = [*engine.refine(observation, again, Effort.FINE), *(entry.pose for entry in ranked)]
    poses = [entry.pose for entry in distinct(target, rank(engine, observation, again, Effort.FINE), _KEPT)]
    score = score_pose(target.appearance, observation, observation.crop.into(poses[0]))
    if near is not None:
        poses = [settle_symmetry(target, observation, pose, near) for pose in poses]
    if observation.crop.focal < _MOST_ENLARGED * max(target.camera.fx, target.camera.fy):
        poses = [polish(target, frame, mask, pose) for pose in poses]
    if not z_range[0] <= poses[0][2, 3] <= z_range[1]:
        raise MissedIntervalError(poses[0][2, 3], z_range, model.diameter, score)
    return Registration(tuple(pose for pose in poses if z_range[0] <= pose[2, 3] <= z_range[1]), score, steps)


def register_roughly(target: Target, observation: Observation) -> list[Pose]:
    """Distinct poses with about the outline of an observation's mask, at any distance; the best first."""
    model = target.model
    poses = [
        place(model, observation.crop, match)
        for match in propose_rotations(model.views, observation.mask, observation.inside, _QUICK_MATCHES)
    ]
    ranked = refine_and_rank(target.engine, observation, poses, Effort.ROUGH) if poses else []
    return [entry.pose for entry in distinct(target, ranked, _ROUGH_KEPT)]


def best_by_engine(target: Target, observation: Observation, rough: Sequence[Pose]) -> list[Pose]:
    """The first few rough poses, fitted to the mask."""
    ranked = refine_and_rank(target.engine, observation, rough[:_QUICK_FINALISTS], Effort.FINE) if rough else []
    return [entry.pose for entry in distinct(target, ranked, _QUICK_KEPT)]


def best_by_flow(target: Target, frame: Frame, rough: Sequence[Pose]) -> list[Pose]:
    """Those that end up most like the picture along the comparer's flow, which a poor mask does not mislead."""
    poses = list(rough)
    for rounds, kept in _FLOW_STAGES:
        moved = [pose for start in poses if target.can_see(pose := corrected(target, frame, start, rounds))]
        ranked = [Scored(pose, Comparison.of(target, frame, pose).likeness, n) for n, pose in enumerate(moved)]
        poses = [entry.pose for entry in distinct(target, sorted(ranked, key=lambda entry: -entry.score), kept)]
    return poses


def polish(target: Target, frame: Frame, mask: Region, pose: Pose) -> Pose:
    """Move from the mask's border onto the picture's own edges, since masks are often a little too large.

    Where those edges are faint, cluttered or blurred, the mask knows better. The target must know the mask's colours.
    """
    if not target.can_see(pose):
        return pose
    observation = target.observe(frame, pose)
    marked = observation.with_mask(mask)
    before = gather_evidence(target.appearance, marked, pose)
    polished = target.engine.refine(observation.without(grow(before.hidden, 3)), [pose], Effort.FINE)[0]
    if not target.can_see(polished):
        return pose
    after = gather_evidence(target.appearance, marked, polished)
    return polished if after.exactness > max(before.exactness + _CLEAR_GAIN, _CLEAR_EDGES) else pose


def _as_published(target: Target, observation: Observation, mask: Region, z_range: tuple[float, float]) -> Registration:
    """An interval that misses the object is refused, which the paper does not do."""
    ranked, steps = bisect_on_area(target, observation, mask, z_range)
    z = ranked[0].pose[2, 3] * math.sqrt(steps[-1].area_ratio)
    if not z_range[0] <= z <= z_range[1]:
        raise MissedIntervalError(z, z_range, target.model.diameter, -math.inf)
    score = score_pose(target.appearance, observation, observation.crop.into(ranked[0].pose))
    return Registration(tuple(entry.pose for entry in distinct(target, ranked, _KEPT)), score, steps)
