"""Masks from image files."""

from pathlib import Path

import numpy as np

from rgbtrack.errors import InputError
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.images import open_image

_LABEL_SHARE = 0.1
"""Of the marked pixels. A value that fills this much in solid patches is a label, not a soft edge or JPEG noise."""


def read_mask(path: Path, width: int, height: int) -> Region:
    """The one object marked in a mask of a `width` × `height` clip."""
    image = open_image(path)
    if image.size != (width, height):
        raise InputError(f"{path} is {image.width}×{image.height}, but the clip is {width}×{height}.")
    if image.mode in ("P", "1", "L") or image.mode.startswith(("I", "F")):
        values = labels = np.asarray(image).astype(float)
        if image.mode == "P":  # index 0 is the background, unless the palette makes another index black
            black = np.asarray(image.convert("RGB")).max(axis=2) == 0
            values = labels = np.where(black, 0, values + 1) if black.any() and not black.all() else values
            values = (labels > 0).astype(float)
    else:
        channels = np.asarray(image.convert("RGBA")).astype(int)
        if channels[..., 3].min() == 0 < channels[..., 3].max():  # a cut-out, or paint on a clear layer
            values = labels = channels[..., 3]
        else:
            values, labels = channels[..., :3].max(axis=2), channels[..., :3] @ (65536, 256, 1)

    solid = np.ones((height - 2, width - 2), bool)
    for dy, dx in np.ndindex(3, 3):
        solid &= labels[dy : height - 2 + dy, dx : width - 2 + dx] == labels[1:-1, 1:-1]
    counts = np.unique(labels[1:-1, 1:-1][solid & (labels[1:-1, 1:-1] > 0)], return_counts=True)[1]
    if (kinds := np.count_nonzero(counts > _LABEL_SHARE * counts.sum())) > 1 and counts.sum() > 64:
        raise InputError(f"{path} marks {kinds} different objects; give a mask of one.")
    mask = values > values.max() / 2
    region = Region.from_mask(mask)
    if region is None:
        raise InputError(f"{path} is empty: no pixel is marked.")
    if mask[:: height - 1, :: width - 1].all():
        raise InputError(f"{path} marks every corner of the picture. The object must be light and the rest black.")
    return region
