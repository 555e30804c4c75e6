"""One tracker working through one stretch."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.transforms import view_direction
from rgbtrack.inputs.clip import Clip, read_frame, walk
from rgbtrack.project.assets import target_of
from rgbtrack.project.join import Join
from rgbtrack.project.plan import Plan, Stretch
from rgbtrack.tracking.neighbours import Neighbour
from rgbtrack.tracking.results import Check, Event, Result, State
from rgbtrack.tracking.tracker import Tracker

_CONVINCING_TURN = math.cos(math.radians(30))
"""A doubtful first pose that still fits after the view has changed this much was the right one."""
_LONGEST_RETRACE = 300
"""Frames. It bounds the results that a pass keeps at hand."""
_SAME_TRACK, _LEAP, _ELSEWHERE = 0.05, 0.35, 2.0
"""In `Target.gap`."""
_GIVE_UP, _ELSEWHERE_HANDICAP = 0.6, 0.4
"""In fit."""


@dataclass(frozen=True, eq=False)
class Update:
    """What a pass has to say about one frame."""

    object_id: int
    frame: int
    result: Result | None
    """None leaves the stored result as it is."""
    unjoined: bool = False


class Pass:
    """Steps a tracker, tracks back into the gap after each recovery, and holds back a doubtful seed's results."""

    def __init__(self, plan: Plan, stretch: Stretch, clip: Clip) -> None:
        self.stretch, self._clip = stretch, clip
        track = plan.tracks[stretch.object_id]
        self._target = target = target_of(plan.document, track.thing)
        self._absent = track.thing.absent.flags(len(track))
        for lesson in stretch.lessons:
            target.study(read_frame(clip, lesson.frame), lesson.pose, lesson.mask)
        start = stretch.start
        self._tracker = Tracker(target, read_frame(clip, start.frame), start.pose, start.mask)
        if stretch.frames[0] != start.frame + stretch.frames.step:
            self._tracker.lose_sight()
        self._join = Join(stretch, track, target) if stretch.two_sided and stretch.frames.step < 0 else None
        self._recent: dict[int, Result] = {}
        self._doubt = None if track.state(start.frame) is State.TRACKING else start.doubt
        self._held_back: list[Result] = []
        # A seed that the picture contradicts outright teaches the wrong looks, so only a person can confirm it.
        self._can_convince = track.confidence(start.frame) >= target.settings.keep_confidence

    def step(self, index: int, frame: Frame | None, neighbours: Sequence[Neighbour]) -> Iterator[Update]:
        """Track one frame, which is None if it cannot be decoded. Earlier frames may be spoken of again."""
        if self._absent[index]:
            self._tracker.lose_sight()
            yield Update(self.stretch.object_id, index, None)
        elif frame is None:
            self._tracker.lose_sight()
            yield from self._say(Result(index, State.LOST, event=Event(State.TRACKING, Check("frame decoded", 0, 1))))
        else:
            yield from self._say(self._tracker.step(frame, neighbours), continuous=not self._tracker.jumped)
            if self._tracker.jumped:
                yield from self._retrace(index)
        self._recent.pop(index - _LONGEST_RETRACE * self.stretch.frames.step, None)
        if self._join and index == self.stretch.frames[-1]:
            yield from (Update(self.stretch.object_id, result.frame, result) for result in self._join.finish())

    def _retrace(self, index: int) -> Iterator[Update]:
        """Replace the results before a recovery, until the object is lost that way too or the two tracks meet."""
        back = -self.stretch.frames.step
        gap = list(takewhile(self._recent.__contains__, range(index + back, index + back * _LONGEST_RETRACE, back)))
        frames = walk(self._clip, range(index + back, index + back * (len(gap) + 1), back))
        waiting, lead = [], 0.0
        for result in self._tracker.retrace(frames):
            old = self._recent[result.frame]
            waiting.append(result)
            if old.state is State.TRACKING and old.pose is not None:
                if result.state is not State.TRACKING or result.pose is None:
                    return
                # A pose that was held yields only as far back as the new track has fitted better on the whole.
                distance = self._target.gap(result.pose, old.pose)
                lead += result.fit - old.fit - _ELSEWHERE_HANDICAP * (distance > _ELSEWHERE)
                if distance < _SAME_TRACK or lead < -_GIVE_UP:
                    return
                if lead < 0:
                    continue
            for better in waiting:
                yield from self._say(better, continuous=False)
            waiting, lead = [], 0.0

    def _say(self, result: Result, continuous: bool = False) -> Iterator[Update]:
        self._recent[result.frame] = result
        self._can_convince &= continuous and result.state is State.TRACKING
        if self._doubt and result.state is State.TRACKING:
            if self._can_convince and self._convinces(result):
                self._doubt = None
                yield Update(self.stretch.object_id, self.stretch.start.frame, self._tracker.first_result)
                yield from (self._update(earlier, False) for earlier in self._held_back)
            else:
                self._held_back += [result] * self._can_convince
                result = replace(result.doubted(self._target.settings), event=Event(State.TRACKING, self._doubt))
        yield self._update(result, continuous)

    def _convinces(self, result: Result) -> bool:
        """Whether the view has changed enough, by steps that were each too small to be a leap to another pose."""
        last = self._held_back[-1].pose if self._held_back else self.stretch.start.pose
        assert result.pose is not None
        assert last is not None
        self._can_convince = self._target.gap(result.pose, last) < _LEAP
        to_model = self._target.model.object_from_model
        turned = float(view_direction(result.pose @ to_model) @ view_direction(self.stretch.start.pose @ to_model))
        return (
            self._can_convince
            and turned < _CONVINCING_TURN
            and result.confidence >= self._target.settings.confirm_confidence
        )

    def _update(self, result: Result, continuous: bool) -> Update:
        if self._join:
            return Update(self.stretch.object_id, result.frame, self._join.merge(result, continuous))
        return Update(self.stretch.object_id, result.frame, result, self.stretch.two_sided)
