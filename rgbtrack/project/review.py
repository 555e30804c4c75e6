"""The stretches that need a person, worst first. It reads only what is stored, and no picture."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from rgbtrack.arrays import Floats, Integers, Mask
from rgbtrack.geometry.transforms import angles_between
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.project.document import Document
from rgbtrack.project.spans import Spans
from rgbtrack.project.track import Track
from rgbtrack.tracking.results import DOUBTFUL, IDENTITY, IN_VIEW, RIVAL, SHARPNESS, VOUCHED, State
from rgbtrack.tracking.smoother import JUMP

_SEEN, _COVERED = 0.3, 0.7
"""Shares of the object in view: below the first no pose can be placed, and below the second that may be why."""
_SURE = 0.98
"""Doubt spreads over the `tracking` frames beside it that are less sure than this, as the wrong ones mostly are."""
_BRIDGED, _FRINGE = 4, 2
"""Frames: a held run so short does not part two doubts, and so few at the edge of a hidden stretch belong to it."""
_REACH = 20
"""Frames over which a correction's effect falls to 1/e."""
_RIVALLED = 0.1
_BLIND = 1e-3
"""The ease of placing a pose where the object was not seen. It may show all the same."""
_UNSEEN_WORTH, _FRINGE_WORTH, _JUMP_WORTH, _WRONG_WORTH = 0.03, 0.25, 0.9, 5.0
"""Against a doubtful frame that shows the object. Where the witness sees nothing, there is mostly nothing to mend."""
_SUDDEN, _LEAP, _NEIGHBOURS = 3.0, 0.15, 3
"""A jump is so many times the usual step, shifts by this share of the distance, and is held against so many frames."""


class Reason(StrEnum):
    """Why a stretch needs a look."""

    CAMERA = "the footage contradicts the camera"
    SEED = "the picture does not bear out the pose that was placed"
    COPY = "it may be a look-alike"
    RIVAL = "another pose fits too"
    LOST = "it shows, but no pose fits"
    COVERED = "it is partly hidden"
    WEAK = "the pose fits, but not surely"
    UNSEEN = "it was not seen"
    NOT_FOUND = "it was not found"
    ANOTHER = "one more thing like it shows"
    JUMP = "the pose jumps"
    UNCHECKED = "an earlier release tracked it, without checks"
    OPEN = "it is still to be tracked"


@dataclass(frozen=True)
class Doubt:
    """One entry of the review list."""

    object_id: int
    frames: range
    reason: Reason
    frame: int
    """The best to correct: sharp, well in view, and amid the most doubt."""
    worth: float
    """Roughly, the frames that are at stake."""

    def as_dict(self) -> dict[str, int | str]:
        """As `rgbtrack inspect --json` gives it."""
        first, last = self.frames[0], self.frames[-1]
        return {
            "object": self.object_id,
            "first": first,
            "last": last,
            "reason": self.reason.value,
            "frame": self.frame,
        }

    def describe(self, document: Document) -> str:
        """One line."""
        name = document.object(self.object_id).name
        return f"{name}, {Spans.of(self.frames)}: {self.reason}. Look at frame {self.frame}."


def review(tracks: Mapping[int, Track]) -> list[Doubt]:
    """For all objects. Approved and absent frames need no look."""
    return sorted((doubt for track in tracks.values() for doubt in _doubts(track)), key=lambda d: -d.worth)


def seen_frames(track: Track) -> Mask:
    """Those that show enough of the object for a person to judge its pose."""
    return _in_view(track) >= _SEEN


def jumps(track: Track) -> Integers:
    """The frames whose pose is suddenly far from that of the frame before, a change to a like pose included."""
    poses = track.poses()
    shifts = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1) / np.linalg.norm(poses[1:, :3, 3], axis=1)
    steps = np.nan_to_num(np.maximum(angles_between(poses[:-1], poses[1:]) / JUMP, shifts / _LEAP))
    large = np.flatnonzero(steps > 1).tolist()
    usual = [np.median(np.r_[steps[max(n - _NEIGHBOURS, 0) : n + _NEIGHBOURS + 1], 0]) for n in large]
    return np.array([n + 1 for n, other in zip(large, usual, strict=True) if steps[n] > _SUDDEN * other], int)


def unbroken_around(track: Track, frame: int) -> range:
    """The frames that go on from one without a jump or a gap."""
    gaps = np.flatnonzero(np.isnan(track.poses()[:, 0, 0]))
    borders = np.r_[0, jumps(track), gaps, gaps + 1, len(track)]
    return range(borders[borders <= frame].max(), borders[borders > frame].min())


