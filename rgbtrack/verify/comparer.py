"""A small network that compares the picture with the mesh drawn at a pose. `python -m benchmarks.comparer` trains it.

It is told no mask and nothing that was seen along a hypothesis, so it is evidence beside the witness.
"""

import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.resources import files

import cv2
import numpy as np

from rgbtrack.appearance.colours import ColourModel, ColourSample, colour_bins
from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.compiled import kernel
from rgbtrack.engine.solver import Matches, information, solve
from rgbtrack.engine.target import Target
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.crop import CROP_SIZE, OBJECT_SIZE, Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.transforms import invert, transform
from rgbtrack.render.model import Model
from rgbtrack.render.renderer import Rendering

SIDE, CELLS, CHANNELS = 96, 12, 18
"""The input's pixels a side, the flow's cells a side, and the input's channels."""
REACHES = (0.1, 0.2, 0.4)
"""The network gives the log-odds of a pose's being within each of these distances of the truth."""
OUTPUTS = ("log_odds", "flow")
FLOW_UNIT = 2.0
"""Pixels."""
_SHARE_OF_CROP = 0.9
"""Of the diameter."""
_SLACK = 0.3
_WORTH = 0.05
"""Of the information that the cells would give if they did not err together."""

_loaded = threading.local()


@dataclass(frozen=True, eq=False)
class Comparison:
    """What the network makes of one `camera_from_model`."""

    model: Model
    pose: Pose
    crop: Crop
    drawn: Rendering
    log_odds: Floats
    """For each of `REACHES`."""
    flow: Floats
    """(5, cells): where each cell's point belongs, and the Cholesky factor of how sure that is."""

    @staticmethod
    def of(target: Target, frame: Frame, pose: Pose) -> "Comparison":
        """Run the network, unless it has just run on the same."""
        return _compare(target.model, target.camera, frame, pose.tobytes())

    @property
    def likeness(self) -> float:
        """The log-odds that the pose is right."""
        return float(self.log_odds[1])

    @cached_property
    def corrected(self) -> Pose:
        """The pose that fits the flow."""
        crop = self.crop
        return crop.out_of(solve(crop.into(self.pose), [self._matches], crop.focal, SIDE, self.model.diameter, _SLACK))

    @cached_property
    def information(self) -> Floats:
        """(6, 6): how firmly the flow holds a turn and a shift in diameters, along the camera's axes."""
        crop, axes = self.crop, np.zeros((6, 6))
        axes[:3, :3] = axes[3:, 3:] = crop.crop_from_camera[:3, :3]
        each = information(crop.into(self.corrected), self._matches, crop.focal, SIDE, self.model.diameter)
        return np.nan_to_num(_WORTH * axes.T @ each.sum(axis=0) @ axes).astype(np.float32)

    @cached_property
    def _matches(self) -> Matches:
        crop, (points, shares) = self.crop, cell_points(self.crop, self.drawn)
        across, down, shear = np.exp(self.flow[2]), np.exp(self.flow[3]), self.flow[4]
        pixels = crop.pinhole.project(points) + FLOW_UNIT * self.flow[:2].T
        sureness = across**2, across**2 * shear, (across * shear) ** 2 + down**2
        return np.column_stack([transform(invert(crop.into(self.pose)), points), pixels, *sureness, np.sqrt(shares)])


@lru_cache(12)
def _compare(model: Model, camera: Camera, frame: Frame, packed_pose: bytes) -> Comparison:
    if not hasattr(_loaded, "network"):  # one cannot serve two threads
        saved = files(__package__).joinpath("comparer.onnx").read_bytes()
        _loaded.network = cv2.dnn.readNetFromONNX(np.frombuffer(saved, np.uint8))
    pose = np.frombuffer(packed_pose).reshape(4, 4).copy()
    crop = crop_for(model, camera, pose)
    stack, drawn = input_for(model, crop, *crop.cut(frame.image), pose)
    _loaded.network.setInput(stack.transpose(2, 0, 1)[None].copy())
    log_odds, flow = _loaded.network.forward(OUTPUTS)
    return Comparison(model, pose, crop, drawn, log_odds[0], flow.reshape(5, -1).astype(float))


def corrected(target: Target, frame: Frame, pose: Pose, rounds: int) -> Pose:
    """A pose moved along the flow. It reaches further than a search for edges does, and is less exact."""
    for _ in range(rounds):
        pose = Comparison.of(target, frame, pose).corrected if target.can_see(pose) else pose
    return pose


def crop_for(model: Model, camera: Camera, pose: Pose) -> Crop:
    """What the network looks at."""
    return Crop.around(camera, pose[:3, 3], model.diameter * OBJECT_SIZE / CROP_SIZE / _SHARE_OF_CROP, SIDE)


def input_for(model: Model, crop: Crop, picture: Image, inside: Mask, pose: Pose) -> tuple[Floats, Rendering]:
    """(SIDE, SIDE, CHANNELS), and the rendering in it."""
    placed = crop.into(pose)
    drawn, bins = model.renderer.render(crop.pinhole, [placed])[0], colour_bins(picture)
    own = ColourModel([ColourSample.of(bins, drawn.silhouette, inside)]).probability(bins)
    relief = (drawn.depth - np.float32(placed[2, 3])) / np.float32(model.diameter)
    stack = _stack(picture, inside, own, drawn.silhouette, drawn.normals, relief, drawn.colour, model.is_patterned)
    _compare_edges(stack)
    _compare_shading(stack)
    return stack, drawn


