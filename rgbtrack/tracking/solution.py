"""Solves one stretch: the witness walks out from each anchor, hypotheses grow behind it, and selection decides."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from rgbtrack.arrays import Pose
from rgbtrack.engine.target import Target
from rgbtrack.errors import InputError, RegistrationError
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.checkers import Checkers
from rgbtrack.hypotheses.copies import with_crossings_doubted
from rgbtrack.hypotheses.findings import Anchor, Finding, SeedKind, Sighting, Stretch
from rgbtrack.hypotheses.frames import RecentFrames
from rgbtrack.hypotheses.growth import Hypotheses
from rgbtrack.hypotheses.judge import Judge
from rgbtrack.hypotheses.key_frame import KeyFrame
from rgbtrack.hypotheses.neighbours import Neighbour
from rgbtrack.hypotheses.seeds import PLAUSIBLE, examine_mask, examine_pose, fits_better_mirrored, plausibility
from rgbtrack.hypotheses.witness import LEG, Witness
from rgbtrack.inputs.clip import Clip, ahead, read_ahead, read_frame
from rgbtrack.memory import release_freed_memory
from rgbtrack.propose.registration import register
from rgbtrack.segment.seam import MaskTracker
from rgbtrack.tracking.outcome import results_of
from rgbtrack.tracking.published import PublishedMethod
from rgbtrack.tracking.results import Result, provisional
from rgbtrack.tracking.selection import Selector
from rgbtrack.verify.verifier import load_verifier

_REMEMBERED_SEEDS = 3
_SEGMENTS_AHEAD = 4
_CONTEXT = 60
"""Frames on either side that selection sees while the stretch is still growing."""


@dataclass(frozen=True, eq=False)
class Step:
    """What there is to show, and to store."""

    index: int
    frame: Frame | None
    """None if it cannot be decoded."""
    results: Sequence[Result] = ()
    findings: Sequence[Finding] = ()
    """If any, all that have changed. A run can resume once they are stored."""


class Solution:
    """The same stretch gives the same findings, whichever of them were stored by a run that was stopped."""

    def __init__(
        self,
        stretch: Stretch,
        target: Target,
        clip: Clip,
        checkers: Checkers,
        findings: dict[int, Finding],
        neighbours: Callable[[int], Sequence[Neighbour]] = lambda _: (),
    ) -> None:
        to_model = target.model.object_from_model
        self._anchors = [replace(anchor, pose=anchor.pose @ to_model) for anchor in stretch.anchors]
        """With `camera_from_model`."""
        self._stretch, self._target, self._clip, self._checkers = stretch, target, clip, checkers
        self.findings, self._neighbours = findings, neighbours
        self._verifier, self._frames = load_verifier(checkers.grade), RecentFrames(clip)
        persons = {anchor.frame for anchor in stretch.anchors if anchor.is_persons}
        self._selector = Selector(target, {anchor.frame: anchor.kind for anchor in stretch.anchors}, persons)
        self._seeds: dict[int, KeyFrame] = {}
        self._doubt: tuple[float, str | None] = 1.0, None
        """The most confidence that any frame can have, and why."""
        for anchor in (*stretch.anchors, *stretch.other_seeds):
            self._trust(anchor.frame, anchor.mask, anchor.pose @ to_model)
        confirmed = {anchor.frame for anchor in stretch.anchors if anchor.kind is SeedKind.CONFIRMED}
        self._method: Hypotheses | PublishedMethod = (
            PublishedMethod(target, self._frames, findings)
            if target.settings.method == "paper"
            else Hypotheses(
                target, self._frames, self._verifier, checkers.network, self._seeds, confirmed, neighbours, findings
            )
        )

    def grow(self) -> Generator[Step]:
        """Each frame is shown as it is reached, and decided for the time being at the next key frame."""
        anchors, frames = self._anchors, self._stretch.frames
        # Each anchor has the frames that are nearest to it.
        borders = [frames.start, *((a.frame + b.frame) // 2 + 1 for a, b in pairwise(anchors)), frames.stop]
        with closing(self._frames):
            masks = {anchor.frame: anchor.mask for anchor in anchors}
            bare = [(anchor, *self._examine(anchor)) for anchor in anchors if not anchor.mask]
            for anchor, belief, shown in sorted(bare, key=lambda entry: -entry[1]):
                masks[anchor.frame] = self._mask_for(anchor, belief, shown)
            if self._is_mirrored(anchors[0]):
                self._doubt = 0.5, "The mesh's pattern fits the footage's mirror image better. Is the video flipped?"
            if not self._seeds:
                raise InputError("The seed puts the object outside the picture. Mark it on a frame where it shows.")
            for anchor, (first, stop) in zip(anchors, pairwise(borders), strict=True):
                if anchor.frame not in self.findings:
                    self._plant(anchor, masks[anchor.frame])
                yield self._checkpoint(anchor.frame)
                yield from self._walk(anchor.frame, range(anchor.frame + 1, stop))
                yield from self._walk(anchor.frame, range(anchor.frame - 1, first - 1, -1))

    @property
    def note(self) -> str | None:
        """Why the whole stretch is in doubt, if it is."""
        return self._doubt[1]

    @property
    def judge(self) -> Judge:
        """Once it has grown."""
        seeds = self._nearest_seeds(self._stretch.frames.start)
        return Judge(self._verifier, self._checkers.network, seeds, self._doubt[0])

    @property
    def unreadable(self) -> list[int]:
        """The frames that the clip did not give."""
        absent = self._stretch.absent
        return [n for n, finding in self.findings.items() if math.isnan(finding.sighting.time) and n not in absent]

    def results(self, frames: range) -> list[Result]:
        """What the findings so far say of consecutive frames."""
        if isinstance(self._method, PublishedMethod):
            return self._method.results(frames)
        findings = with_crossings_doubted([self.findings[frame] for frame in frames], self._verifier)
        choices = self._selector.select(findings, self._verifier)
        choices = [choice and replace(choice, confidence=min(choice.confidence, self._doubt[0])) for choice in choices]
        fixed = [frames.index(anchor.frame) for anchor in self._stretch.anchors if anchor.frame in frames]
        return results_of(self._target, self._verifier, findings, choices, fixed)

    def _trust(self, index: int, mask: Region | None, pose: Pose) -> None:
        """Take a mask as the person's word on what the object looks like."""
        if mask:
            frame, network = read_frame(self._clip, index), self._checkers.network
            self._seeds[index] = KeyFrame(self._target, frame, mask, network, (), self._neighbours(index))
            if self._target.can_see(pose):
                self._seeds[index].set_reference(pose)

    def _examine(self, anchor: Anchor) -> tuple[float, Region | None]:
        """How plausible a bare pose is, and what shows of it."""
        frame, colours = read_frame(self._clip, anchor.frame), [seed.colours for seed in self._seeds.values()]
        finding, evidence = examine_pose(self._target, frame, anchor.pose, colours)
        shown = evidence.visible_region or evidence.observation.crop.to_region(evidence.silhouette)
        return 1.0 if anchor.kind is SeedKind.CONFIRMED else plausibility(finding, self._verifier), shown

    def _mask_for(self, anchor: Anchor, belief: float, shown: Region | None) -> Region | None:
        """For a bare pose: the witness's mask, or what shows of the pose if that is plausible and the two disagree."""
        frame, asked = read_frame(self._clip, anchor.frame), self._seeds or self._checkers.folder
        seen = self._tracker(anchor.frame).find(frame, shown) if shown and asked else None
        if shown and not (seen and seen.overlap(shown) > 0.3) and (belief >= PLAUSIBLE or not self._seeds):
            # A witness that starts from a wrong pose would bear it out for ever.
            seen = shown
            if belief < PLAUSIBLE:
                self._doubt = belief, "The picture does not bear out the seed. Mark the object, or confirm the pose."
            self._trust(anchor.frame, seen, anchor.pose)
        elif not self._seeds:
            self._trust(anchor.frame, seen, anchor.pose)
        return seen

    def _is_mirrored(self, anchor: Anchor) -> bool:
        key = self._seeds.get(anchor.frame)
        return bool(key and anchor.kind is not SeedKind.CONFIRMED and fits_better_mirrored(key, anchor.pose))

    def _plant(self, anchor: Anchor, mask: Region | None) -> None:
        target, frame = self._target, read_frame(self._clip, anchor.frame)
        if isinstance(self._method, PublishedMethod):
            self._method.plant(frame, anchor.pose, mask or self._nearest_seeds(anchor.frame)[-1].mask)
            return
        if mask:
            seeds, network = list(self._seeds.values()), self._checkers.network
            key = self._seeds.get(frame.index) or KeyFrame(
                target, frame, mask, network, seeds, self._neighbours(frame.index)
            )
            rivals: Sequence[Pose] = ()
            if anchor.kind is not SeedKind.CONFIRMED:
                with suppress(RegistrationError):
                    rivals = register(key.target, frame, mask, self._stretch.z_range, anchor.pose).poses
            finding = examine_mask(key, anchor.pose, rivals, self._verifier)
        else:
            finding = examine_pose(target, frame, anchor.pose, [seed.colours for seed in self._seeds.values()])[0]
        self._method.plant(finding)

    def _walk(self, start: int, frames: range) -> Iterator[Step]:
        """Stored sightings are kept, but the witness goes over those of its last leg again, to regain its memory."""
        keys = [start, *(n for n in frames if n in self.findings and self.findings[n].sighting.is_key)]
        if not frames or frames[-1] in self.findings:
            return
        restart = (len(keys) - 1) // LEG * LEG
        start = keys[-1]
        with closing(ahead(self._sightings(keys[: restart + 1], frames), _SEGMENTS_AHEAD, "witness")) as segments:
            for segment in segments:
                if segment[-1].frame in self.findings:
                    continue
                unseen = {sighting.frame for sighting in segment}
                for index in self._method.extend(start, segment):
                    if index in unseen:
                        unseen.remove(index)
                        yield self._glimpse(index, frames.step)
                yield self._checkpoint(start := segment[-1].frame)
                release_freed_memory()

    def _sightings(self, keys: Sequence[int], frames: range) -> Generator[list[Sighting]]:
        """From the last of `keys`, of which the first is the anchor."""
        tracker, settings = self._tracker(keys[0]), self._target.settings
        seed = self._nearest_seeds(keys[0])[-1]
        last = next((self.findings[n].sighting for n in keys[::-1] if self.findings[n].sighting.packed_mask), None)
        seen = (read_frame(self._clip, last.frame), last.mask) if last and last.mask else (seed.frame, seed.mask)
        if len(keys) > 1 or seen[0].index != seed.frame.index:
            tracker.resume(*seen)
        witness = Witness(tracker, self._checkers.folder is not None, settings)
        with closing(read_ahead(self._clip, range(keys[-1] + frames.step, frames.stop, frames.step))) as pictures:
            yield from witness.segments(
                pictures, self._stretch.absent, read_frame(self._clip, keys[-1]), seen, frames.step
            )

    def _tracker(self, frame: int) -> MaskTracker:
        tracker = self._checkers.mask_tracker()
        for seed in self._nearest_seeds(frame):
            tracker.learn(seed.frame, seed.mask)
        return tracker

    def _nearest_seeds(self, frame: int) -> list[KeyFrame]:
        """The nearest last."""
        nearest = sorted(self._seeds, key=lambda n: (abs(n - frame), n))[:_REMEMBERED_SEEDS]
        return [self._seeds[n] for n in reversed(nearest)]

    def _glimpse(self, index: int, direction: int) -> Step:
        poses = [pose @ self._target.model.model_from_object for pose in self.findings[index].poses[:1]]
        return Step(index, self._frames.get(index, direction), [provisional(index, pose) for pose in poses])

    def _checkpoint(self, index: int) -> Step:
        changed = sorted(self._method.changed)
        self._method.changed.clear()
        if not changed:
            return Step(index, self._frames.get(index))
        first, last = changed[0], changed[-1]
        while first - 1 in self.findings and first > changed[0] - _CONTEXT:
            first -= 1
        while last + 1 in self.findings and last < changed[-1] + _CONTEXT:
            last += 1
        results = self.results(range(first, last + 1))
        # The frames at the ends of the context lack theirs, unless nothing lies beyond them.
        low = changed[0] - _CONTEXT // 2 if first - 1 in self.findings else first
        high = changed[-1] + _CONTEXT // 2 if last + 1 in self.findings else last
        results = [result for result in results if low <= result.frame <= high]
        return Step(index, self._frames.get(index), results, [self.findings[frame] for frame in changed])
