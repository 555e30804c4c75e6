"""The state machine: one frame in, one result out."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.appearance.morphology import grow
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import unit
from rgbtrack.plugins import load_plugin
from rgbtrack.segment.fast import FastMaskTracker
from rgbtrack.segment.seam import MaskTracker
from rgbtrack.tracking.judge import Verdict, judge
from rgbtrack.tracking.motion_filter import MotionFilter
from rgbtrack.tracking.neighbours import Neighbour, behind, is_taken
from rgbtrack.tracking.recovery import Recovery
from rgbtrack.tracking.results import Attempt, Check, Event, Result, State
from rgbtrack.tracking.target import Target
from rgbtrack.tracking.twin import twin_pose

_OFF_CENTRE = 0.15
"""Diameters. A pose that ends further than this from its crop's middle is refined again in a new crop."""
_SLIGHT_DIP, _DEEP_DIP = 0.06, 0.25
"""Falls of the fit below its usual level. The first has the twin pose tried; the second starts a search and
stops learning, though confidence may still be high: a wrong pose that is learned goes on to confirm itself."""
_USUAL_FIT_MEMORY = 2.0
"""Seconds."""
_BETTER_FIT = 0.05
_SAME_TRACK = 0.05
"""Diameters."""

Trial = tuple[str, Verdict]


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
        self._usual_fit = -math.inf
        self._neighbours: Sequence[Neighbour] = ()
        self.jumped = False
        """Whether the last result was found afresh, so that the frames before it deserve `retrace`."""

        self._last = evidence = target.study(frame, camera_from_object, mask)
        self._filter = MotionFilter(evidence.camera_from_model, frame.time, target.model.diameter, self._settings)
        visible = self._hold(evidence)
        packed = visible.pack() if visible else None
        self.first_result = Result(frame.index, State.TRACKING, 1.0, camera_from_object, evidence.visible_share, packed)

    def step(self, frame: Frame, neighbours: Sequence[Neighbour] = ()) -> Result:
        """Predict, refine, judge; search if the picture disagrees."""
        settings, self._neighbours = self._settings, neighbours
        predicted = self._filter.predict(frame.time)
        if not self._target.can_see(predicted):
            predicted = self._last.camera_from_model
        followed = self._masks.follow(frame)
        masks = [followed] if followed else []
        trials = [("prediction", judge(self._follow(frame, predicted), masks, settings))]
        best = self._reconsider(frame, predicted, masks, trials)

        continuous = self._state is State.TRACKING and best.evidence is trials[0][1].evidence
        if best.confidence >= (settings.keep_confidence if continuous else settings.confirm_confidence):
            state = State.TRACKING
        else:
            state = State.RECOVERING if best.confidence >= settings.candidate_confidence else State.LOST
        event = self._event(state, best, trials, followed)
        self._state, self.jumped = state, state is State.TRACKING and not continuous
        self._candidate = best.pose if state is State.RECOVERING else None
        if state is State.LOST:
            return Result(frame.index, state, best.confidence, checks=best.checks, event=event)
        evidence = best.evidence
        visible = self._accept(best) if state is State.TRACKING else evidence.visible_region()
        pose, packed = best.pose @ self._target.model.model_from_object, visible.pack() if visible else None
        return Result(frame.index, state, best.confidence, pose, evidence.visible_share, packed, best.checks, event)

    def lose_sight(self) -> None:
        """Frames were skipped, so the next pose must be confirmed afresh."""
        self._state = State.LOST

    def retrace(self, frames: Iterable[Frame]) -> Iterator[Result]:
        """Track from the last held frame back over `frames`, up to the first where the object is not held.

        This tracker is unchanged."""
        other = copy.copy(self)
        look = self._target.look.branch()
        other._target = replace(
            self._target, look=look, engine=load_plugin("engines", self._settings.engine)(look, self._settings)
        )
        other._masks, other._recovery = FastMaskTracker(self._settings), None
        other._restart_filter(self._last)
        other._hold(self._last)
        for frame in frames:
            yield (result := other.step(frame, self._neighbours))
            if result.state is not State.TRACKING:
                return

    def overrules(self, retraced: Result, held: Result) -> bool:
        """Whether a retraced result is another pose than the one that was held on that frame, and no worse."""
        if retraced.state is not State.TRACKING or retraced.pose is None or held.pose is None:
            return False
        return (
            retraced.confidence > held.confidence - _BETTER_FIT
            and self._target.gap(retraced.pose, held.pose) > _SAME_TRACK
        )

    def _follow(self, frame: Frame, pose: Pose) -> Evidence:
        target = self._target
        hidden = self._hidden if self._state is State.TRACKING else None
        for _ in range(2):
            centre = pose[:3, 3]
            observation = behind(target.observe(frame, pose), target.model, pose, self._neighbours)
            refined = target.engine.refine(observation.hiding(hidden), [pose], Effort.FOLLOW)[0]
            if not target.can_see(refined) or is_taken(target.model, refined, self._neighbours):
                break
            pose = refined
            if math.dist(unit(centre), unit(pose[:3, 3])) * math.hypot(*centre) < _OFF_CENTRE * target.model.diameter:
                break
        return gather_evidence(target.look, observation, pose)

    def _reconsider(self, frame: Frame, predicted: Pose, masks: list[Region], trials: list[Trial]) -> Verdict:
        """The verdict to go with, after whatever further trials the first one calls for."""
        target, settings = self._target, self._settings
        best = trials[0][1]

        def consider(source: str, pose: Pose) -> None:
            nonlocal best
            if not target.can_see(pose) or is_taken(target.model, pose, self._neighbours):
                return
            observation = behind(target.observe(frame, pose), target.model, pose, self._neighbours)
            verdict = judge(gather_evidence(target.look, observation, pose), masks, settings)
            trials.append((source, verdict))
            if best.confidence >= (
                settings.keep_confidence if self._state is State.TRACKING else settings.confirm_confidence
            ):
                better = verdict.confidence >= settings.confirm_confidence and verdict.fit > best.fit + _BETTER_FIT
            else:
                better = verdict.confidence > best.confidence
            if better:
                best = verdict

        def settled() -> bool:
            return best.confidence >= settings.confirm_confidence and best.fit > self._usual_fit - _DEEP_DIP

        if self._candidate is not None and not settled():
            consider("candidate", self._follow(frame, self._candidate).camera_from_model)
        dips = best.confidence >= settings.candidate_confidence and best.fit < self._usual_fit - _SLIGHT_DIP
        if dips and (twin := twin_pose(best.evidence)) is not None:
            consider("twin", target.engine.refine(best.evidence.observation, [twin], Effort.FINE)[0])
        if self._recovery is None:
            return best
        if settled():
            self._recovery.rest()
            return best
        failing = self._state is State.TRACKING and best.confidence < settings.keep_confidence
        if self._recovery.is_due(frame.time) or failing:
            proposed = self._masks.propose(frame)
            search_in = proposed or list(masks)
            masks += proposed
            best = judge(best.evidence, masks, settings)
            if not settled():
                for source, pose in self._recovery.proposals(frame, predicted, self._last.camera_from_model, search_in):
                    consider(source, pose)
                    if settled() and best.confidence >= (1 + settings.confirm_confidence) / 2:
                        break
        return best

    def _event(self, state: State, best: Verdict, trials: list[Trial], observed: Region | None) -> Event | None:
        if state is self._state:
            return None
        if state is State.TRACKING:
            check = Check("confidence", best.confidence, self._settings.confirm_confidence)
        elif self._state is State.LOST:
            check = Check("confidence", best.confidence, self._settings.candidate_confidence)
        else:
            check = best.weakest
        to_object = self._target.model.model_from_object
        attempts = tuple(Attempt(source, verdict.pose @ to_object, verdict.confidence) for source, verdict in trials)
        return Event(self._state, check, attempts, observed.pack() if observed else None)

    def _accept(self, verdict: Verdict) -> Region | None:
        """Carry on from a held frame, and learn from it if it is beyond doubt. Returns its visible region."""
        evidence = verdict.evidence
        if self.jumped:  # a jump says nothing about speed
            self._restart_filter(evidence)
        else:
            self._filter.update(verdict.pose)
        if verdict.confidence >= self._settings.confirm_confidence and verdict.fit > self._usual_fit - _DEEP_DIP:
            self._target.learn(evidence, as_key_view=verdict.fit > self._usual_fit - 2 * _SLIGHT_DIP)
        elapsed = abs(evidence.observation.frame.time - self._last.observation.frame.time)
        rate = min(elapsed / _USUAL_FIT_MEMORY, 0.1) * (4 if verdict.fit > self._usual_fit else 1)
        self._usual_fit = (
            self._usual_fit + rate * (verdict.fit - self._usual_fit) if np.isfinite(self._usual_fit) else verdict.fit
        )
        return self._hold(evidence)

    def _hold(self, evidence: Evidence) -> Region | None:
        """Make a frame the next one's starting point."""
        crop, self._last = evidence.observation.crop, evidence
        self._hidden = crop.to_region(grow(evidence.hidden, 2))
        self._target.look.latest = evidence.as_key_view()
        if visible := evidence.visible_region():
            self._masks.learn(evidence.observation.frame, visible)
        return visible

    def _restart_filter(self, evidence: Evidence) -> None:
        time, diameter = evidence.observation.frame.time, self._target.model.diameter
        self._filter = MotionFilter(evidence.camera_from_model, time, diameter, self._settings)
