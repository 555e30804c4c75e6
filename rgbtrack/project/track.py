"""One object's whole trajectory as arrays: stored results under the person's seeds and marks."""

import copy
from collections.abc import Iterable

import numpy as np

from rgbtrack.arrays import Floats, Integers, Mask, Pose
from rgbtrack.project.document import Coverage, TrackedObject
from rgbtrack.project.spans import Spans
from rgbtrack.tracking.results import Result, State

STATES = tuple(State)
"""`Track.codes` holds positions in this."""
_TRACKING, _RECOVERING, _LOST, _ABSENT, _PENDING = range(len(STATES))


class Track:
    """Every array has one entry per frame. A stale frame is `pending`, but keeps its old pose for display."""

    def __init__(self, thing: TrackedObject, frame_count: int) -> None:
        self.thing = thing
        self.runs: Integers = np.zeros(frame_count, int)
        """The run that supplies each frame; 0 for none."""
        self.stale: Mask = np.zeros(frame_count, bool)
        self.unjoined: Mask = np.zeros(frame_count, bool)
        self.signals: dict[str, Floats] = {}
        """For each check, (N, 2) values and thresholds; NaN where it was not made."""
        self.visible_shares: Floats = np.zeros(frame_count, np.float32)
        self._codes = np.full(frame_count, _PENDING, np.uint8)
        self._poses: Floats = np.full((frame_count, 4, 4), np.nan)
        self._confidences: Floats = np.zeros(frame_count)

    def __len__(self) -> int:
        return len(self.runs)

    def snapshot(self) -> "Track":
        """A copy that another thread may read and change."""
        return copy.deepcopy(self, {id(self.thing): self.thing})

    def adopt(self, thing: TrackedObject) -> dict[int, Spans]:
        """Follow a change of the document. Returns the frames that must be read again from each run."""
        self.thing, runs = thing, np.zeros(len(self), int)
        for run, spans in thing.coverage.runs.items():
            runs[spans.flags(len(self))] = run
        changed, self.runs = runs != self.runs, runs
        self.stale = thing.coverage.stale.flags(len(self)) & (runs > 0)
        self.unjoined = thing.coverage.unjoined.flags(len(self))
        self._codes[changed], self._poses[changed], self._confidences[changed] = _PENDING, np.nan, 0
        for values in self.signals.values():
            values[changed] = np.nan
        return {int(run): Spans.from_flags(changed & (runs == run)) for run in np.unique(runs[changed]) if run}

    def fill(self, results: Iterable[Result]) -> None:
        """Take in the values of results."""
        for result in results:
            frame = result.frame
            self._codes[frame], self._confidences[frame] = STATES.index(result.state), result.confidence
            self._poses[frame] = np.nan if result.pose is None else result.pose
            self.visible_shares[frame] = result.visible_share
            for check in result.checks:
                if check.name not in self.signals:
                    self.signals[check.name] = np.full((len(self), 2), np.nan, np.float32)
                self.signals[check.name][frame] = check.value, check.threshold

    def put(self, run: int, result: Result) -> None:
        """Take in a result that was just tracked."""
        self.runs[result.frame], self.stale[result.frame] = run, False
        for values in self.signals.values():
            values[result.frame] = np.nan
        self.fill([result])

    def coverage(self) -> Coverage:
        """What `put` has made of the object's coverage."""
        runs = {int(run): Spans.from_flags(self.runs == run) for run in np.unique(self.runs) if run}
        return Coverage(runs=runs, stale=Spans.from_flags(self.stale), unjoined=Spans.from_flags(self.unjoined))

    def state(self, frame: int) -> State:
        """The state of one frame."""
        stored = State.PENDING if self.stale[frame] else STATES[self._codes[frame]]
        if seed := self.thing.seeds.get(frame):
            return State.RECOVERING if seed.doubt and stored is not State.TRACKING else State.TRACKING
        return State.ABSENT if frame in self.thing.absent else stored

    def pose(self, frame: int) -> Pose | None:
        """`camera_from_object` on one frame, even a stale or unconfirmed one."""
        if seed := self.thing.seeds.get(frame):
            return seed.pose
        return None if np.isnan(self._poses[frame, 0, 0]) or frame in self.thing.absent else self._poses[frame].copy()

    def nearest_pose(self, frame: int) -> Pose | None:
        """The pose of the seed or confirmed frame that is nearest in time, even a stale one."""
        known = self._codes == _TRACKING
        known[self.thing.absent.flags(len(self))] = False
        known[list(self.thing.seeds)] = True
        frames = np.flatnonzero(known)
        return self.pose(int(frames[np.argmin(abs(frames - frame))])) if len(frames) else None

    def confidence(self, frame: int) -> float:
        """The confidence on one frame."""
        seed = self.thing.seeds.get(frame)
        return seed.confidence if seed else float(self._confidences[frame])

    def codes(self) -> Integers:
        """Each frame's state as a position in `STATES`."""
        codes = np.where(self.stale, _PENDING, self._codes).astype(np.uint8)
        codes[self.thing.absent.flags(len(self))] = _ABSENT
        for frame in self.thing.seeds:
            codes[frame] = STATES.index(self.state(frame))
        return codes

    def where(self, *states: State) -> Mask:
        """The frames in any of the states."""
        return np.isin(self.codes(), [STATES.index(state) for state in states])

    def poses(self) -> Floats:
        """(N, 4, 4) `camera_from_object`; NaN unless the frame is `tracking` or `recovering`."""
        poses = self._poses.copy()
        for frame, seed in self.thing.seeds.items():
            poses[frame] = seed.pose
        poses[self.codes() > _RECOVERING] = np.nan
        return poses

    def confidences(self) -> Floats:
        """Each frame's confidence; 0 where it is absent or pending."""
        confidences = np.where(self.codes() > _LOST, 0, self._confidences)
        confidences[list(self.thing.seeds)] = [seed.confidence for seed in self.thing.seeds.values()]
        return confidences

    def confirmed_in(self, frames: range) -> Spans:
        """The frames of a range that may be approved."""
        return Spans.from_flags(self.codes() == _TRACKING) & Spans.of(frames)

    def doubtful(self, least_confidence: float) -> Spans:
        """The frames that a person should look at: lost, unconfirmed, or held with little confidence."""
        codes = self.codes()
        weak = (codes == _TRACKING) & (self.confidences() < least_confidence)
        return Spans.from_flags(weak | (codes == _RECOVERING) | (codes == _LOST)) - self.thing.approved

    def changes(self) -> Integers:
        """The frames whose state differs from the one before, where both were tracked."""
        codes = self.codes()
        return np.flatnonzero((codes[1:] != codes[:-1]) & (np.maximum(codes[1:], codes[:-1]) <= _LOST)) + 1
