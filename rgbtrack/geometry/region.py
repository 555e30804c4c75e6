"""Masks that store only the part of the picture which they cover."""

import math
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Mask

_HEADER = struct.Struct("<5i")


@dataclass(frozen=True)
class Window:
    """A grid of `width` × `height` square blocks of `step` pixels, starting at pixel (left, top)."""

    left: int
    top: int
    width: int
    height: int
    step: int = 1

    @staticmethod
    def around(pixels: Floats, picture_size: tuple[int, int], most_blocks: int) -> "Window | None":
        """The part of a picture that holds `pixels` (N, 2), in about `most_blocks` a side or fewer."""
        xs, ys = pixels.T.tolist()
        if not math.isfinite(sum(xs) + sum(ys)):
            return None
        left, top = max(math.floor(min(xs)), 0), max(math.floor(min(ys)), 0)
        right, bottom = min(math.ceil(max(xs)) + 1, picture_size[0]), min(math.ceil(max(ys)) + 1, picture_size[1])
        if right <= left or bottom <= top:
            return None
        step = max(1, round(max(right - left, bottom - top) / most_blocks))
        width, height = (right - left) // step, (bottom - top) // step
        return Window(left, top, width, height, step) if width and height else None

    def cut(self, image: Image) -> Image:
        """The mean colour of each block."""
        part = image[self.top : self.top + self.height * self.step, self.left : self.left + self.width * self.step]
        return part if self.step == 1 else cv2.resize(part, (self.width, self.height), interpolation=cv2.INTER_AREA)

    def to_picture(self, blocks: Floats) -> Floats:
        """Picture coordinates (…, 2) of coordinates on this grid."""
        return (blocks + 0.5) * self.step - 0.5 + (self.left, self.top)


@dataclass(frozen=True, eq=False)
class Region:
    """A set of pixels: one flag for each block of a window."""

    window: Window
    blocks: Mask

    @staticmethod
    def from_mask(mask: Mask, window: Window | None = None) -> "Region | None":
        """The region of a mask that covers `window`, or else the whole picture. None if it is empty."""
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
        if width == 0:
            return None
        left, top, step = (window.left, window.top, window.step) if window else (0, 0, 1)
        tight = Window(left + x * step, top + y * step, width, height, step)
        return Region(tight, mask[y : y + height, x : x + width].copy())

    @property
    def area(self) -> int:
        """In picture pixels."""
        return int(np.count_nonzero(self.blocks)) * self.window.step**2

    @property
    def centroid(self) -> tuple[float, float]:
        """In the picture."""
        moments, window = cv2.moments(self.blocks.view(np.uint8)), self.window
        x, y = (moments[key] / max(moments["m00"], 1) + 0.5 for key in ("m10", "m01"))
        return window.left + x * window.step - 0.5, window.top + y * window.step - 0.5

    @property
    def corners(self) -> Floats:
        """The four corners (4, 2) of the bounding box, in the picture."""
        right, bottom = self.window.width - 0.5, self.window.height - 0.5
        return self.window.to_picture(np.array([[-0.5, -0.5], [right, -0.5], [right, bottom], [-0.5, bottom]]))

    def on(self, window: Window) -> Mask:
        """The flags of another window's blocks."""
        scale = window.step / self.window.step
        origin = (window.to_picture(np.zeros(2)) - self.window.to_picture(np.zeros(2))) / self.window.step
        ours_from_theirs = np.array([[scale, 0, origin[0]], [0, scale, origin[1]]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = (window.width, window.height)
        return cv2.warpAffine(self.blocks * np.uint8(255), ours_from_theirs, size, flags=flags) > 127

    def overlap(self, other: "Region") -> float:
        """Intersection over union."""
        shared = int(np.count_nonzero(self.blocks & other.on(self.window))) * self.window.step**2
        return shared / max(self.area + other.area - shared, 1)

    def to_mask(self, width: int, height: int) -> Mask:
        """The mask of a whole picture."""
        return self.on(Window(0, 0, width, height))

    def pack(self) -> bytes:
        """A few hundred bytes from which `unpack` restores the region."""
        window = self.window
        header = _HEADER.pack(window.left, window.top, window.width, window.height, window.step)
        return header + zlib.compress(np.packbits(self.blocks).tobytes(), 1)

    @staticmethod
    def unpack(packed: bytes) -> "Region":
        """The inverse of `pack`."""
        window = Window(*_HEADER.unpack_from(packed))
        bits = np.frombuffer(zlib.decompress(packed[_HEADER.size :]), np.uint8)
        flags = np.unpackbits(bits, count=window.width * window.height)
        return Region(window, flags.reshape(window.height, window.width).astype(bool))


def clear_of(regions: Sequence[Region], grey: Image, scale: float) -> Image:
    """A mask for OpenCV's detectors that leaves out the regions' boxes, on a picture that was scaled to `grey`."""
    clear = np.full_like(grey, 255)
    for region in regions:
        cv2.fillConvexPoly(clear, np.rint(region.corners * scale).astype(np.int32), 0)
    return clear
