"""A folder of images, or one image, as a clip."""

from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import check_frame_count
from rgbtrack.inputs.folders import IMAGE_SUFFIXES, list_frames, of_kind, times_in_names
from rgbtrack.inputs.images import quarter_turns_of, read_deep, read_image
from rgbtrack.inputs.presentation import Presentation

DEFAULT_FPS = 30.0
_SAMPLED_FRAMES = 16


class ImageSequence:
    """At the rate `fps` if that is given, or else at the times in the images' names, or else at the default rate."""

    fault: str | None = None

    def __init__(self, path: Path, fps: float | None) -> None:
        if fps is not None and not 0 < fps < np.inf:
            raise InputError(f"The frame rate must be above zero, not {fps}.")
        self.path = path
        found = list_frames(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))}).")
        self.files = of_kind(found, "colour")
        check_frame_count(path, len(self.files))
        self.height, self.width = read_image(self.files[0]).shape[:2]
        turns = quarter_turns_of(self.files[0])
        self.presentation = Presentation((self.height, self.width) if turns % 2 else (self.width, self.height), turns)
        self.bits = 16 if read_deep(self.files[0]) is None else _bits_in_use(self.files)
        self._stems_differ = len({file.stem for file in self.files}) == len(self.files)
        named = None if fps else times_in_names(self.files)
        self.times: Floats = np.arange(len(self.files)) / (fps or DEFAULT_FPS) if named is None else named
        self.notes = (f"The times are taken from the images' names: {self.times[-1]:.4g} s.",) * (named is not None)
        if others := sorted(set(found) - set(self.files)):
            self.notes += (f"{len(others)} images that are no colour frames, such as {others[0].name}, are left out.",)

    def quickest(self, frames: range) -> int:
        """See `Clip`."""
        return frames.start

    def name(self, index: int) -> str:
        """The image's own name."""
        return self.files[index].stem if self._stems_differ else self.files[index].name

    def frames(self, start: int, stop: int) -> Generator[Frame]:
        """Frames `start` to `stop` − 1, leaving out any that cannot be decoded."""
        for index in range(start, stop):
            try:
                image = read_image(self.files[index], self.bits)
            except InputError:
                continue
            if image.shape[:2] != (self.height, self.width):
                raise InputError(
                    f"{self.files[index]} is {image.shape[1]}×{image.shape[0]}, "
                    f"but the first image is {self.width}×{self.height}."
                )
            yield Frame(index, float(self.times[index]), image)


def _bits_in_use(files: list[Path]) -> int:
    """Industrial cameras store 10, 12 or 14 bits in 16-bit files. A sample of the frames tells which."""
    brightest = 0
    for file in files[:: len(files) // _SAMPLED_FRAMES + 1]:
        with suppress(InputError):
            if (values := read_deep(file)) is not None:
                brightest = max(brightest, int(values.max()))
    return next((bits for bits in (8, 10, 12, 14) if brightest < 2**bits), 16)
