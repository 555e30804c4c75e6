"""Turns what a person marks on a frame into seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.errors import InputError, RegistrationError
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project.assets import clip_of, target_of
from rgbtrack.project.document import Document, Seed
from rgbtrack.tracking.registration import MissedIntervalError, Registration, register
from rgbtrack.tracking.results import Check
from rgbtrack.tracking.seed_checks import check_mask_on_edges, pose_confidence
from rgbtrack.tracking.target import Target

_LESSONS = 4
_WORTH_OF_SIZE = 0.08
"""In score, for each factor e of a mask's area. A label or a letter on the object can pass for all of it, far away."""
_PART, _LEAD_OF_PART = 0.5, 0.15
"""A mask under this share of another's area is in doubt unless it leads that one by this score."""
_WORSE = 0.1
"""In confidence."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """The seed that registration chose, and what else it considered."""

    seed: Seed
    registration: Registration

    def runner_up(self, rank: int) -> Seed:
        """The seed if the person picks a candidate, which settles any doubt."""
        return Seed.of(self.registration.candidates[rank].pose, self.seed.mask)


def seed_from_masks(
    document: Document, id: int, frame: Frame, masks: Sequence[Region], near: Pose | None = None
) -> Proposal:
    """Register each mask, and keep the one that the mesh fits best. A symmetric object ends up nearest to `near`."""
    found, failures, z_range = [], [], document.object(id).z_range
    for mask in masks:
        try:
            found.append((register(_taught(document, id, frame.index), frame, mask, z_range, near), mask))
        except RegistrationError as error:
            failures.append(error)
    if not found:
        raise failures[0] if failures else RegistrationError("Nothing was found there. Click on the object, or box it.")
    registration, mask = max(found, key=lambda entry: _merit(*entry))
    # A part of the object, which fits further away, must not answer for an interval that misses the whole.
    for failure in failures:
        if isinstance(failure, MissedIntervalError) and failure.score > registration.candidates[0].score:
            raise failure
    wholes = [_merit(*entry) for entry in found if mask.area < _PART * entry[1].area]
    lead = Check("lead over a larger mask", _merit(registration, mask) - max(wholes, default=-math.inf), _LEAD_OF_PART)
    pose = registration.candidates[0].pose
    on_edges = check_mask_on_edges(target_of(document, document.object(id)), frame, pose, mask)
    checks = () if document.settings.method == "paper" else (lead, on_edges)
    doubt = registration.doubt or next((check for check in checks if check.value < check.threshold), None)
    confidence = document.settings.keep_confidence if doubt else 1.0
    return Proposal(Seed.of(pose, mask, confidence, doubt), registration)


def _merit(registration: Registration, mask: Region) -> float:
    return registration.candidates[0].score + _WORTH_OF_SIZE * math.log(mask.area)


def seed_from_pose(document: Document, id: int, frame: Frame, camera_from_object: Pose) -> Seed:
    """A pose from a file as it is. It is doubted if the picture does not bear it out."""
    confidence = judge_pose(document, id, frame, camera_from_object)
    if confidence is None:
        raise InputError("That pose puts the object outside the picture. It must be camera_from_object, in metres.")
    return judged_seed(document, camera_from_object, None, confidence)


def judge_pose(document: Document, id: int, frame: Frame, camera_from_object: Pose) -> float | None:
    """The confidence in a pose that was not tracked, or None if it is outside the picture."""
    return pose_confidence(_taught(document, id, frame.index), frame, camera_from_object)


def judged_seed(document: Document, camera_from_object: Pose, mask: Region | None, confidence: float) -> Seed:
    """A seed that is in doubt below the confidence that would keep a tracked frame."""
    check = Check("confidence", confidence, document.settings.keep_confidence)
    return Seed.of(camera_from_object, mask, confidence, check if check.value < check.threshold else None)


def snap(document: Document, id: int, frame: Frame, camera_from_object: Pose) -> Pose:
    """A pose that was placed by hand, moved onto the picture's edges and pattern."""
    target = _taught(document, id, frame.index)
    pose = camera_from_object @ target.model.object_from_model
    for effort in (Effort.ROUGH, Effort.FINE, Effort.FINE):
        if not target.can_see(pose):
            return camera_from_object
        observation = target.observe(frame, pose)
        silhouette = target.model.depth(observation.crop.into(pose), observation.focal(0), observation.size(0)) > 0
        target.look.learn_colours(observation, silhouette, ~silhouette)
        pose = target.engine.refine(observation, [pose], effort)[0]
    snapped = pose @ target.model.model_from_object
    # The edge of something in front can pull a right pose away.
    before, after = (judge_pose(document, id, frame, option) or 0 for option in (camera_from_object, snapped))
    return camera_from_object if after < before - _WORSE else snapped


def _taught(document: Document, id: int, frame: int) -> Target:
    """A target that knows the object's looks from its nearest other seeds."""
    thing = document.object(id)
    target = target_of(document, thing)
    others = [other for other, seed in thing.seeds.items() if other != frame and not seed.doubt]
    for other in sorted(others, key=lambda other: abs(other - frame))[:_LESSONS]:
        target.study(read_frame(clip_of(document), other), thing.seeds[other].pose, thing.seeds[other].mask)
    return target
