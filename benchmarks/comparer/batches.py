"""Examples as the network takes them, with what it should answer."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from benchmarks.comparer.examples import Example, shaken
from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.transforms import invert, make_pose, transform
from rgbtrack.render.model import Model
from rgbtrack.render.renderer import Rendering
from rgbtrack.settings import Settings
from rgbtrack.verify.comparer import (
    CELLS,
    CHANNELS,
    SIDE,
    cell_points,
    crop_for,
    input_for,
)

_PICTURES, POSES = 12, 4
"""In a batch, and of each picture."""
_NEAR = 0.6
"""The distance within which a pose has a flow."""
_MARGIN = 24
"""Pixels of background that are mirrored outwards."""


def batch(rng: Generator, examples: Sequence[tuple[Model, Example]]) -> tuple[Tensor, Tensor, Tensor]:
    """Inputs, distances, and each cell's faults and flow. A picture has one of its best poses, and one shaken anew."""
    stacks, distances, truths = [], [], []
    for model, example in (examples[n] for n in rng.integers(len(examples), size=_PICTURES)):
        target, vary, truth = Target.of(model, example.camera, Settings()), _Variation(rng), example.truth
        best = int(np.argmin(example.distances + rng.uniform(0, 0.12, len(example.poses))))
        others = rng.choice(np.delete(np.arange(len(example.poses)), best), POSES - 2)
        poses = [example.poses[n] for n in (best, *others)]
        camera, image = _reframed(rng, example)
        slid = make_pose(np.eye(3), rng.normal(0, 0.2 * (rng.random() < 0.15), 3) * (1, 1, 0))
        for pose in (*poses, slid @ shaken(rng, poses[0], rng.uniform(1, 5))):
            crop = crop_for(model, camera, pose)
            picture, inside = crop.cut(image)
            stack, drawn = input_for(model, crop, picture, inside, pose)
            distances.append(np.inf if truth is None else target.distance(pose, truth))
            flow = np.zeros((CELLS**2, 3))
            if truth is not None and distances[-1] < _NEAR:
                flow = _flow_of(crop, drawn, pose, target.like_poses.nearest(truth, pose))
                flow[:, :2] = flow[:, :2] @ vary.mixing[:2, :2]
            faults = _faults_of(model, example, crop, drawn, inside).reshape(-1, 3)
            stacks.append(vary.place(stack.reshape(-1, CHANNELS) @ vary.mixing, SIDE).bfloat16())
            truths.append(vary.place(np.hstack([faults, flow]), CELLS).float())
    inputs, maps = (torch.stack(values).permute(0, 3, 1, 2) for values in (stacks, truths))
    return inputs, torch.tensor(distances).float(), maps


def _reframed(rng: Generator, example: Example) -> tuple[Camera, Image]:
    """With its borders anywhere. If only a wrong pose's crop reached past them, that would give the answer away."""
    wide = cv2.copyMakeBorder(example.picture, *[_MARGIN] * 4, cv2.BORDER_REFLECT)
    cuts = np.where(rng.random(4) < 0.12, _MARGIN + rng.triangular(0.1, 0.15, 0.45, 4) * len(example.picture), 0)
    left, top, right, bottom = cuts.astype(int).tolist()
    image = wide[top : wide.shape[0] - bottom, left : wide.shape[1] - right].copy()
    return example.camera.window(left - _MARGIN, top - _MARGIN, image.shape[1], len(image)), image


def _flow_of(crop: Crop, drawn: Rendering, pose: Pose, truth: Pose) -> Floats:
    """For each cell: the pixels from its point to where that truly is, and a weight."""
    points, shares = cell_points(crop, drawn)
    moved = transform(crop.into(truth) @ invert(crop.into(pose)), points)
    flow = crop.focal * (moved[:, :2] / moved[:, 2:] - points[:, :2] / points[:, 2:])
    return np.column_stack([np.where(shares[:, None] > 0, flow, 0), np.sqrt(shares)])


class _Variation:
    """A turn or mirroring of the picture and its normals, and an exchange of its colours."""

    def __init__(self, rng: Generator) -> None:
        self._steps, self._transposed = rng.choice([-1, 1], 2), rng.random() < 0.5
        order, signs, colours = np.arange(CHANNELS), np.ones(CHANNELS, np.float32), rng.permutation(3)
        order[:2], order[5:11], signs[:2] = (
            order[:2][:: -1 if self._transposed else 1],
            (*5 + colours, *8 + colours),
            self._steps,
        )
        self.mixing = np.diag(signs)[:, order]

    def place(self, values: Floats, side: int) -> Tensor:
        mirrored = values.reshape(side, side, -1)[:: self._steps[1], :: self._steps[0]]
        return torch.from_numpy((mirrored.swapaxes(0, 1) if self._transposed else mirrored).copy())


def _faults_of(model: Model, example: Example, crop: Crop, drawn: Rendering, inside: Mask) -> Floats:
    """For each cell: how far the outline is wrong, how far the surface is, and how much is hidden."""
    covered = ~inside | (
        replace(crop, camera=example.camera).coverage(example.covered) > 0.5 if example.covered else False
    )
    outline = surface = silhouette = drawn.silhouette
    if example.truth is not None:
        true = model.renderer.render(crop.pinhole, [crop.into(example.truth)])[0]
        outline, surface = (
            silhouette != true.silhouette,
            cv2.transform(drawn.normals * true.normals, np.ones((1, 3))) < 0.93,
        )
        if model.is_patterned:
            surface |= cv2.blur(cv2.transform(cv2.absdiff(drawn.colour, true.colour), np.ones((1, 3))), (3, 3)) > 80
        surface &= silhouette & true.silhouette
    maps = cv2.merge([m.view(np.uint8) for m in (outline & ~covered, surface & ~covered, silhouette & covered)])
    shares = cv2.resize(maps * np.uint8(255), (CELLS, CELLS), interpolation=cv2.INTER_AREA) / np.float32(255)
    return np.minimum(shares * np.array([3, 1.5, 1], np.float32), 1)
