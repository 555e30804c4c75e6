"""A picture of the object at a known pose, which can be redrawn as it would look from another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rgbtrack.appearance.observation import Pyramid
from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.transforms import invert, view_direction

_DEPTH_TOLERANCE = 0.03
"""Diameters. A point further than this from the view's own surface was hidden in it."""
_PLAIN_HUES = 0.05
"""The spread of chromaticity that shading and gloss give an object of one colour."""


@dataclass(frozen=True, eq=False)
class KeyView:
    """A crop's pyramid, with the depth of those pixels that showed the object."""

    crop_from_model: Pose
    focal: float
    pictures: Pyramid[Image]
    depth: Floats
    is_rendered: bool = False
    """Whether it shows the mesh file, and not the footage."""

    @cached_property
    def direction(self) -> Floats:
        """From where the object was seen, in the model's axes."""
        return view_direction(self.crop_from_model)

    @cached_property
    def colourfulness(self) -> float:
        """0 to 1: how much the hue varies. Light alone cannot do that, so it means a pattern on the surface."""
        colours = self.pictures[1][self.depth[::2, ::2] > 0] + 15.0
        if len(colours) < 20:
            return 0.0
        hues = colours / colours.sum(axis=1, keepdims=True)
        return float(np.clip((np.linalg.norm(hues.std(axis=0)) - _PLAIN_HUES) / _PLAIN_HUES, 0, 1))

    def redraw(self, pose: Pose, focal: float, depth: Floats, level: int, diameter: float) -> tuple[Floats, Mask]:
        """The colours that a crop with z-buffer `depth` should show at `pose`, and where they are known."""
        view_from_crop = self.crop_from_model @ invert(pose)
        tolerance = _DEPTH_TOLERANCE * diameter
        return _redraw(self.pictures[level], self.depth, self.focal, view_from_crop, depth, focal, tolerance)


@kernel
def _redraw(
    picture: Image, view_depth: Floats, view_focal: float, m: Pose, depth: Floats, focal: float, tolerance: float
) -> tuple[Floats, Mask]:
    size, full = len(depth), len(view_depth)
    scale = len(picture) / full
    colours, known = np.zeros((size, size, 3), np.float32), np.zeros((size, size), np.bool_)
    for y in range(size):
        for x in range(size):
            z = depth[y, x]
            if z == 0:
                continue
            px, py = (x - (size - 1) / 2) / focal * z, (y - (size - 1) / 2) / focal * z
            view_z = m[2, 0] * px + m[2, 1] * py + m[2, 2] * z + m[2, 3]
            u = (m[0, 0] * px + m[0, 1] * py + m[0, 2] * z + m[0, 3]) * view_focal / view_z + full / 2
            v = (m[1, 0] * px + m[1, 1] * py + m[1, 2] * z + m[1, 3]) * view_focal / view_z + full / 2
            if not (4 <= u < full - 4 and 4 <= v < full - 4) or abs(view_depth[int(v), int(u)] - view_z) > tolerance:
                continue
            u, v = u * scale - 0.5, v * scale - 0.5
            i, j = np.uint32(v), np.uint32(u)
            s, t = np.float32(u - j), np.float32(v - i)
            for k in range(3):
                a, b = np.float32(picture[i, j, k]), np.float32(picture[i, j + 1, k])
                c, d = np.float32(picture[i + 1, j, k]), np.float32(picture[i + 1, j + 1, k])
                colours[y, x, k] = a + s * (b - a) + t * (c - a + s * (a - b - c + d))
            known[y, x] = True
    return colours, known
