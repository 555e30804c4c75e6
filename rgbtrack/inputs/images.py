"""Still images."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL.ExifTags
import PIL.Image
import PIL.ImageFile
import PIL.ImageOps

from rgbtrack.arrays import Image, Integers
from rgbtrack.errors import InputError
from rgbtrack.inputs.clip import check_image_size
from rgbtrack.inputs.presentation import Size

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")
"""Named, because Pillow hands some other formats to external programs."""
_TURNS_OF_ORIENTATION = {3: 2, 6: 3, 8: 1}


def open_image(path: Path) -> PIL.Image.Image:
    """An image in its own mode, turned upright by its orientation tag."""
    with _opened(path) as image:
        return PIL.ImageOps.exif_transpose(image)


def quarter_turns_of(path: Path) -> int:
    """Anticlockwise, by which the orientation tag turns an image."""
    with _opened(path) as image:
        return _TURNS_OF_ORIENTATION.get(image.getexif().get(PIL.ExifTags.Base.Orientation, 1), 0)


def read_deep(path: Path) -> Integers | None:
    """The grey or RGB values of an image that has more than 8 bits, or else None."""
    with _opened(path) as image:
        if image.mode.startswith("I"):
            return np.asarray(PIL.ImageOps.exif_transpose(image))
        if not any(word in str(tile.args) for tile in image.tile[:1] for word in ("RGB;16", "RGBA;16", "65535")):
            return None
        # Pillow keeps only the upper 8 bits of colour.
        values = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
        if values is None:
            raise ValueError("it is damaged")
        return values if values.dtype == np.uint16 else None


def read_image(path: Path, bits: int = 16) -> Image:
    """An image as 8-bit RGB. `bits` says how many of a 16-bit file's are in use."""
    if (deep := read_deep(path)) is not None:
        image = PIL.Image.fromarray((deep >> (bits - 8)).clip(0, 255).astype(np.uint8))
    elif (image := open_image(path)).mode == "F":
        raise InputError(f"{path} holds floating-point values; a frame must have 8 or 16 bits.")
    return np.array(image.convert("RGB"))


def aligned(values: Integers, path: Path, shown: Size, unstretched: Size | None) -> Integers:
    """A mask or depth image on the clip's pixels. It may have the size of the clip before those were made square."""
    size = values.shape[::-1]
    if size == shown:
        return values
    if size != unstretched:
        raise InputError(f"{path} is {'×'.join(map(str, size))}, but the clip is {shown[0]}×{shown[1]}.")
    columns, rows = (((np.arange(new) + 0.5) * old / new).astype(int) for old, new in zip(size, shown, strict=True))
    return values[rows[:, None], columns]


@contextmanager
def _opened(path: Path) -> Iterator[PIL.ImageFile.ImageFile]:
    try:
        with PIL.Image.open(path, formats=_FORMATS) as image:
            check_image_size(path, *image.size)
            yield image
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as an image: {getattr(error, 'strerror', None) or error}.") from error
