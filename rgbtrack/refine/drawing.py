"""The mesh drawn as the camera would blur it, in layers that some mix of makes up the picture under any light."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.transforms import changed
from rgbtrack.refine.close_up import CloseUp, luminance
from rgbtrack.refine.optics import Optics
from rgbtrack.render.model import Model

_WITHIN_A_PIXEL = np.array([(-3, -1), (3, 1), (-1, 3), (1, -3)]) / 8
"""No two share a row or a column, so an upright edge is placed to a quarter of a pixel. In this order they add
least to the motion."""
_FILE_GAMMA = 2.2
_SMEAR, _MOST_ROUNDS = 6.0, 3
"""Pixels of motion blur that four instants can stand for, and how many times four are drawn."""


@dataclass(frozen=True, eq=False)
class Drawing:
    """Arrays are of a close-up."""

    layers: Floats
    """(size, size, 5 or 6): the share of the pixel that is covered; and that share times the normal, the relief, and
    the file's brightness if it has a pattern."""
    depth: Floats
    """The least over the exposure; infinite where there is nothing."""

    @staticmethod
    def of(model: Model, close_up: CloseUp, pose: Pose, velocity: Floats, optics: Optics, rough: bool) -> "Drawing":
        """`velocity` is as in `Selected`. A `rough` drawing has half the samples."""
        crop, distance = close_up.crop, math.hypot(*pose[:3, 3])
        travel = optics.shutter * velocity
        smear = (math.hypot(*travel[:3]) / 2 + math.hypot(*travel[3:])) * model.diameter * crop.focal / distance
        offsets = np.tile(_WITHIN_A_PIXEL[: 2 if rough else 4], (min(int(smear / _SMEAR) + 1, _MOST_ROUNDS), 1))
        layers = np.zeros((crop.size, crop.size, 5 + model.is_patterned), np.float32)
        depth, pinhole = np.full((crop.size, crop.size), np.inf, np.float32), crop.pinhole
        for n, (x, y) in enumerate(offsets.tolist()):
            instant = changed(pose, ((n + 0.5) / len(offsets) - 0.5) * travel, model.diameter)
            drawn = model.renderer.render(replace(pinhole, cx=pinhole.cx + x, cy=pinhole.cy + y), [crop.into(instant)])[
                0
            ]
            brightness = luminance(drawn.colour, _FILE_GAMMA) if model.is_patterned else drawn.depth
            _add(layers, depth, drawn.depth, drawn.normals, brightness, distance, model.diameter, 1 / len(offsets))
        return Drawing(cv2.GaussianBlur(layers, (0, 0), optics.blur), depth)


@kernel
def _add(
    layers: Floats,
    nearest: Floats,
    depth: Floats,
    normals: Floats,
    brightness: Floats,
    distance: float,
    diameter: float,
    share: float,
) -> None:
    for y in range(len(depth)):
        for x in range(len(depth)):
            if depth[y, x] > 0:
                nearest[y, x] = min(nearest[y, x], depth[y, x])
                layers[y, x, 0] += share
                for k in range(3):
                    layers[y, x, 1 + k] += share * normals[y, x, k]
                layers[y, x, 4] += share * (depth[y, x] - distance) / diameter
                if layers.shape[2] > 5:
                    layers[y, x, 5] += share * brightness[y, x]
