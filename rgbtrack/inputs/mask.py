"""Masks from image files."""

from pathlib import Path

import cv2
import numpy as np

from rgbtrack.arrays import Integers
from rgbtrack.errors import InputError
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.clip import Clip
from rgbtrack.inputs.images import files_per_frame, open_image

_LEAST_LABEL = 16
"""Pixels in solid patches that make a value an id, and not a soft edge."""
_SHADE = 16
"""Grey levels within which the plateaus of a soft mask count as its black or its white."""


class SeveralIdsError(InputError):
    """A mask marks several objects, and none was chosen."""

    def __init__(self, path: Path, ids: list[int]) -> None:
        super().__init__(
            f"{path} marks {len(ids)} objects, with the ids {', '.join(map(str, ids[:20]))}. Say which is meant."
        )
        self.ids = ids


def read_mask(path: Path, width: int, height: int, id: int | None = None) -> Region:
    """The object marked in a mask of a `width` × `height` clip. `id` chooses among several."""
    if (region := _read_region(path, width, height, id)) is None:
        raise InputError(
            f"{path} is empty: no pixel is marked." if id is None else f"{path} has no pixel with the id {id}."
        )
    return region


class MaskFolder:
    """Another tool's mask for every frame. An empty one says that the object is not there."""

    def __init__(self, folder: Path, clip: Clip, id: int | None) -> None:
        self.files = files_per_frame(folder, len(clip.times))
        self._size, self._id = (clip.width, clip.height), id

    def on(self, frame: int) -> Region | None:
        """The object on a frame."""
        return _read_region(self.files[frame], *self._size, self._id)


def _read_region(path: Path, width: int, height: int, id: int | None) -> Region | None:
    labels, values = _labels(path, width, height)
    if id is not None:
        return Region.from_mask(labels == id)
    flat = labels.astype(np.float32)
    solid = (cv2.erode(flat, None) == cv2.dilate(flat, None)) & (labels > 0)
    ids, first, counts = np.unique(labels[solid], return_index=True, return_counts=True)
    shades = values[solid][first]
    kept = counts >= _LEAST_LABEL
    if values.max() > 127 and np.array_equal(ids, shades):
        kept &= (shades > _SHADE) & ((shades < values.max() - _SHADE) | (counts == counts.max(initial=0)))
    if np.count_nonzero(kept) > 1 and path.suffix.lower() not in (".jpg", ".jpeg"):
        raise SeveralIdsError(path, ids[kept].tolist())
    mask = values > values.max() / 2
    if mask[:: height - 1 or 1, :: width - 1 or 1].all():
        raise InputError(f"{path} marks every corner of the picture. The object must be light and the rest black.")
    return Region.from_mask(mask)


def _labels(path: Path, width: int, height: int) -> tuple[Integers, Integers]:
    """Each pixel's id (its palette index, grey level or 0xRRGGBB), and how strongly it is marked."""
    image = open_image(path)
    if image.size != (width, height):
        raise InputError(f"{path} is {image.width}×{image.height}, but the clip is {width}×{height}.")
    if image.mode == "P":  # index 0 is the background, unless the palette makes another index black
        indices, black = np.asarray(image).astype(int), np.asarray(image.convert("RGB")).max(axis=2) == 0
        marked = ~black if black.any() and not black.all() else indices > 0
        return np.where(marked, np.where(indices > 0, indices, 256), 0), marked.astype(int)
    if image.mode in ("1", "L") or image.mode.startswith(("I", "F")):
        grey = np.rint(np.nan_to_num(np.asarray(image).astype(float))).astype(int)
        return grey, grey
    channels = np.asarray(image.convert("RGBA")).astype(int)
    if channels[..., 3].min() == 0 < channels[..., 3].max():  # a cut-out, or paint on a clear layer
        return channels[..., 3], channels[..., 3]
    values = channels[..., :3].max(axis=2)
    one_hue = (channels[..., :3].min(axis=2) == values).all() or np.count_nonzero(
        channels[..., :3].any(axis=(0, 1))
    ) == 1
    return values if one_hue else channels[..., :3] @ (65536, 256, 1), values
