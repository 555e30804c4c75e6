"""Holds a seed against its picture, since whatever is tracked from a wrong one would agree with it."""

from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Pose
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.tracking.judge import judge
from rgbtrack.tracking.results import Check
from rgbtrack.tracking.target import Target

_LEAST_OUTLINE = 0.3
"""Clutter seldom gives more. Less is asked of a small object, whose edges the crop enlarges and so flattens."""


def check_mask_on_edges(target: Target, frame: Frame, camera_from_object: Pose, mask: Region) -> Check:
    """Registration believes the mask. One that belongs to another frame has the right shape, but lies on no edge."""
    pose, outline, enlarged = camera_from_object @ target.model.object_from_model, 0.0, 1.0
    if target.can_see(pose):
        observation = target.observe(frame, pose).with_mask(mask)
        outline = _own_evidence(target, observation, pose).outline
        enlarged = max(observation.crop.focal / target.camera.fx, 1.0)
    return Check("outline in the picture", outline, _LEAST_OUTLINE / enlarged)


def pose_confidence(target: Target, frame: Frame, camera_from_object: Pose) -> float | None:
    """The judge's confidence in a pose, or None if it is outside the picture."""
    pose = camera_from_object @ target.model.object_from_model
    if not target.can_see(pose):
        return None
    evidence = _own_evidence(target, target.observe(frame, pose), pose)
    if not (evidence.silhouette & evidence.observation.inside).any():
        return None
    masks = [evidence.visible_region] if evidence.visible_region else []
    return judge(evidence, masks, target.model.diameter, target.settings).confidence


def _own_evidence(target: Target, observation: Observation, pose: Pose) -> Evidence:
    """The frame's colours are learned first, and nothing more: a view of this very frame would confirm any pose."""
    evidence = gather_evidence(target.look, observation, pose)
    shown = evidence.silhouette & observation.inside if observation.masks is None else evidence.visible
    target.look.learn_colours(observation, shown, ~evidence.silhouette)
    return gather_evidence(target.look, observation, pose)
