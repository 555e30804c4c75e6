"""Carries one hypothesis from frame to frame."""

import math
from collections.abc import Sequence

from rgbtrack.appearance.colours import ColourModel, ColourSample
from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.target import Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.hypotheses.motion import MotionFilter
from rgbtrack.hypotheses.neighbours import Neighbour, behind, is_taken
from rgbtrack.verify.comparer import Comparison, corrected

_STEADY_MISS = 0.025
"""The distance that one fine solve reaches: about three pixels of a crop."""
_OFF_CENTRE = 0.2
"""A pose that ends further than this from where it began is refined again in a new crop."""
_DIP = 0.08
_CLEARLY = 0.5
"""Log-odds."""
_LEAST_VISIBLE = 0.08


class Follower:
    """It decides nothing: it goes on until nothing of the object shows where it looks."""

    def __init__(
        self,
        target: Target,
        start: Evidence,
        colours: Sequence[ColourSample],
        earlier: Sequence[tuple[float, Pose]] = (),
    ) -> None:
        """`earlier` are the times and poses that led to `start`, which give the velocity.

        `colours` are known beforehand. To them it adds those under its own pose, at the start and lately.
        """
        self._known, self._first = colours, _colours_of(start)
        target.appearance.colours = ColourModel([self._first], colours)
        self.target, self._last, self._miss = target, start, math.inf
        (time, pose), *later = [*earlier, (start.observation.frame.time, start.camera_from_model)]
        self._filter = MotionFilter(pose, time, target.model.diameter, target.settings)
        for time, pose in later:
            self._miss = target.distance(self._filter.predict(time), pose)
            self._update(pose, start)
        target.engine.learn(start)

    def step(self, frame: Frame, neighbours: Sequence[Neighbour] = ()) -> Evidence | None:
        """Predict, refine and measure. None ends the hypothesis."""
        target, last = self.target, self._last
        target.appearance.latest = last.as_key_view
        if not target.can_see(predicted := self._filter.predict(frame.time)):
            return None
        evidence = self._steady(frame, predicted, neighbours) or self._refined(frame, predicted, neighbours)
        if evidence is None or is_taken(target.model, pose := evidence.camera_from_model, neighbours):
            return None
        self._last, self._miss = evidence, target.distance(pose, predicted)
        self._update(pose, evidence)
        return self._last if self._last.visible_share > _LEAST_VISIBLE else None

    def _update(self, pose: Pose, like: Evidence) -> None:
        """A pose that missed its prediction may just be loosely held, as the one in `like` would then be."""
        frame, missed = like.observation.frame, self._miss > _STEADY_MISS
        self._filter.update(
            pose, Comparison.of(self.target, frame, like.camera_from_model).information if missed else None
        )

    def _steady(self, frame: Frame, predicted: Pose, neighbours: Sequence[Neighbour]) -> Evidence | None:
        """One fine solve, if the last prediction was good and this one proves so too."""
        if self._miss > _STEADY_MISS:
            return None
        target = self.target
        observation, pose = self._solve(frame, predicted, neighbours, Effort.STEADY)
        if not target.distance(pose, predicted) < _STEADY_MISS:
            return None
        evidence = gather_evidence(target.appearance, observation, pose)
        return evidence if evidence.exactness > self._last.exactness - _DIP else None

    def _refined(self, frame: Frame, predicted: Pose, neighbours: Sequence[Neighbour]) -> Evidence | None:
        """By the engine from coarse to fine or, if that is clearly more like the picture, along the comparer's flow."""
        target, pose = self.target, predicted
        if self._last.visible_share > 0.5:
            target.appearance.colours = ColourModel([self._first, _colours_of(self._last)], self._known)
        for _ in range(2):
            start, (observation, pose) = pose, self._solve(frame, pose, neighbours, Effort.FOLLOW)
            if not target.can_see(pose):
                return None
            if target.distance(pose, start) < _OFF_CENTRE:
                break
        if target.can_see(start := corrected(target, frame, predicted, 2)):
            seen, other = self._solve(frame, start, neighbours, Effort.STEADY)
            if target.can_see(other) and target.distance(other, pose) > _STEADY_MISS:
                ours, theirs = (Comparison.of(target, frame, option).likeness for option in (pose, other))
                observation, pose = (seen, other) if theirs > ours + _CLEARLY else (observation, pose)
        return gather_evidence(target.appearance, observation, pose)

    def _solve(
        self, frame: Frame, pose: Pose, neighbours: Sequence[Neighbour], effort: Effort
    ) -> tuple[Observation, Pose]:
        """What was hidden on the last frame is left out."""
        target, last = self.target, self._last
        observation = behind(target.observe(frame, pose), target.model, pose, neighbours)
        clear = observation.hiding(last.observation.crop.to_region(last.avoided))
        return observation, target.engine.refine(clear, [pose], effort)[0]


def _colours_of(evidence: Evidence) -> ColourSample:
    return ColourSample.of(evidence.observation.bins, evidence.visible, evidence.observation.inside)
