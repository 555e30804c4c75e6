"""Still images, and folders of them as clips."""

import re
from collections.abc import Generator
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps

from rgbtrack.arrays import Image
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import check_image_size

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")
"""Named, because Pillow hands some other formats to external programs."""


def open_image(path: Path) -> PIL.Image.Image:
    """An image in its own mode, turned upright by its orientation tag."""
    try:
        with PIL.Image.open(path, formats=_FORMATS) as image:
            check_image_size(path, *image.size)
            return PIL.ImageOps.exif_transpose(image)
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as an image: {getattr(error, 'strerror', None) or error}.") from error


def read_image(path: Path) -> Image:
    """An image as 8-bit RGB."""
    image = open_image(path)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey rather than scale it
        image = PIL.Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.array(image.convert("RGB"))


def list_images(folder: Path) -> list[Path]:
    """A folder's images in natural order, so that frame2 comes before frame10."""
    files = [path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."]
    return sorted(files, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(32), path.name.lower()), path.name))


class ImageSequence:
    """A folder of images, or one image, as a clip at a steady rate."""

    def __init__(self, path: Path, fps: float) -> None:
        if not 0 < fps < np.inf:
            raise InputError(f"The frame rate must be above zero, not {fps}.")
        self.path = path
        self.files = list_images(path) if path.is_dir() else [path]
        if not self.files:
            raise InputError(f"{path} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))}).")
        self.height, self.width = read_image(self.files[0]).shape[:2]
        self.times = np.arange(len(self.files)) / fps

    def frames(self, start: int, stop: int) -> Generator[Frame]:
        """Frames `start` to `stop` − 1, leaving out any that cannot be decoded."""
        for index in range(start, stop):
            try:
                image = read_image(self.files[index])
            except InputError:
                continue
            if image.shape[:2] != (self.height, self.width):
                raise InputError(
                    f"{self.files[index]} is {image.shape[1]}×{image.shape[0]}, "
                    f"but the first image is {self.width}×{self.height}."
                )
            yield Frame(index, float(self.times[index]), image)