def cell_points(crop: Crop, drawn: Rendering) -> tuple[Floats, Floats]:
    """For each cell, the mean of the points that it shows in the crop's frame, and the share of it that they cover."""
    steps = ((np.arange(SIDE) - (SIDE - 1) / 2) / crop.focal).astype(np.float32)
    sums = cv2.merge([drawn.depth * steps, drawn.depth * steps[:, None], drawn.depth, np.sign(drawn.depth)])
    means = cv2.resize(sums, (CELLS, CELLS), interpolation=cv2.INTER_AREA).reshape(-1, 4).astype(float)
    return np.where(means[:, 3:] > 0, means[:, :3] / np.maximum(means[:, 3:], 1e-9), (0, 0, 1)), means[:, 3]


@kernel
def _stack(
    picture: Image,
    inside: Mask,
    own: Floats,
    drawn: Mask,
    normals: Floats,
    relief: Floats,
    colour: Image,
    printed: bool,
) -> Floats:
    """Channels 0 to 12. Colours are taken from their mean over the silhouette.

    0 to 2: the normal. 3: the relief. 4: the silhouette. 5 to 7: the file's colours. 8 to 10: the picture.
    11: how far a pixel has the colours that the silhouette covers. 12: outside the frame.
    """
    roots = np.sqrt(np.arange(256) + 8.0).astype(np.float32)
    seen, filed, squares, count = np.zeros(3), np.zeros(3), 0.0, 1e-3
    for y in range(SIDE):
        for x in range(SIDE):
            if drawn[y, x] and inside[y, x]:
                count += 1
                for k in range(3):
                    seen[k] += roots[picture[y, x, k]]
                    filed[k] += roots[colour[y, x, k]]
                    squares += roots[picture[y, x, k]] ** 2
    seen, filed = seen / count, filed / count
    gain = 1 / np.sqrt(max(squares / count - (seen**2).sum(), 0) / 3 + 0.5)
    stack = np.zeros((SIDE, SIDE, CHANNELS), np.float32)
    for y in range(SIDE):
        for x in range(SIDE):
            if drawn[y, x]:
                stack[y, x, 3], stack[y, x, 4] = 6 * relief[y, x], 1
                for k in range(3):
                    stack[y, x, k] = 2 * normals[y, x, k]
                    stack[y, x, 5 + k] = 0.5 * (roots[colour[y, x, k]] - filed[k]) * printed
            if inside[y, x]:
                stack[y, x, 11] = 2 * own[y, x] - 1
                for k in range(3):
                    value = (roots[picture[y, x, k]] - seen[k]) * gain
                    stack[y, x, 8 + k] = 1.5 * value / (1 + 0.2 * abs(value))
            else:
                stack[y, x, 12] = 1
    return stack


@kernel
def _compare_edges(stack: Floats) -> None:
    """Products, which a small network is slow to learn.

    13, 14: the strength of the picture's edges and of the rendering's. 15: how far the two run alike.
    16: how far the file's colours change as the picture's do.
    """

    def products(y: int, x: int, first: int, stop: int, offset: int) -> tuple[float, float, float]:
        """Of the gradients of some channels with those `offset` further on: their sum, and a vector at twice their
        angle."""
        xx = yy = xy = 0.0
        for k in range(first, stop):
            dx, dy = stack[y, x + 1, k] - stack[y, x - 1, k], stack[y + 1, x, k] - stack[y - 1, x, k]
            xx += dx * (stack[y, x + 1, k + offset] - stack[y, x - 1, k + offset])
            yy += dy * (stack[y + 1, x, k + offset] - stack[y - 1, x, k + offset])
            xy += dx * dy
        return xx + yy, xx - yy, 2 * xy

    for y in range(1, SIDE - 1):
        for x in range(1, SIDE - 1):
            if stack[y, x - 1, 12] + stack[y, x + 1, 12] + stack[y - 1, x, 12] + stack[y + 1, x, 12] > 0:
                continue
            seen, seen_cos, seen_sin = products(y, x, 8, 11, 0)
            stack[y, x, 13] = 2 - 1.6 / (np.sqrt(seen) + 0.8)
            around = stack[y, x - 1, 4] + stack[y, x + 1, 4] + stack[y - 1, x, 4] + stack[y + 1, x, 4]
            if around > 0:
                drawn, drawn_cos, drawn_sin = products(y, x, 0, 8, 0)
                stack[y, x, 14] = 2 * drawn / (drawn + 0.5)
                alike = (seen_cos * drawn_cos + seen_sin * drawn_sin) / (seen * drawn + 1e-6)
                stack[y, x, 15] = alike * stack[y, x, 13] * stack[y, x, 14]
            if around == 4:
                filed, both = products(y, x, 5, 8, 0)[0], products(y, x, 5, 8, 3)[0]
                stack[y, x, 16] = 3 * both / np.sqrt((filed + 0.3) * (seen + 0.3))


@kernel
def _compare_shading(stack: Floats) -> None:
    """17: what is left of the picture's brightness after the best linear function of the normal and the file's."""
    ys, xs = np.nonzero(stack[..., 4] > stack[..., 12])
    terms, brightness = np.ones((len(ys), 5)), np.empty(len(ys))
    for n in range(len(ys)):
        y, x = ys[n], xs[n]
        terms[n, 0], terms[n, 1], terms[n, 2] = stack[y, x, 0], stack[y, x, 1], stack[y, x, 2]
        terms[n, 3] = stack[y, x, 5] + stack[y, x, 6] + stack[y, x, 7]
        brightness[n] = (stack[y, x, 8] + stack[y, x, 9] + stack[y, x, 10]) / 3
    left = brightness - terms @ np.linalg.solve(terms.T @ terms + 60 * np.eye(5), brightness @ terms)
    for n in range(len(ys)):
        stack[ys[n], xs[n], 17] = left[n]
