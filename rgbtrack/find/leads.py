"""The places in a frame that are worth a closer look, and SAM2's masks of what lies there."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rgbtrack.appearance.morphology import grow
from rgbtrack.arrays import Floats
from rgbtrack.geometry.region import Region
from rgbtrack.propose.registration import MIN_MASK_PIXELS
from rgbtrack.segment.sam2 import Prompt, Segmenter

_COLD, _COOLER = 0.18, 0.12
"""The heat under which there is no lead, and by which one may trail the best of its frame."""
_BORDER = 0.55
"""Where a lead ends, from the frame's median heat to its own peak's."""
_SAME_MASK = 0.97


class Lead(NamedTuple):
    """A peak of `Gallery.heat`, with a click on it and a box around it."""

    heat: float
    prompt: Prompt


def leads_in(heat: Floats, size: tuple[int, int], count: int) -> list[Lead]:
    """The hottest first, in a picture of that width and height."""
    heat, usual, scale = heat.copy(), float(np.median(heat)), np.divide(size, heat.shape[::-1])
    leads, least = list[Lead](), max(_COLD, heat.max() - _COOLER, usual)
    while len(leads) < count and (peak := float(heat.max())) > least:
        row, column = np.unravel_index(heat.argmax(), heat.shape)
        hot = heat > usual + _BORDER * (peak - usual)
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(hot.view(np.uint8), connectivity=4)
        left, top, width, height = boxes[labels[row, column], :4]
        x, y, *box = (np.array([(column + 0.5, row + 0.5), (left, top), (left + width, top + height)]) * scale).ravel()
        leads.append(Lead(peak, Prompt(((x, y),), box=tuple(box))))
        heat[grow(labels == labels[row, column], 1)] = -1
    return leads


def masks_at(segmenter: Segmenter, lead: Lead) -> list[Region]:
    """The box may take in a neighbour, and the click may give a part, so both are asked."""
    return _new([*segmenter.candidates(lead.prompt), *segmenter.candidates(Prompt(lead.prompt.include))], [])


def masks_around(segmenter: Segmenter, known: Sequence[Region]) -> list[Region]:
    """Others from the first one's own box. A lead's is only as fine as DINOv2's patches, and lets in a shadow."""
    (left, top), _, (right, bottom), _ = known[0].corners.tolist()
    return _new(segmenter.candidates(Prompt(box=(left, top, right, bottom))), known)


def _new(masks: Sequence[Region], known: Sequence[Region]) -> list[Region]:
    new: list[Region] = []
    for mask in masks:
        if mask.area >= MIN_MASK_PIXELS and all(mask.overlap(other) < _SAME_MASK for other in (*known, *new)):
            new.append(mask)
    return new
