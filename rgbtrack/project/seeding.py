"""Turns what a person marks on a frame into seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbtrack.appearance.colours import ColourModel, ColourSample
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.target import Target
from rgbtrack.errors import InputError, RegistrationError
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.pins import Pins
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.hypotheses.key_frame import KeyFrame
from rgbtrack.hypotheses.seeds import PLAUSIBLE, Registered, examine_pose, plausibility, register_mask
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project.assets import clip_of, target_of
from rgbtrack.project.document import Document, Seed
from rgbtrack.propose.depth_search import SearchStep
from rgbtrack.propose.registration import MissedIntervalError
from rgbtrack.tracking.outcome import decisive_check
from rgbtrack.tracking.results import Attempt, Check
from rgbtrack.tracking.selection import Selector
from rgbtrack.verify.verifier import load_verifier

_OTHER_SEEDS = 4
_WORTH_OF_SIZE = 2.0
"""Log-odds for each factor e of a mask's area. A label or a letter on the object can pass for all of it, far away."""
_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Proposal:
    """The seed that registration chose, and what else it considered."""

    seed: Seed
    candidates: tuple[Attempt, ...]
    """The likeliest first."""
    steps: tuple[SearchStep, ...]
    """The search for its distance."""


def seed_from_masks(
    document: Document, id: int, frame: Frame, masks: Sequence[Region], near: Pose | None = None
) -> Proposal:
    """Register each mask, and keep the one with the likeliest pose. A symmetric object ends up nearest to `near`."""
    thing = document.object(id)
    target, found, failures = target_of(document, thing), [], []
    near = None if near is None else near @ target.model.object_from_model
    for mask in masks:
        try:
            registered = register_mask(target, frame, mask, thing.z_range, near)
        except RegistrationError as error:
            failures.append(error)
        else:
            # Any mask is explained by some pose, so the picture counts once more without it.
            inputs, verifier = registered.finding.inputs, registered.verifier
            odds = verifier.log_odds(inputs) + verifier.alone(inputs)
            found.append((odds.max() + _WORTH_OF_SIZE * math.log(mask.area), registered))
    if not found:
        raise failures[0] if failures else RegistrationError("Nothing was found there. Click on the object, or box it.")
    _, registered = max(found, key=lambda entry: entry[0])
    # A part of the object, which fits further away, must not answer for an interval that misses the whole.
    for failure in failures:
        if isinstance(failure, MissedIntervalError) and failure.score > registered.registration.score:
            raise failure
    return proposal_of(target, registered)


def proposal_of(target: Target, registered: Registered) -> Proposal:
    """The published method takes the engine's first pose, and never doubts it."""
    finding, verifier = registered.finding, registered.verifier
    choice = Selector(target, {}).select([finding], verifier)[0]
    assert choice
    published = target.settings.method == "paper"
    best, confidence = (0, 1.0) if published else (choice.index, choice.confidence)
    doubt = decisive_check(target, verifier, finding, choice) if confidence < target.settings.keep_confidence else None
    order = list(dict.fromkeys([best, *np.argsort(-choice.log_odds, kind="stable").tolist()]))[:_SHOWN]
    candidates = tuple(
        Attempt(
            finding.candidates[n].source, finding.poses[n] @ target.model.model_from_object, float(choice.support[n])
        )
        for n in order
    )
    seed = Seed.of(candidates[0].pose, finding.sighting.mask, confidence, doubt, SeedKind.MARKED)
    return Proposal(seed, candidates, registered.registration.steps)


def seed_from_pose(document: Document, id: int, frame: Frame, camera_from_object: Pose) -> Seed:
    """A pose from a file as it is. It is doubted if the picture does not bear it out."""
    confidence = judge_pose(document, id, frame, camera_from_object)
    if confidence is None:
        raise InputError("That pose puts the object outside the picture. It must be camera_from_object, in metres.")
    return placed_seed(camera_from_object, None, confidence)


def judge_pose(document: Document, id: int, frame: Frame, camera_from_object: Pose) -> float | None:
    """The probability of a pose from its frame alone, or None if it is outside the picture."""
    target = target_of(document, document.object(id))
    pose = camera_from_object @ target.model.object_from_model
    return _judged(target, frame, pose, seed_colours(document, id, target, frame.index))


def placed_seed(camera_from_object: Pose, mask: Region | None, confidence: float) -> Seed:
    """A pose from a person. That counts for something, so it is in doubt only if its frame makes it unlikely."""
    doubt = Check("confidence", confidence, PLAUSIBLE) if confidence < PLAUSIBLE else None
    return Seed.of(camera_from_object, mask, confidence, doubt)


def snap(document: Document, id: int, frame: Frame, camera_from_object: Pose, pins: Pins | None = None) -> Pose:
    """A pose that was placed by hand, moved onto the picture's edges and pattern as far as any pins allow."""
    target = target_of(document, document.object(id))
    seeds = seed_colours(document, id, target, frame.index)
    model = target.model
    start = pose = camera_from_object @ model.object_from_model
    for effort in (Effort.ROUGH, Effort.FINE, Effort.FINE):
        if not target.can_see(pose):
            return camera_from_object
        evidence = examine_pose(target, frame, pose, seeds)[1]
        observation = evidence.observation
        own = ColourSample.of(observation.bins, evidence.visible, observation.inside)
        pose = target.knowing(ColourModel([own], seeds)).engine.refine(
            observation.without(evidence.avoided), [pose], effort
        )[0]
        if pins and target.can_see(pose):
            pose = pins.hold(target.camera, pose @ model.model_from_object, model.diameter) @ model.object_from_model
    # The edge of something in front can pull a right pose away.
    before, after = (_judged(target, frame, option, seeds) or 0 for option in (start, pose))
    return camera_from_object if after < before else pose @ model.model_from_object


def _judged(target: Target, frame: Frame, pose: Pose, seeds: Sequence[ColourSample]) -> float | None:
    if not target.can_see(pose):
        return None
    finding, evidence = examine_pose(target, frame, pose, seeds)
    in_picture = (evidence.silhouette & evidence.observation.inside).any()
    return plausibility(finding, load_verifier("masks")) if in_picture else None


def seed_colours(document: Document, id: int, target: Target, frame: int) -> list[ColourSample]:
    """From the masks of the nearest other seeds."""
    seeds = sorted(document.object(id).seeds.items(), key=lambda entry: abs(entry[0] - frame))
    masks = [(other, mask) for other, seed in seeds if other != frame and (mask := seed.mask)][:_OTHER_SEEDS]
    return [KeyFrame(target, read_frame(clip_of(document), other), mask, None).colours for other, mask in masks]
