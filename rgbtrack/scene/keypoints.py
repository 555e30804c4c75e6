"""Keypoints of the whole picture, matched between key frames, and from every other frame to the last of those."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Integers
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.region import Region, clear_of
from rgbtrack.inputs.clip import Clip, in_threads

_LONGEST_SIDE, _KEYPOINTS, _FAINTEST = 1024, 1500, 0.015
_RATIO = 0.8
LEAST_MATCHES = 25
_MOVED, _KEPT = 0.025, 0.35
"""A key frame is due when the picture has moved by this share of its longer side, or keeps less than this share of the
matches that the last one had at first."""
_EARLIER = (1, 2, 3, 5, 8, 13, 21, 34, 55, 89)
"""The key frames that each is matched to, counting back."""


@dataclass(frozen=True, eq=False)
class View:
    """A frame's share of a key frame's keypoints."""

    key: int
    """That one's position."""
    indices: Integers
    pixels: Floats
    """Of its keypoints, and where they are found here."""


@dataclass(eq=False)
class Keypoints:
    """Pixels are those of `pinhole`."""

    camera: Camera
    frames: list[int] = field(default_factory=list)
    pixels: list[Floats] = field(default_factory=list)
    """For each key frame."""
    matches: dict[tuple[int, int], Integers] = field(default_factory=dict)
    """(N, 2) indices, for the positions of two key frames."""
    between: dict[int, View] = field(default_factory=dict)
    """The frames that are no key frames, each with the one before it."""

    @property
    def pinhole(self) -> Camera:
        """The camera without distortion, for a picture of bounded size."""
        return self._shrunk.without_distortion

    @property
    def _shrunk(self) -> Camera:
        scale = min(_LONGEST_SIDE / max(self.camera.width, self.camera.height), 1)
        return self.camera.resized(round(self.camera.width * scale), round(self.camera.height * scale))

    def views(self) -> dict[int, View]:
        """Of all frames that have enough keypoints."""
        keys = enumerate(zip(self.frames, self.pixels, strict=True))
        return {frame: View(key, np.arange(len(pixels)), pixels) for key, (frame, pixels) in keys} | self.between

    def gather(self, clip: Clip, objects_on: Callable[[int], Sequence[Region]]) -> Generator[int]:
        """Away from the objects on each frame. Yields its index as it is done."""
        descriptors: dict[int, Image] = {}
        most, side = 0, max(self.pinhole.width, self.pinhole.height)
        frames = clip.frames(0, len(clip.times))
        with closing(
            in_threads(lambda frame: (frame.index, *self._detect(frame.image, objects_on(frame.index))), frames)
        ) as detected:
            for index, pixels, own in detected:
                yield index
                if len(pixels) < LEAST_MATCHES:
                    continue
                key = len(self.frames) - 1
                pairs = _match(descriptors[key], own) if self.frames else np.empty((0, 2), int)
                most = max(most, len(pairs))
                if len(pairs) > max(_KEPT * most, 2 * LEAST_MATCHES):
                    moves = np.linalg.norm(self.pixels[key][pairs[:, 0]] - pixels[pairs[:, 1]], axis=1)
                    if np.median(moves) < _MOVED * side:
                        self.between[index] = View(key, pairs[:, 0].astype(np.int16), pixels[pairs[:, 1]])
                        continue
                key, most = key + 1, 0
                for other in (key - step for step in _EARLIER if step <= key):
                    if len(found := pairs if other == key - 1 else _match(descriptors[other], own)) >= LEAST_MATCHES:
                        self.matches[other, key] = found
                self.frames.append(index)
                self.pixels.append(pixels)
                descriptors[key] = own
                descriptors.pop(key - _EARLIER[-1], None)

    def _detect(self, image: Image, objects: Sequence[Region]) -> tuple[Floats, Image]:
        lens = self._shrunk
        grey = cv2.resize(
            cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (lens.width, lens.height), interpolation=cv2.INTER_AREA
        )
        # By default its first octave is a quarter of a pixel out of place.
        sift = cv2.SIFT.create(_KEYPOINTS, contrastThreshold=_FAINTEST, enable_precise_upscale=True)
        keypoints, descriptors = sift.detectAndCompute(grey, clear_of(objects, grey, lens.width / self.camera.width))
        if not keypoints:
            return np.empty((0, 2), np.float32), np.empty((0, 128), np.uint8)
        pixels = self.pinhole.project(lens.rays(np.array([keypoint.pt for keypoint in keypoints])))
        return pixels.astype(np.float32), descriptors.astype(np.uint8)


def _match(a: Image, b: Image) -> Integers:
    """Those that are each other's nearest, and clearly so. The roots of SIFT's histograms compare better than they."""
    first, second = (np.sqrt(d / d.sum(axis=1, keepdims=True, dtype=np.float32).clip(1)) for d in (a, b))
    likeness, rows = first @ second.T, np.arange(len(a))
    best = likeness.argmax(axis=1)
    nearest = likeness[rows, best]
    mutual = nearest >= likeness.max(axis=0)[best]
    likeness[rows, best] = 0
    clear = 1 - nearest < _RATIO**2 * (1 - likeness.max(axis=1))
    return np.column_stack([rows, best])[mutual & clear].astype(np.uint32)
