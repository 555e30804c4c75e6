"""The state machine: one frame in, one result out."""

import math
from collections.abc import Sequence

from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.appearance.morphology import grow
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import unit
from rgbtrack.plugins import load_plugin
from rgbtrack.segment.seam import MaskTracker
from rgbtrack.tracking.judge import Verdict, judge
from rgbtrack.tracking.motion_filter import MotionFilter
from rgbtrack.tracking.recovery import Recovery
from rgbtrack.tracking.results import Attempt, Check, Event, Result, State
from rgbtrack.tracking.target import Target

_OFF_CENTRE = 0.15
"""Diameters. A pose that ends further than this from its crop's middle is refined again in a new crop."""
_BETTER_BY = 0.1
"""The confidence by which a search must beat a pose that was followed."""


class Tracker:
    """Follows one object from a known pose, forwards or backwards in time."""

    def __init__(self, target: Target, frame: Frame, camera_from_object: Pose, mask: Region | None = None) -> None:
        """Start on `frame`, and learn the object's looks from it. `mask` says which pixels show the object."""
        self._target, self._settings = target, target.settings
        self._masks: MaskTracker = load_plugin("mask_trackers", self._settings.mask_tracker)(self._settings)
        self._recovery = Recovery(target)
        self._state = State.TRACKING
        self._hidden: Region | None = None
        self._candidate: Pose | None = None
        self._last_good = pose = camera_from_object @ target.model.object_from_model
        self._filter = MotionFilter(pose, frame.time, target.model.diameter, self._settings)

        observation = target.observe(frame, pose)
        evidence = gather_evidence(target.look, observation.with_mask(mask) if mask else observation, pose)
        visible = observation.crop.to_region(evidence.visible)
        self._learn(evidence, visible, confident=True)
        self.first_result = Result(
            frame.index,
            State.TRACKING,
            1.0,
            camera_from_object,
            evidence.visible_share,
            visible.pack() if visible else None,
        )

    def step(self, frame: Frame) -> Result:
        """Predict, refine, judge; search if the picture disagrees."""
        settings = self._settings
        predicted = self._filter.predict(frame.time)
        if not self._target.can_see(predicted):
            predicted = self._last_good
        followed = self._masks.follow(frame)
        masks = [followed] if followed else []
        start = predicted if self._candidate is None else self._candidate
        best = judge(self._follow(frame, start), masks, settings)
        tried = [("prediction", best)]

        if best.confidence >= settings.confirm_confidence:
            self._recovery.rest()
        elif self._recovery.is_due(frame.time) or (
            self._state is State.TRACKING and best.confidence < settings.keep_confidence
        ):
            best = self._search(frame, predicted, masks, tried)

        held = self._state is State.TRACKING and best.evidence is tried[0][1].evidence
        needed = settings.keep_confidence if held else settings.confirm_confidence
        if best.confidence >= needed:
            state = State.TRACKING
        else:
            state = State.RECOVERING if best.confidence >= settings.candidate_confidence else State.LOST
        event = self._event(state, best, tried, followed)
        visible = None if state is State.LOST else best.evidence.observation.crop.to_region(best.evidence.visible)
        self._advance(state, best, visible, continuous=held)
        if state is State.LOST:
            return Result(frame.index, state, best.confidence, checks=best.checks, event=event)
        pose = best.pose @ self._target.model.model_from_object
        packed = visible.pack() if visible else None
        return Result(
            frame.index, state, best.confidence, pose, best.evidence.visible_share, packed, best.checks, event
        )

    def _follow(self, frame: Frame, start: Pose) -> Evidence:
        target, pose = self._target, start
        for _ in range(2):
            observation, centre = target.observe(frame, pose), pose[:3, 3]
            refined = target.engine.refine(observation.hiding(self._hidden), [pose], Effort.FOLLOW)[0]
            if not target.can_see(refined):
                break
            pose = refined
            if math.dist(unit(centre), unit(pose[:3, 3])) * math.hypot(*centre) < _OFF_CENTRE * target.model.diameter:
                break
        return gather_evidence(target.look, observation, pose)

    def _search(
        self, frame: Frame, predicted: Pose, followed: Sequence[Region], tried: list[tuple[str, Verdict]]
    ) -> Verdict:
        """The best verdict, adding each to `tried`."""
        target, settings = self._target, self._settings
        proposed = self._masks.propose(frame)
        masks = [*followed, *proposed]
        best = judge(tried[0][1].evidence, masks, settings)
        if best.confidence >= settings.confirm_confidence:
            return best
        to_beat = best.confidence + _BETTER_BY
        if self._state is State.TRACKING and best.confidence >= settings.keep_confidence:
            to_beat = max(to_beat, settings.confirm_confidence)
        for source, pose in self._recovery.proposals(frame, predicted, self._last_good, proposed or followed):
            verdict = judge(gather_evidence(target.look, target.observe(frame, pose), pose), masks, settings)
            tried.append((source, verdict))
            if verdict.confidence > to_beat:
                best, to_beat = verdict, verdict.confidence
                if best.confidence >= (1 + settings.confirm_confidence) / 2:
                    break
        return best

    def _event(
        self, state: State, best: Verdict, tried: list[tuple[str, Verdict]], observed: Region | None
    ) -> Event | None:
        if state is self._state:
            return None
        if state is State.TRACKING:
            check = Check("confidence", best.confidence, self._settings.confirm_confidence)
        elif self._state is State.LOST:
            check = Check("confidence", best.confidence, self._settings.candidate_confidence)
        else:
            check = best.weakest
        to_object = self._target.model.model_from_object
        attempts = tuple(Attempt(source, verdict.pose @ to_object, verdict.confidence) for source, verdict in tried)
        return Event(self._state, check, attempts, observed.pack() if observed else None)

    def _advance(self, state: State, verdict: Verdict, visible: Region | None, continuous: bool) -> None:
        self._state, self._hidden = state, None
        self._candidate = verdict.pose if state is State.RECOVERING else None
        if state is not State.TRACKING:
            return
        self._last_good = verdict.pose
        if continuous:
            self._filter.update(verdict.pose)
        else:  # a jump says nothing about speed
            time = verdict.evidence.observation.frame.time
            self._filter = MotionFilter(verdict.pose, time, self._target.model.diameter, self._settings)
        self._learn(verdict.evidence, visible, verdict.confidence >= self._settings.confirm_confidence)

    def _learn(self, evidence: Evidence, visible: Region | None, confident: bool) -> None:
        """Every held frame is the next one's starting point; only a confident one is remembered for longer."""
        look, observation = self._target.look, evidence.observation
        self._hidden = observation.crop.to_region(grow(evidence.hidden, 2))
        look.learn_view(evidence.as_key_view(), keep=confident)
        if visible:
            self._masks.learn(observation.frame, visible)
        if confident:
            look.learn_colours(observation, evidence.visible, ~evidence.silhouette)
            if evidence.file.weight > 5:
                look.learn_file_agreement(evidence.file.share)
            self._target.engine.learn(evidence)
