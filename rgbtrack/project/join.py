"""Joins a pass backwards from one seed with the pass forwards from the seed before."""

from dataclasses import replace

import numpy as np

from rgbtrack.geometry.transforms import angle_between, interpolate
from rgbtrack.project.plan import Stretch
from rgbtrack.project.track import Track
from rgbtrack.tracking.results import Check, Event, Result, State
from rgbtrack.tracking.target import Target

_SAME_POSE = 0.2
"""Diameters that a point may lie apart in two poses that are the same but for noise."""


class Join:
    """Blends the passes where they agree, each counting most near its own seed, so that there is no jump.

    Where they differ, the pass that has held the object all the way from its seed is believed.
    If both have, or neither, the frame is `recovering`.
    """

    def __init__(self, stretch: Stretch, forward: Track, target: Target) -> None:
        self._forward, self._target = forward.snapshot(), target
        self._held = forward.where(State.TRACKING)
        self._first, self._last = stretch.frames[-1], stretch.start.frame
        self._forward_break = self._first + int(np.argmin(np.append(self._held[self._first :], False)))
        self._unbroken, self._agreed = stretch.frames[0] == self._last - 1, False
        self._overruled: list[Result] = []

    def merge(self, backward: Result, continuous: bool) -> Result | None:
        """What to store for a frame, or None to keep the forward result."""
        frame = backward.frame
        self._unbroken &= continuous and backward.state is State.TRACKING
        forward = self._forward.pose(frame)
        if not self._held[frame] or forward is None:
            self._overruled.clear()
            better = backward.confidence >= self._forward.confidence(frame)
            return backward if backward.state is State.TRACKING or better else None
        if backward.state is not State.TRACKING or backward.pose is None:
            self._overruled.clear()
            return None
        to_model = self._target.model.object_from_model
        ours, theirs = backward.pose @ to_model, forward @ to_model
        if self._target.gap(backward.pose, forward) < _SAME_POSE:
            self._agreed = True
            self._overruled.clear()
            if self._target.symmetry.axis is None and angle_between(ours, theirs) > 2 * _SAME_POSE:
                return backward if self._unbroken else None  # another of the equivalent poses
            pose = interpolate(theirs, ours, (frame - self._first + 1) / (self._last - self._first + 1))
            return replace(backward, pose=pose @ self._target.model.model_from_object, event=None)
        if self._unbroken != (frame < self._forward_break):
            return backward if self._unbroken else None
        if self._unbroken and not self._agreed:  # the seed ahead contradicts the forward pass
            self._overruled.append(backward)
            return backward
        return self._disputed(backward)

    def finish(self) -> list[Result]:
        """The results to store again if the passes never met: then each contradicts the other's seed."""
        return [self._disputed(result) for result in self._overruled]

    def _disputed(self, backward: Result) -> Result:
        forward = self._forward.pose(backward.frame)
        assert forward is not None
        assert backward.pose is not None
        check = Check("gap between the two passes", self._target.gap(backward.pose, forward), _SAME_POSE)
        pose = backward.pose if 2 * backward.frame > self._first + self._last else forward
        return replace(backward.doubted(self._target.settings), pose=pose, event=Event(State.TRACKING, check))
