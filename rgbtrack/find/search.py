"""Searches a clip for objects: a glance at frames from all over it, then a close look at the most promising."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from rgbtrack.engine.target import Target
from rgbtrack.errors import RegistrationError
from rgbtrack.find.examples import Examples, drawn_examples
from rgbtrack.find.gallery import Gallery, patches_of, whole_dinov2
from rgbtrack.find.judging import Find, judge
from rgbtrack.find.leads import Lead, leads_in, masks_at
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import Clip, read_frame, sample, spread
from rgbtrack.propose.registration import MissedIntervalError
from rgbtrack.segment.sam2 import Segmenter
from rgbtrack.verify.features import PATCH

_FRAMES, _SECONDS = (8, 40), 1.5
"""The fewest and the most frames that are glanced at, and the time between them otherwise."""
_CLOSE_LOOKS, _ENOUGH = 6, 3
"""Frames for each object: the most that are looked at closely, and those with a find after which no more are."""
_SIDES, _PATCHES = (644, 1120), 3.0
"""The least and the most pixels along a frame that DINOv2 sees, and the patches that an object should span."""
_SAME_THING = 0.3


@dataclass(eq=False)
class Sought:
    """An object with its copies, and what the search has found of them."""

    target: Target
    examples: Examples
    z_range: tuple[float, float]
    count: int = 1
    finds: dict[int, list[Find]] = field(default_factory=dict)
    """By frame, the surest first. Each is of another thing."""
    missed: MissedIntervalError | None = None
    """If something like it lies outside the distance interval."""


def search(clip: Clip, objects: Sequence[Sought], report: Callable[[int, int], None]) -> int:
    """Fill in what is found, and return how many frames were searched."""
    settings = objects[0].target.settings
    network = whole_dinov2(settings.dinov2_model, settings.device)
    galleries = {own: Gallery(network, own.examples, drawn_examples(own.target.model)) for own in objects}
    side = float(np.clip(_PATCHES * PATCH / min(own.examples.size for own in objects), *_SIDES))
    frames = spread(range(len(clip.times)), int(np.clip(clip.times[-1] / _SECONDS, *_FRAMES)))
    leads: dict[int, dict[Sought, list[Lead]]] = {}
    steps = len(frames) + _CLOSE_LOOKS * len(objects)
    for frame in sample(clip, frames):
        report(len(leads), steps)
        patches, size = patches_of(network, frame.image, side), (clip.width, clip.height)
        leads[frame.index] = {own: leads_in(galleries[own].heat(patches), size, own.count + 1) for own in objects}
    unseen = set(leads)
    for own in objects:
        promising = sorted((index for index in leads if leads[index][own]), key=lambda n: -leads[n][own][0].heat)
        for index in promising[:_CLOSE_LOOKS]:
            if index in unseen and sum(len(finds) >= own.count for finds in own.finds.values()) < _ENOUGH:
                report(min(2 * len(leads) - len(unseen), steps), steps)
                unseen.remove(index)
                _look_closely(read_frame(clip, index), leads[index], galleries)
    return len(leads)


def _look_closely(frame: Frame, leads: dict[Sought, list[Lead]], galleries: dict[Sought, Gallery]) -> None:
    """For all objects at once, so that a thing which is like two of them goes to the one that it is more like."""
    segmenter, found = Segmenter(frame, next(iter(leads)).target.settings), []
    for own, lead in [(sought, lead) for sought in leads for lead in leads[sought]]:
        masks = masks_at(segmenter, lead)
        for outcome in judge(own.target, galleries[own], frame, masks, own.z_range) if masks else ():
            if isinstance(outcome, MissedIntervalError):
                own.missed = outcome
            elif not isinstance(outcome, RegistrationError):
                found.append((own, outcome))
    kept: list[Find] = []
    for own, find in sorted(found, key=lambda entry: -entry[1].odds):
        if not any(_are_of_one_thing(find, other) for other in kept):
            kept.append(find)
            own.finds.setdefault(frame.index, []).append(find)


def _are_of_one_thing(a: Find, b: Find) -> bool:
    small, large = sorted((a.mask, b.mask), key=lambda mask: mask.area)
    return bool(large.on(small.window)[small.blocks].mean() > _SAME_THING)
