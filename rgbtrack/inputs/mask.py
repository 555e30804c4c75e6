"""Masks from image files."""

from pathlib import Path

import cv2
import numpy as np

from rgbtrack.arrays import Integers, Mask
from rgbtrack.errors import InputError
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.clip import Clip
from rgbtrack.inputs.folders import files_per_frame
from rgbtrack.inputs.images import aligned, open_image, read_deep
from rgbtrack.inputs.presentation import Size

_LEAST_LABEL = 16
"""Pixels in solid patches that make a value an id, and not a soft edge."""
_SHADE = 16
"""Grey levels within which the plateaus of a soft mask count as its black or its white."""
_WHITE = 2
"""The same for pieces that lie apart."""
_MOST_STRAYS = 8
"""Values that form no patch. A mask with more has soft edges or noise, and its shades are no ids."""
_VOID, _VOID_COLOUR = 255, [224, 224, 192]
"""PASCAL VOC and DAVIS draw a band of this around their objects."""
_PACKED = (65536, 256, 1)
_MOST_PAINTS = 32
"""Colours. A cut-out with more is a photograph of one object."""


class SeveralIdsError(InputError):
    """A mask marks several objects, and none was chosen."""

    def __init__(self, path: Path, ids: list[int]) -> None:
        super().__init__(
            f"{path} marks {len(ids)} objects, with the ids {', '.join(map(str, ids[:20]))}. Say which is meant."
        )
        self.ids = ids


def read_mask(path: Path, width: int, height: int, id: int | None = None, stored: Size | None = None) -> Region:
    """The object marked in a mask of a `width` × `height` clip. `id` chooses among several.

    A mask of the size `stored`, which is the clip's `presentation.unstretched`, is stretched as the clip is.
    """
    if (region := _read_region(path, (width, height), stored, id)) is None:
        raise InputError(
            f"{path} is empty: no pixel is marked." if id is None else f"{path} has no pixel with the id {id}."
        )
    return region


class MaskFolder:
    """Another tool's mask for every frame. An empty one says that the object is not there."""

    def __init__(self, folder: Path, clip: Clip, id: int | None) -> None:
        self.files = files_per_frame(folder, len(clip.times), "mask")
        self._size, self._id = (clip.presentation.shown, clip.presentation.unstretched), id

    def on(self, frame: int) -> Region | None:
        """The object on a frame."""
        return _read_region(self.files[frame], *self._size, self._id)


def _read_region(path: Path, shown: Size, stored: Size | None, id: int | None) -> Region | None:
    labels, values = (aligned(layer, path, shown, stored) for layer in _labels(path, id == _VOID))
    if id is not None:
        return Region.from_mask(labels == id)
    if _is_border(labels == _VOID, (labels > 0) & (labels != _VOID)):
        labels, values = (np.where(labels == _VOID, 0, layer) for layer in (labels, values))
    flat = labels.astype(np.float32)
    solid = (cv2.erode(flat, None) == cv2.dilate(flat, None)) & (labels > 0)
    ids, first, counts = np.unique(labels[solid], return_index=True, return_counts=True)
    shades, kept = values[solid][first], counts >= _LEAST_LABEL
    strays = (labels > 0) & ~np.isin(labels, ids[kept])
    if len(np.unique(labels[strays])) <= _MOST_STRAYS:  # a thin object is one that is no other's edge
        apart = strays & (cv2.dilate(np.isin(labels, ids[kept]).view(np.uint8), None, iterations=3) == 0)
        thin, sizes = np.unique(labels[apart], return_counts=True)
        found = sorted([*ids[kept].tolist(), *thin[sizes >= _LEAST_LABEL].tolist()])
    else:
        if values.max() > 127 and len(set((ids / shades.clip(1)).round(3))) == 1:  # shades of one colour
            pieces = cv2.connectedComponents((values > values.max() / 2).view(np.uint8))[1][solid]
            main = counts == counts.max(initial=0)
            alone = ~np.isin(pieces[first], pieces[np.isin(labels[solid], ids[main])])
            differs = abs(shades - shades[main].max(initial=0)) > np.where(alone, _WHITE, _SHADE)
            kept &= (shades > _SHADE) & (main | differs)
        found = ids[kept].tolist()
    if (
        found
        and 255 - _WHITE <= found[0] <= found[-1] <= 255
        and _encloses(labels == found[0], np.isin(labels, found[1:]))
    ):
        found = found[:1]  # a network's mask, which is not quite sure of its rim
    corners = np.ix_((0, -1), (0, -1))
    found = [other for other in found if (labels[corners] != other).any()]  # a background may not be quite black
    if len(found) > 1 and path.suffix.lower() not in (".jpg", ".jpeg"):
        raise SeveralIdsError(path, found)
    mask = values > values.max() / 2
    if len(ids) and not mask[solid].any():  # the one solid id is darker than a speck or a thin line
        mask = labels == ids[np.argmax(counts)]
    if mask[corners].all():
        raise InputError(f"{path} marks every corner of the picture. The object must be light and the rest black.")
    return Region.from_mask(mask)


def _is_border(band: Mask, rest: Mask) -> bool:
    """Whether pixels are a narrow band that runs all around the rest."""
    if not _encloses(band, rest):
        return False
    wide = cv2.morphologyEx(band.view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    return bool(np.count_nonzero(wide) < np.count_nonzero(band) / 2)


def _encloses(outer: Mask, inner: Mask) -> bool:
    rim = (cv2.dilate(inner.view(np.uint8), None) > 0) & ~inner
    return bool(rim.any() and outer[rim].mean() > 0.8)


def _labels(path: Path, keep_void: bool) -> tuple[Integers, Integers]:
    """Each pixel's id (its palette index, grey level or 0xRRGGBB), and how strongly it is marked."""
    image = open_image(path)
    if image.mode == "P":  # index 0 is the background, unless the palette makes another index black
        indices, black = np.asarray(image).astype(int), np.asarray(image.convert("RGB")).max(axis=2) == 0
        marked = ~black if black.any() and not black.all() else indices > 0
        if (image.getpalette() or [])[3 * _VOID :] == _VOID_COLOUR and not keep_void:
            marked &= indices != _VOID
        return np.where(marked, np.where(indices > 0, indices, 256), 0), marked.astype(int)
    if image.mode == "RGB" and (deep := read_deep(path)) is not None and (deep == deep[..., :1]).all():
        return deep[..., 0].astype(int), deep[..., 0].astype(int)
    if image.mode in ("1", "L") or image.mode.startswith(("I", "F")):
        grey = np.rint(np.nan_to_num(np.asarray(image).astype(float))).astype(int)
        return grey, grey
    channels = np.asarray(image.convert("RGBA")).astype(int)
    colours, opaque = channels[..., :3], channels[..., 3] > 127
    on_black = colours.any() and np.mean(colours[opaque].any(axis=1)) < 0.5 if opaque.any() else False
    if not opaque.all() and not on_black:  # a cut-out, or paint on a clear layer
        painted = len(np.unique(colours[opaque] @ _PACKED)) <= _MOST_PAINTS
        return np.where(opaque, np.maximum(colours @ _PACKED, 1) if painted else 1, 0), channels[..., 3]
    colours = colours * opaque[..., None]
    values = colours.max(axis=2)
    return values if (colours.min(axis=2) == values).all() else colours @ _PACKED, values
