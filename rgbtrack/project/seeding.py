"""Turns what a person marks on a frame into seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

from rgbtrack.appearance.evidence import gather_evidence
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.errors import InputError, RegistrationError
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project.assets import clip_of, target_of
from rgbtrack.project.document import Document, Seed
from rgbtrack.tracking.judge import judge
from rgbtrack.tracking.registration import MissedIntervalError, Registration, register
from rgbtrack.tracking.results import Check
from rgbtrack.tracking.target import Target

_LESSONS = 4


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
    registration, mask = max(found, key=lambda entry: entry[0].candidates[0].score)
    # A part of the object, which fits further away, must not answer for an interval that misses the whole.
    for failure in failures:
        if isinstance(failure, MissedIntervalError) and failure.score > registration.candidates[0].score:
            raise failure
    pose = registration.candidates[0].pose
    confidence = document.settings.keep_confidence if registration.doubt else 1.0
    return Proposal(Seed.of(pose, mask, confidence, registration.doubt), registration)


def seed_from_pose(document: Document, id: int, frame: Frame, camera_from_object: Pose) -> Seed:
    """A pose from a file as it is. It is doubted if the picture does not bear it out."""
    target = target_of(document, document.object(id))
    pose = camera_from_object @ target.model.object_from_model
    evidence = (
        gather_evidence(target.look, observation := target.observe(frame, pose), pose) if target.can_see(pose) else None
    )
    if evidence is None or evidence.visible_region is None:
        raise InputError("That pose puts the object outside the picture. It must be camera_from_object, in metres.")
    # Only colours are learned. A view of this very frame would confirm any pose.
    target.look.learn_colours(observation, evidence.visible, ~evidence.silhouette)
    verdict = judge(
        gather_evidence(target.look, observation, pose),
        [evidence.visible_region],
        target.model.diameter,
        document.settings,
    )
    threshold = document.settings.keep_confidence
    doubt = Check("confidence", verdict.confidence, threshold) if verdict.confidence < threshold else None
    return Seed.of(camera_from_object, None, verdict.confidence, doubt)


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
    return pose @ target.model.model_from_object


def _taught(document: Document, id: int, frame: int) -> Target:
    """A target that knows the object's looks from its nearest other seeds."""
    thing = document.object(id)
    target = target_of(document, thing)
    others = [other for other, seed in thing.seeds.items() if other != frame and not seed.doubt]
    for other in sorted(others, key=lambda other: abs(other - frame))[:_LESSONS]:
        target.study(read_frame(clip_of(document), other), thing.seeds[other].pose, thing.seeds[other].mask)
    return target
