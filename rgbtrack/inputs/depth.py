"""Depth images: 16-bit PNG in millimetres, or float `.npy` in metres. 0 is no reading."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import Clip
from rgbtrack.inputs.images import files_per_frame, open_image

_FURTHEST = 100


def read_depth(path: Path, width: int, height: int) -> Floats:
    """Metres along z for each pixel of a `width` × `height` clip."""
    if path.suffix.lower() == ".npy":
        try:
            values = np.lib.format.open_memmap(path, mode="r").squeeze()
        except (OSError, ValueError, EOFError) as error:
            raise InputError(
                f"{path} cannot be read as an array: {getattr(error, 'strerror', None) or error}."
            ) from error
        if values.dtype.kind != "f":
            raise InputError(f"{path} holds {values.dtype} values; depth in a .npy file must be floats, in metres.")
        unit = 1.0
    else:
        image = open_image(path)
        if not image.mode.startswith("I"):
            raise InputError(f"{path} is not a 16-bit image; depth must be 16-bit millimetres, not a picture of it.")
        values, unit = np.asarray(image), 0.001
    if values.shape != (height, width):
        size = "×".join(map(str, values.shape[::-1]))
        raise InputError(
            f"{path} is {size}, but the clip is {width}×{height}. Depth must be aligned to the colour picture."
        )
    depth = np.nan_to_num(np.array(values, np.float32) * np.float32(unit), posinf=0, neginf=0).clip(0)
    if np.count_nonzero(depth > _FURTHEST) > 0.9 * np.count_nonzero(depth):
        raise InputError(f"{path} puts nearly everything beyond {_FURTHEST} m. Depth in a .npy file must be in metres.")
    return depth


class ClipWithDepth:
    """A clip whose frames carry the depth images of a folder, in natural order."""

    def __init__(self, clip: Clip, folder: Path) -> None:
        self._clip, self._files = clip, files_per_frame(folder, len(clip.times))
        self.path, self.width, self.height = clip.path, clip.width, clip.height
        self.times, self.quarter_turns = clip.times, clip.quarter_turns
        read_depth(self._files[0], clip.width, clip.height)

    def name(self, index: int) -> str:
        """See `Clip`."""
        return self._clip.name(index)

    def frames(self, start: int, stop: int) -> Generator[Frame]:
        """See `Clip`."""
        for frame in self._clip.frames(start, stop):
            yield replace(frame, depth=read_depth(self._files[frame.index], self.width, self.height))