def _doubts(track: Track) -> Iterator[Doubt]:
    id, to_do, approved = track.thing.id, track.open_frames(), track.thing.approved.flags(len(track))
    doubtful, vouched = track.where(*DOUBTFUL) & ~to_do, track.where(*VOUCHED)
    confidences, ease, seen, causes = track.confidences(), _ease(track), seen_frames(track), _causes(track)
    weak = vouched & ~to_do & ~approved & (confidences < _SURE)
    need = doubtful + weak * _WRONG_WORTH * (1 - confidences)
    hidden = _with_fringes(doubtful & ~seen, doubtful & seen)
    shown = doubtful & ~hidden
    ease = np.where(seen, ease, np.minimum(ease, _BLIND)) * doubtful + ease * vouched * ~approved
    for run in _bridged(shown | weak, vouched & ~approved).ranges():
        if len(own := np.flatnonzero(shown[run]) + run.start):
            frame = _best_frame(run, need[run], ease[run] * shown[run])
            yield Doubt(id, range(own[0], own[-1] + 1), _reason(track, causes, own), frame, float(need[run].sum()))
    for run in Spans.from_flags(hidden).ranges():
        worth = _UNSEEN_WORTH * len(run) + _FRINGE_WORTH * int(np.count_nonzero(seen[run]))
        reason, worth = (Reason.NOT_FOUND, len(run)) if track.thing.was_not_found else (Reason.UNSEEN, worth)
        yield Doubt(id, run, reason, _best_frame(run, need[run], ease[run]), worth)
    if (another := track.thing.unclaimed) is not None:
        yield Doubt(id, range(another, another + 1), Reason.ANOTHER, another, len(track) / 2)
    pairs, is_done = (range(frame - 1, frame + 1) for frame in jumps(track).tolist()), approved | to_do
    for run in Spans.of_frames(
        n for pair in pairs if vouched[pair].all() and not is_done[pair].all() for n in pair
    ).ranges():
        yield Doubt(id, run, Reason.JUMP, run[int(np.argmax(ease[run]))], _JUMP_WORTH)
    for flags, reason in ((track.unchecked_frames(), Reason.UNCHECKED), (to_do, Reason.OPEN)):
        yield from (Doubt(id, run, reason, run.start, 0.0) for run in Spans.from_flags(flags).ranges())


def _with_fringes(hidden: Mask, seen: Mask) -> Mask:
    flags = hidden.copy()
    for run in Spans.from_flags(seen).ranges():
        flags[run] = len(run) <= _FRINGE and hidden[max(run.start - 1, 0) : run.stop + 1].any()
    return flags


def _bridged(flags: Mask, passable: Mask) -> Spans:
    joined = flags.copy()
    for run in Spans.from_flags(~flags).ranges():
        joined[run] = len(run) <= _BRIDGED and passable[run].all()
    return Spans.from_flags(joined)


def _in_view(track: Track) -> Floats:
    """Results of the published method, and of releases before the review list, lack that check."""
    measured = track.signal(IN_VIEW)
    return np.where(np.isnan(measured), track.visible_shares, measured)


def _ease(track: Track) -> Floats:
    """How well a pose can be placed on each frame. Next to one that was placed already, another would add little."""
    sharpness = track.signal(SHARPNESS)
    known = np.isfinite(sharpness)
    sharpness = (
        np.where(known, sharpness / np.percentile(sharpness[known], 75), 1) if known.any() else np.ones(len(track))
    )
    ease = (_in_view(track) ** 2 + _BLIND) * sharpness.clip(0.1, 1)
    for frame in (frame for frame, seed in track.thing.seeds.items() if seed.kind is not SeedKind.MARKED):
        ease = ease * ((abs(np.arange(len(track)) - frame) + 1e-3) / _BRIDGED).clip(max=1)
    return ease


def _best_frame(run: range, need: Floats, ease: Floats) -> int:
    reach = min(_REACH, len(run) / 3)
    side = int(5 * reach)
    settled = np.convolve(need, np.exp(-abs(np.arange(-side, side + 1)) / reach))[side : side + len(run)]
    return run[int(np.argmax(settled * ease))]


def _causes(track: Track) -> dict[Reason, Mask]:
    return {
        Reason.CAMERA: track.verdict.frames.flags(len(track)),
        Reason.COPY: track.signal(IDENTITY) < 1,
        Reason.LOST: track.where(State.LOST),
        Reason.RIVAL: track.signal(RIVAL) > _RIVALLED,
        Reason.COVERED: _in_view(track) < _COVERED,
    }


def _reason(track: Track, causes: Mapping[Reason, Mask], frames: Integers) -> Reason:
    """The first cause that holds on a third of the frames."""
    reason = next((reason for reason, flags in causes.items() if flags[frames].mean() >= 1 / 3), Reason.WEAK)
    is_placed = any(seed.kind is SeedKind.PLACED and n in frames for n, seed in track.thing.seeds.items())
    return Reason.SEED if is_placed and reason is not Reason.CAMERA else reason
