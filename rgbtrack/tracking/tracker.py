"""The state machine: one frame in, one result out."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from rgbtrack.appearance.evidence import Evidence
from rgbtrack.arrays import Pose
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.plugins import load_plugin
from rgbtrack.segment.fast import FastMaskTracker
from rgbtrack.segment.seam import MaskTracker
from rgbtrack.tracking.inquiry import Inquiry
from rgbtrack.tracking.memory import DEEP_DIP, SLIGHT_DIP, Memory
from rgbtrack.tracking.motion_filter import MotionFilter
from rgbtrack.tracking.neighbours import Neighbour
from rgbtrack.tracking.published_inquiry import PublishedInquiry
from rgbtrack.tracking.recovery import Recovery
from rgbtrack.tracking.results import Attempt, Check, Event, Result, State
from rgbtrack.tracking.target import Target


class Tracker:
    """Follows one object from a known pose, forwards or backwards in time."""

    def __init__(self, target: Target, frame: Frame, camera_from_object: Pose, mask: Region | None = None) -> None:
        """Start on `frame`, and learn the object's looks from it. `mask` says which pixels show the object."""
        self._target, self._settings = target, target.settings
        name = "folder" if target.mask_folder else self._settings.mask_tracker
        self._masks: MaskTracker = load_plugin("mask_trackers", name)(self._settings, target.mask_folder)
        self._recovery: Recovery | None = Recovery(target)
        self._state = State.TRACKING
        self._candidate: Pose | None = None
        self._neighbours: Sequence[Neighbour] = ()
        self.jumped = False
        """Whether the last result was found afresh, so that the frames before it deserve `retrace`."""

        first = target.study(frame, camera_from_object, mask)
        self._memory = Memory(
            first, first, first.camera_from_model, frame.time, first.outline, first.exactness, first.visible_share
        )
        self._restart(first)
        self.first_result = self._result(State.TRACKING, 1.0, first)

    def step(self, frame: Frame, neighbours: Sequence[Neighbour] = ()) -> Result:
        """Predict, refine, judge; search if the picture disagrees."""
        settings, held, self._neighbours = self._settings, self._state is State.TRACKING, neighbours
        if not self._target.can_see(predicted := self._filter.predict(frame.time)):
            predicted = self._memory.last_pose
        followed = self._masks.follow(frame)
        kind = PublishedInquiry if settings.method == "paper" else Inquiry
        inquiry = kind(self._target, self._memory, frame, held, [followed] if followed else [], neighbours)
        inquiry.hold(predicted, self._candidate, self._masks, self._recovery)

        best, continuous = inquiry.best, held and inquiry.continuous
        if best.confidence >= (settings.keep_confidence if continuous else settings.confirm_confidence):
            state = State.TRACKING
        else:
            state = State.RECOVERING if best.confidence >= settings.candidate_confidence else State.LOST
        event = self._event(state, inquiry, followed)
        self._state, self.jumped = state, state is State.TRACKING and not continuous
        self._candidate = best.pose if state is State.RECOVERING else None
        if state is State.LOST:
            return Result(frame.index, state, best.confidence, checks=best.checks, event=event)
        if state is State.TRACKING:
            self._accept(inquiry, predicted)
        return self._result(state, best.confidence, best.evidence, checks=best.checks, event=event, fit=best.fit)

    def lose_sight(self) -> None:
        """Frames were skipped, so the next pose must be confirmed afresh."""
        self._state = State.LOST

    def retrace(self, frames: Iterable[Frame]) -> Iterator[Result]:
        """Track from a recovery back over `frames`, up to the first that is not held. This tracker is unchanged."""
        if self._settings.method == "paper":
            return
        other, look = copy.copy(self), self._target.look.branch()
        other._target = replace(
            self._target, look=look, engine=load_plugin("engines", self._settings.engine)(look, self._settings)
        )
        other._masks, other._recovery, other._memory = FastMaskTracker(self._settings), None, replace(self._memory)
        other._restart(self._memory.anchor)
        for frame in frames:
            yield (result := other.step(frame, self._neighbours))
            if result.state is not State.TRACKING:
                return

    def _result(self, state: State, confidence: float, evidence: Evidence, **more: Any) -> Result:
        pose, visible = evidence.camera_from_model @ self._target.model.model_from_object, evidence.visible_region
        index, packed = evidence.observation.frame.index, visible.pack() if visible else None
        return Result(index, state, confidence, pose, evidence.visible_share, packed, **more)

    def _event(self, state: State, inquiry: Inquiry, observed: Region | None) -> Event | None:
        if state is self._state:
            return None
        if state is State.TRACKING:
            check = Check("confidence", inquiry.best.confidence, self._settings.confirm_confidence)
        elif self._state is State.LOST:
            check = Check("confidence", inquiry.best.confidence, self._settings.candidate_confidence)
        else:
            check = inquiry.best.weakest
        to_object = self._target.model.model_from_object
        attempts = tuple(
            Attempt(source, verdict.pose @ to_object, verdict.confidence) for source, verdict in inquiry.trials
        )
        return Event(self._state, check, attempts, observed.pack() if observed else None)

    def _accept(self, inquiry: Inquiry, predicted: Pose) -> None:
        """Carry on from a held frame, and learn from it if it is beyond doubt."""
        verdict, memory = inquiry.best, self._memory
        sure = verdict.confidence >= self._settings.confirm_confidence and verdict.fit > memory.usual_fit - DEEP_DIP
        if sure and not inquiry.glance:
            self._target.learn(verdict.evidence, as_key_view=verdict.fit > memory.usual_fit - 2 * SLIGHT_DIP)
            memory.sure = verdict.evidence
        memory.take(verdict, sure)
        memory.challenges = memory.challenges + 1 if inquiry.challenged and not self.jumped else 0
        if self.jumped:  # a jump says nothing about speed
            self._restart(verdict.evidence)
            return
        memory.miss = self._target.shift(verdict.pose, predicted)
        self._filter.update(verdict.pose)
        if not inquiry.glance:
            memory.anchor_fit = verdict.fit
            self._anchor_on(verdict.evidence)

    def _restart(self, evidence: Evidence) -> None:
        time, diameter = evidence.observation.frame.time, self._target.model.diameter
        self._filter, self._memory.miss = (
            MotionFilter(evidence.camera_from_model, time, diameter, self._settings),
            math.inf,
        )
        self._anchor_on(evidence)

    def _anchor_on(self, evidence: Evidence) -> None:
        self._memory.anchor, self._target.look.latest = evidence, evidence.as_key_view
        if evidence.visible_region:
            self._masks.learn(evidence.observation.frame, evidence.visible_region)
