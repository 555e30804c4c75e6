"""One object's whole trajectory as arrays: stored results under the person's seeds and marks."""

import copy
from collections.abc import Iterable

import numpy as np

from rgbtrack.arrays import Floats, Integers, Mask, Pose
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.project.document import Coverage, TrackedObject, Verdict
from rgbtrack.project.spans import Spans
from rgbtrack.tracking.results import EVEN, VOUCHED, Result, State

STATES = tuple(State)
"""`Track.codes` holds positions in this."""
_TRACKING, _PLACED, _RECOVERING, _LOST, _ABSENT, _PENDING = range(len(STATES))


class Track:
    """Every array has one entry per frame. A stale frame is `pending`, but keeps its old pose for display."""

    def __init__(self, thing: TrackedObject, frame_count: int) -> None:
        self.thing = thing
        self.runs: Integers = np.zeros(frame_count, int)
        """The run that supplies each frame; 0 for none."""
        self.stale: Mask = np.zeros(frame_count, bool)
        self.unsettled: Mask = np.zeros(frame_count, bool)
        self.unchecked: Mask = np.zeros(frame_count, bool)
        self.notes = thing.coverage.notes
        self.verdict = Verdict()
        self._contradicted: Mask = np.zeros(frame_count, bool)
        self.signals: dict[str, Floats] = {}
        """For each check, (N, 2) values and thresholds; NaN where it was not made."""
        self.visible_shares: Floats = np.zeros(frame_count, np.float32)
        self._codes = np.full(frame_count, _PENDING, np.uint8)
        self._poses: Floats = np.full((frame_count, 4, 4), np.nan)
        self._confidences: Floats = np.zeros(frame_count)
        self._errors: Floats = np.full((frame_count, 2), np.nan)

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
        self.unsettled = thing.coverage.unsettled.flags(len(self))
        self.unchecked, self.notes = thing.coverage.unchecked.flags(len(self)), thing.coverage.notes
        self.judge(thing.coverage.verdict)
        self._codes[changed], self._poses[changed], self._confidences[changed] = _PENDING, np.nan, 0
        for values in (self._errors, *self.signals.values()):
            values[changed] = np.nan
        return {int(run): Spans.from_flags(changed & (runs == run)) for run in np.unique(runs[changed]) if run}

    def judge(self, verdict: Verdict) -> None:
        """Take in what the footage has against the camera."""
        self.verdict, self._contradicted = verdict, (verdict.frames - self.thing.approved).flags(len(self))
        self._contradicted[[n for n, seed in self.thing.seeds.items() if seed.kind is SeedKind.CONFIRMED]] = False

    def likely(self) -> Mask:
        """The frames whose pose more likely than not fits the object, whatever is thought of the camera."""
        return (self._confidences >= EVEN) & self.where(State.TRACKING, State.RECOVERING)

    def fill(self, results: Iterable[Result]) -> None:
        """Take in the values of results."""
        for result in results:
            frame = result.frame
            self._codes[frame], self._confidences[frame] = STATES.index(result.state), result.confidence
            self._poses[frame] = np.nan if result.pose is None else result.pose
            self.visible_shares[frame] = result.visible_share
            self._errors[frame] = np.array([result.error_mm, result.error_deg], float)
            for check in result.checks:
                if check.name not in self.signals:
                    self.signals[check.name] = np.full((len(self), 2), np.nan, np.float32)
                self.signals[check.name][frame] = check.value, check.threshold

    def put(self, run: int, result: Result, settled: bool) -> None:
        """Take in a result that was just tracked."""
        self.runs[result.frame], self.stale[result.frame] = run, False
        self.unsettled[result.frame], self.unchecked[result.frame] = not settled, False
        for values in self.signals.values():
            values[result.frame] = np.nan
        self.fill([result])

    def coverage(self) -> Coverage:
        """What `put` has made of the object's coverage."""
        runs = {int(run): Spans.from_flags(self.runs == run) for run in np.unique(self.runs) if run}
        stale, unsettled, unchecked = map(Spans.from_flags, (self.stale, self.unsettled, self.unchecked))
        return self.thing.coverage.but(
            runs=runs, stale=stale, unsettled=unsettled, unchecked=unchecked, notes=self.notes, verdict=self.verdict
        )

    def is_settled(self, frame: int) -> bool:
        """Whether a frame has a result that no run is going to change."""
        return self._is_fresh(frame) and not self.unsettled[frame]

    def is_provisional(self, frame: int) -> bool:
        """Whether a frame's pose was followed, but the checks have not reached it."""
        return bool(self.unsettled[frame] and self._codes[frame] == _RECOVERING and not self._confidences[frame])

    def is_contradicted(self, frame: int) -> bool:
        """Whether a frame is kept from `tracking` by what the footage has against the camera."""
        return bool(self._contradicted[frame]) and self.state(frame) is State.RECOVERING

    def has_unchecked(self) -> bool:
        """Whether any frame is among `unchecked_frames`."""
        return bool(self.unchecked_frames().any())

    def unchecked_frames(self) -> Mask:
        """The frames that are `tracking` on the word of a release that had no verifier."""
        return self.unchecked & self.where(State.TRACKING) & ~self.thing.approved.flags(len(self))

    def signal(self, name: str) -> Floats:
        """A check's values; NaN where it was not made."""
        return self.signals[name][:, 0] if name in self.signals else np.full(len(self), np.nan)

    def open_frames(self) -> Mask:
        """The frames that a run has to solve."""
        flags = (self.where(State.PENDING) | self.unsettled) & ~self.where(State.ABSENT)
        for frame, seed in self.thing.seeds.items():
            flags[frame] = seed.kind is not SeedKind.CONFIRMED and not (self.is_settled(frame) or self.unchecked[frame])
        return flags & ~self.thing.approved.flags(len(self))

    def state(self, frame: int) -> State:
        """The state of one frame. A seed's is that of its own check until the frames around it are solved."""
        stored = State.PENDING if self.stale[frame] else STATES[self._codes[frame]]
        stored = State.RECOVERING if stored in VOUCHED and self._contradicted[frame] else stored
        if seed := self.thing.seeds.get(frame):
            if self._is_fresh(frame):
                return stored if stored in VOUCHED else State.RECOVERING
            return State.RECOVERING if seed.doubt or self._contradicted[frame] else State.TRACKING
        return State.ABSENT if frame in self.thing.absent else stored

    def pose(self, frame: int) -> Pose | None:
        """`camera_from_object` on one frame, even a stale or unconfirmed one."""
        stored = None if np.isnan(self._poses[frame, 0, 0]) else self._poses[frame].copy()
        if seed := self.thing.seeds.get(frame):
            replaced = seed.kind is SeedKind.MARKED and self._is_fresh(frame) and stored is not None
            return stored if replaced else seed.pose
        return None if frame in self.thing.absent else stored

    def nearest_pose(self, frame: int) -> Pose | None:
        """The pose of the seed or vouched frame that is nearest in time, even a stale one."""
        known = self._codes <= _PLACED
        known[self.thing.absent.flags(len(self))] = False
        known[list(self.thing.seeds)] = True
        frames = np.flatnonzero(known)
        return self.pose(int(frames[np.argmin(abs(frames - frame))])) if len(frames) else None

    def confidence(self, frame: int) -> float:
        """The confidence on one frame."""
        seed = self.thing.seeds.get(frame)
        own = seed.confidence if seed and not self._is_fresh(frame) else float(self._confidences[frame])
        return min(own, EVEN) if self._contradicted[frame] else own

    def codes(self) -> Integers:
        """Each frame's state as a position in `STATES`."""
        codes = np.where(self.stale, _PENDING, self._codes).astype(np.uint8)
        codes[self._contradicted & (codes <= _PLACED)] = _RECOVERING
        codes[self.thing.absent.flags(len(self))] = _ABSENT
        for frame in self.thing.seeds:
            codes[frame] = STATES.index(self.state(frame))
        return codes

    def where(self, *states: State) -> Mask:
        """The frames in any of the states."""
        return np.isin(self.codes(), [STATES.index(state) for state in states])

    def poses(self) -> Floats:
        """(N, 4, 4) `camera_from_object`; NaN unless the frame is `tracking`, `placed` or `recovering`."""
        poses = self._poses.copy()
        for frame in self.thing.seeds:
            poses[frame] = self.pose(frame)
        poses[self.codes() > _RECOVERING] = np.nan
        return poses

    def confidences(self) -> Floats:
        """Each frame's confidence; 0 where it is absent or pending."""
        confidences = np.where(self.codes() > _LOST, 0, self._confidences)
        confidences[list(self.thing.seeds)] = [self.confidence(frame) for frame in self.thing.seeds]
        return np.where(self._contradicted, confidences.clip(max=EVEN), confidences)

    def errors(self) -> Floats:
        """(N, 2): `Result.error_mm` and `error_deg`, with NaN for None."""
        return np.where((self.where(*VOUCHED) & ~self.stale)[:, None], self._errors, np.nan)

    def error(self, frame: int) -> tuple[float, float] | None:
        """The same for one frame."""
        mm, degrees = self._errors[frame].tolist()
        return (mm, degrees) if self.state(frame) in VOUCHED and not (self.stale[frame] or np.isnan(mm)) else None

    def approvable_in(self, frames: range) -> Spans:
        """The frames of a range that may be approved."""
        return Spans.from_flags(self.codes() == _TRACKING) & Spans.of(frames)

    def doubts(self) -> Integers:
        """The first frame of each run of `recovering` frames, and of each of `lost` ones."""
        codes = self.codes()
        return np.flatnonzero(np.isin(codes, (_RECOVERING, _LOST)) & (np.diff(codes.astype(int), prepend=-1) != 0))

    def changes(self) -> Integers:
        """The frames whose state differs from the one before, where both were tracked."""
        codes = self.codes()
        return np.flatnonzero((codes[1:] != codes[:-1]) & (np.maximum(codes[1:], codes[:-1]) <= _LOST)) + 1

    def _is_fresh(self, frame: int) -> bool:
        return bool(self.runs[frame] and not self.stale[frame])
