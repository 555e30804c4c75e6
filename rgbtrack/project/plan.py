"""Works out which stretches need solving, and from which anchors."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.findings import Anchor, SeedKind, Stretch
from rgbtrack.project.document import Document
from rgbtrack.project.edits import fixed_frames
from rgbtrack.project.spans import Spans
from rgbtrack.project.track import Track
from rgbtrack.settings import NOT_FOR_HYPOTHESES
from rgbtrack.tracking.results import State
from rgbtrack.verify.verifier import weights_text

_OTHER_SEEDS = 2

Stored = Sequence[tuple[str, int, str]]
"""Rows of findings: a key, a frame and a text."""


@dataclass(frozen=True, eq=False)
class Task:
    """One stretch of one object."""

    object_id: int
    stretch: Stretch
    kept: frozenset[int]
    """Frames that no result replaces while the run goes on."""
    shared: frozenset[int]
    """Seeds that also bound a settled stretch. They change only at the end, so a stopped run resumes the same task."""
    spared: frozenset[int]
    """Frames outside `Coverage.only`. They are solved for the sake of the others, and keep their results."""
    key: str
    """A digest of all that its findings depend on."""
    stored: Stored


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a run needs. It shares nothing that changes with the project, so any thread may carry it out."""

    revision: int
    document: Document
    tracks: dict[int, Track]
    tasks: tuple[Task, ...]

    @property
    def steps(self) -> int:
        """The frames to be solved, counted once for each object."""
        return sum(len(task.stretch.frames) for task in self.tasks)


def plan_tasks(
    document: Document, track: Track, mask_on: Callable[[int], Region | None], stored_under: Callable[[str], Stored]
) -> Iterator[Task]:
    """Whatever is stale or unsettled is solved whole, up to and with the next seed or approved frame on each side."""
    thing, count = track.thing, len(track)
    fixed, open_frames, chosen = fixed_frames(thing, count), track.open_frames(), np.zeros(count, bool)
    if not fixed.any():
        return
    only = thing.coverage.only.flags(count)
    if document.settings.still or not (open_frames & only).any():
        only[:] = True
    fixed |= track.where(State.TRACKING) & ~open_frames & ~only
    open_frames &= only
    if document.settings.still and open_frames.any():  # one pose stands for all frames
        open_frames = ~thing.approved.flags(count)
    for gap in Spans.from_flags(~fixed).ranges():
        chosen[max(gap.start - 1, 0) : gap.stop + 1] |= open_frames[gap.start : gap.stop].any()
    for frames in Spans.from_flags(chosen | open_frames).ranges():
        ends = {frames[0]: frames[0] - 1, frames[-1]: frames[-1] + 1}
        shared = frozenset(end for end, beyond in ends.items() if end in thing.seeds and 0 <= beyond < count)
        indices = (np.flatnonzero(fixed[frames.start : frames.stop]) + frames.start).tolist()
        anchors = tuple(_anchor(track, index, index in shared and not open_frames[index], mask_on) for index in indices)
        others = [index for index, seed in thing.seeds.items() if index not in frames and seed.packed_mask]
        others.sort(key=lambda index: max(frames[0] - index, index - frames[-1]))
        other_seeds = tuple(_anchor(track, index, False, mask_on) for index in others[:_OTHER_SEEDS])
        stretch = Stretch(frames, anchors, other_seeds, thing.absent & Spans.of(frames), thing.z_range)
        kept = frozenset(anchor.frame for anchor in anchors if anchor.kind is SeedKind.CONFIRMED)
        key, spared = _digest(document, track, stretch), frozenset(frame for frame in frames if not only[frame])
        yield Task(thing.id, stretch, kept | spared, shared, spared, key, stored_under(key))


def _anchor(track: Track, frame: int, settled: bool, mask_on: Callable[[int], Region | None]) -> Anchor:
    """A seed that was settled by the frames on its other side may be put in doubt from this one, but not replaced."""
    seed, pose = track.thing.seeds.get(frame), track.pose(frame)
    assert pose is not None
    if (is_approved := frame in track.thing.approved) or seed is None:
        return Anchor(frame, SeedKind.CONFIRMED, pose, seed.mask if seed else mask_on(frame), is_approved)
    if seed.kind is SeedKind.MARKED and settled and track.state(frame) is State.TRACKING:
        return Anchor(frame, SeedKind.PLACED, pose, seed.mask)
    return Anchor(frame, seed.kind, seed.pose, seed.mask, seed.kind is not SeedKind.MARKED)


def _digest(document: Document, track: Track, stretch: Stretch) -> str:
    thing = track.thing
    inputs = (
        weights_text(),
        document.settings.model_dump(exclude=NOT_FOR_HYPOTHESES),
        [media and media.fingerprint for media in (document.clip, document.depth, thing.mesh, thing.masks)],
        (
            document.camera,
            document.fps,
            document.depth_unit,
            thing.id,
            thing.units,
            thing.scale,
            thing.symmetry,
            thing.mask_id,
        ),
        (stretch.frames, stretch.absent, thing.coverage.attempt),
        [(a.frame, a.kind, a.pose.tolist(), a.mask and a.mask.pack()) for a in stretch.anchors + stretch.other_seeds],
    )
    return hashlib.blake2b(repr(inputs).encode(), digest_size=12).hexdigest()
