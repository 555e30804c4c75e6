"""Pictures of an object: cut from frames on which it was held, or drawn from its mesh."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.appearance.colours import ColourSample, colour_bins
from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.geometry.crop import square_pinhole
from rgbtrack.geometry.region import Region, Window
from rgbtrack.geometry.transforms import make_pose, rotation_facing, sphere_directions, view_direction
from rgbtrack.render.model import Model

SIDE, SCENE = 168, 448
"""Pixels: of a square picture of the object, which is twelve of DINOv2's patches, and along a whole frame."""
_CLOSE, _WIDE = 1.1, 3.0
"""A square's side, in sizes of the object."""
_DRAWN_SIDES, _GREY = 12, 110
_ANOTHER_SIDE = 0.6
"""Radians."""


@dataclass(frozen=True, eq=False)
class Cutting:
    """A small picture, and the object's pixels in it."""

    image: Image
    mask: Mask

    @staticmethod
    def around(image: Image, region: Region, room: float = _CLOSE) -> "Cutting":
        """A square whose side is `room` times the region's size."""
        side = max(round(room * np.ptp(region.corners, axis=0).max()), 8)
        left, top = np.rint(region.corners.mean(axis=0) - side / 2).astype(int).tolist()
        rows = np.clip(np.arange(side) + top, 0, len(image) - 1)
        columns = np.clip(np.arange(side) + left, 0, image.shape[1] - 1)
        return _resized(image[rows].take(columns, axis=1), region.on(Window(left, top, side, side)), SIDE)

    @staticmethod
    def whole(image: Image, region: Region) -> "Cutting":
        """All of a frame."""
        return _resized(image, region.to_mask(image.shape[1], image.shape[0]), SCENE)

    @property
    def alone(self) -> Image:
        """The object on plain grey."""
        return np.where(self.mask[..., None], self.image, np.uint8(_GREY))

    @property
    def colours(self) -> ColourSample:
        """The object's."""
        return ColourSample.of(colour_bins(self.image), self.mask, np.ones_like(self.mask))


@dataclass(frozen=True, eq=False)
class Example:
    """One view of an object, at two scales."""

    close: Cutting
    wide: Cutting

    @staticmethod
    def of(image: Image, mask: Region) -> "Example":
        """From a frame, and the object's visible pixels on it."""
        return Example(Cutting.around(image, mask), Cutting.around(image, mask, _WIDE))


@dataclass(frozen=True, eq=False)
class Examples:
    """What one clip shows of an object. It is small, so that it can be sent to another process."""

    seen: tuple[Example, ...]
    scenes: tuple[Cutting, ...]
    """Whole frames, which show what is not the object."""
    size: float
    """Its usual one, as a share of the picture's longer side."""


def drawn_examples(model: Model) -> list[Example]:
    """For the sides that a clip has not shown. A mesh without a pattern says too little of how it looks."""
    poses = [make_pose(rotation_facing(side), (0, 0, 3 * model.diameter)) for side in sphere_directions(_DRAWN_SIDES)]
    examples = []
    for drawn in model.renderer.render(square_pinhole(2.4 * SIDE, SIDE), poses) if model.is_patterned else ():
        lit = (drawn.colour * (0.5 + 0.5 * abs(drawn.normals[..., 2:]))).astype(np.uint8)
        if region := Region.from_mask(drawn.silhouette):
            examples.append(Example.of(np.where(drawn.silhouette[..., None], lit, np.uint8(_GREY)), region))
    return examples


def most_varied(poses: Sequence[Pose], merits: Floats, count: int) -> list[int]:
    """The places of poses that show an object well, from as many sides as may be. The best comes first."""
    sides, chosen = np.array([view_direction(pose) for pose in poses]), [int(np.argmax(merits))]
    while len(chosen) < min(count, len(poses)):
        turns = np.arccos((sides @ sides[chosen].T).max(axis=1).clip(-1, 1)).clip(max=_ANOTHER_SIDE)
        # A still object has one side only, but its light may change with time.
        times = abs(np.arange(len(poses))[:, None] - chosen).min(axis=1) / len(poses)
        chosen.append(int(np.argmax(np.where(times > 0, merits * (turns + times / 5), -1))))
    return chosen


def _resized(image: Image, mask: Mask, longer_side: int) -> Cutting:
    scale = longer_side / max(mask.shape)
    size = [max(round(side * scale), 1) for side in mask.shape[::-1]]
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    return Cutting(image, cv2.resize(mask * np.uint8(255), size) > 127)
