"""Searches a clip for objects: a glance at frames from all over it, then a close look at the most promising."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from rgbtrack.engine.target import Target
from rgbtrack.find.gallery import Gallery, patches_of
from rgbtrack.find.judging import Find, judge
from rgbtrack.find.leads import Lead, leads_in
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import Clip, read_frame, sample, spread
from rgbtrack.propose.registration import MissedIntervalError
from rgbtrack.segment.sam2 import Segmenter

_MOST_GLANCES, _SECONDS = 60, 1.0
"""The most frames that are glanced at, and the time between them otherwise."""
_SURE = 1.2
"""The merit of a find after which no more frames are looked at."""


@dataclass(eq=False)
class Sought:
    """An object with its copies, and what a search has found of them."""

    target: Target
    gallery: Gallery
    z_range: tuple[float, float]
    count: int = 1
    finds: dict[int, list[Find]] = field(default_factory=dict)
    """By frame, the surest first. Each is of another thing."""
    missed: MissedIntervalError | None = None
    """If something like it lies outside the distance interval."""

    @property
    def best(self) -> list[Find]:
        """Copies can be told apart only within one frame, so these are of the frame that shows most of them."""
        options = (finds[: self.count] for finds in self.finds.values())
        return max(options, key=lambda finds: (len(finds), finds[-1].merit), default=[])

    @property
    def is_found(self) -> bool:
        """Whether a further search would gain little."""
        return len(self.best) == self.count and self.best[-1].merit > _SURE

    @property
    def crowded(self) -> int | None:
        """A frame that shows more of them than there should be."""
        return next((frame for frame, finds in self.finds.items() if len(finds) > self.count), None)


def frames_to_search(clip: Clip, frames: Sequence[int], fewest: int) -> list[int]:
    """Evenly spread over some rising frames."""
    seconds = clip.times[frames[-1]] - clip.times[frames[0]]
    return spread(frames, int(np.clip(seconds / _SECONDS, fewest, _MOST_GLANCES)))


def search(
    clip: Clip,
    frames: Sequence[int],
    looks: int,
    wanted: Sequence[Sought],
    others: Sequence[Sought],
    report: Callable[[int, int], None],
) -> None:
    """Fill in what is found, with up to `looks` close ones for each object that is wanted.

    The `others` are not looked for, but get any thing that is more like one of them.
    """
    objects, leads = [*wanted, *others], dict[int, dict[Sought, list[Lead]]]()
    side, steps = max(own.gallery.side for own in objects), len(frames) + looks * len(wanted)
    for frame in sample(clip, frames):
        report(len(leads), steps)
        patches, size = patches_of(wanted[0].gallery.network, frame.image, side), (clip.width, clip.height)
        leads[frame.index] = {own: leads_in(own.gallery.heat(patches), size, own.count + 1) for own in objects}
    seen: set[int] = set()
    for own in wanted:
        heats = {index: found[own][0].heat for index, found in leads.items() if found[own]}
        for index in sorted(heats, key=heats.__getitem__, reverse=True)[:looks]:
            if index not in seen and not own.is_found:
                report(len(frames) + len(seen), steps)
                seen.add(index)
                _look_closely(read_frame(clip, index), leads[index])


def _look_closely(frame: Frame, leads: dict[Sought, list[Lead]]) -> None:
    segmenter, found = Segmenter(frame, next(iter(leads)).target.settings, quick=True), []
    for own, lead in [(sought, lead) for sought in leads for lead in leads[sought]]:
        try:
            if find := judge(own.target, own.gallery, segmenter, lead, own.z_range):
                found.append((own, find))
        except MissedIntervalError as error:
            own.missed = error
    kept: list[Find] = []
    for own, find in sorted(found, key=lambda entry: -entry[1].merit):
        if not any(find.is_on(other.mask) for other in kept):
            kept.append(find)
            own.finds.setdefault(frame.index, []).append(find)
