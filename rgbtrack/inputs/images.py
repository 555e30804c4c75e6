"""Still images, and folders of them as clips."""

import re
from collections.abc import Collection, Generator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import numpy as np
import PIL.ExifTags
import PIL.Image
import PIL.ImageOps

from rgbtrack.arrays import Floats, Image
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import check_frame_count, check_image_size

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
FRAME_SUFFIXES = {*IMAGE_SUFFIXES, ".npy"}
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")
"""Named, because Pillow hands some other formats to external programs."""
_TURNS_OF_ORIENTATION = {3: 2, 6: 3, 8: 1}
_SAMPLED_FRAMES = 16


def open_image(path: Path) -> PIL.Image.Image:
    """An image in its own mode, turned upright by its orientation tag."""
    try:
        with PIL.Image.open(path, formats=_FORMATS) as image:
            check_image_size(path, *image.size)
            return PIL.ImageOps.exif_transpose(image)
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as an image: {getattr(error, 'strerror', None) or error}.") from error


def read_image(path: Path, grey_bits: int = 16) -> Image:
    """An image as 8-bit RGB. `grey_bits` says how many bits of 16-bit grey are in use."""
    image = open_image(path)
    if image.mode == "F":
        raise InputError(f"{path} holds floating-point values; a frame must have 8 or 16 bits.")
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey rather than scale it
        image = PIL.Image.fromarray((np.asarray(image) >> (grey_bits - 8)).clip(0, 255).astype(np.uint8))
    return np.array(image.convert("RGB"))


def list_files(folder: Path, suffixes: Collection[str] = FRAME_SUFFIXES) -> list[Path]:
    """A folder's per-frame files in natural order, so that frame2 comes before frame10."""
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() in suffixes and path.name[0] != "."]
    except OSError as error:
        raise InputError(f"{folder} cannot be read as a folder: {error.strerror}.") from error
    if all(re.fullmatch(r"\d+(\.\d+)?", file.stem) for file in files):  # times, where 1.25 comes before 1.5
        return sorted(files, key=lambda path: (Decimal(path.stem), path.name))
    return sorted(files, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(32), path.name.lower()), path.name))


def files_per_frame(folder: Path, frame_count: int) -> list[Path]:
    """The masks or depth images of a folder that has one for each frame."""
    files = list_files(folder)
    if len(files) != frame_count:
        raise InputError(f"{folder} holds {len(files)} images, but the clip has {frame_count} frames; each needs one.")
    return files


def _bits_in_use(files: list[Path]) -> int:
    """Industrial cameras store 10, 12 or 14 bits in 16-bit files. A sample of the frames tells which."""
    brightest = 0
    for file in files[:: len(files) // _SAMPLED_FRAMES + 1]:
        with suppress(InputError):
            brightest = max(brightest, int(np.asarray(open_image(file)).max()))
    return next((bits for bits in (8, 10, 12, 14) if brightest < 2**bits), 16)


class ImageSequence:
    """A folder of images, or one image, as a clip at a steady rate."""

    def __init__(self, path: Path, fps: float) -> None:
        if not 0 < fps < np.inf:
            raise InputError(f"The frame rate must be above zero, not {fps}.")
        self.path = path
        self.files = list_files(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
        if not self.files:
            raise InputError(f"{path} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))}).")
        check_frame_count(path, len(self.files))
        self.height, self.width = read_image(self.files[0]).shape[:2]
        with PIL.Image.open(self.files[0], formats=_FORMATS) as first:
            self.quarter_turns = _TURNS_OF_ORIENTATION.get(first.getexif().get(PIL.ExifTags.Base.Orientation, 1), 0)
            self._grey_bits = _bits_in_use(self.files) if first.mode.startswith("I") else 16
        self._stems_differ = len({file.stem for file in self.files}) == len(self.files)
        self.times: Floats = np.arange(len(self.files)) / fps

    def name(self, index: int) -> str:
        """The image's own name."""
        return self.files[index].stem if self._stems_differ else self.files[index].name

    def frames(self, start: int, stop: int) -> Generator[Frame]:
        """Frames `start` to `stop` − 1, leaving out any that cannot be decoded."""
        for index in range(start, stop):
            try:
                image = read_image(self.files[index], self._grey_bits)
            except InputError:
                continue
            if image.shape[:2] != (self.height, self.width):
                raise InputError(
                    f"{self.files[index]} is {image.shape[1]}×{image.shape[0]}, "
                    f"but the first image is {self.width}×{self.height}."
                )
            yield Frame(index, float(self.times[index]), image)
