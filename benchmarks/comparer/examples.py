"""Pictures with right poses, and with the wrong optima that the engine falls into on them."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import trimesh
from numpy.random import Generator

from benchmarks.comparer.pictures import photograph_of, random_bodies, random_camera
from benchmarks.comparer.things import Thing, random_rotation, random_thing
from rgbtrack.appearance.colours import ColourModel, ColourSample
from rgbtrack.appearance.mask_fit import fit_mask
from rgbtrack.appearance.morphology import grow
from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector, unit
from rgbtrack.propose.search import is_new
from rgbtrack.propose.turns import half_turns
from rgbtrack.render.model import Model
from rgbtrack.settings import Settings

THINGS, PICTURES = 100, 12
"""In one file, and of each thing."""
_RIVALS = 4
_IMPOSTORS, _EMPTY = 0.06, 0.07
"""The shares of the pictures that show another thing in its place, and nothing."""


@dataclass(frozen=True, eq=False)
class Example:
    """One picture of a thing."""

    camera: Camera
    picture: Image
    covered: Region | None
    """Where something else is in front."""
    truth: Pose | None
    """None if the picture shows another thing, nothing, or next to nothing of this one."""
    poses: list[Pose]
    distances: Floats
    """Of each pose from the truth."""


def write_examples(file: Path, seed: int, photographs: Sequence[Image]) -> None:
    """A list of meshes, each with its examples."""
    rng, ball = np.random.default_rng(seed), trimesh.creation.icosphere(2)
    ball, things = (
        Mesh(ball.vertices, ball.faces.astype(np.int32)),
        [random_thing(rng, photographs) for _ in range(THINGS)],
    )
    made = []
    for thing in things:
        model = Model(thing.filed)
        examples = (_example(rng, thing, model, things, ball, photographs) for _ in range(PICTURES))
        made.append((thing.filed, [example for example in examples if example]))
    file.write_bytes(pickle.dumps(made))


def _example(
    rng: Generator, thing: Thing, model: Model, things: Sequence[Thing], ball: Mesh, photographs: Sequence[Image]
) -> Example | None:
    (camera, distance), others = random_camera(rng), [other.real for other in things if other is not thing]
    truth, impostor = make_pose(_attitude(rng), (0, 0, distance)), rng.random() < _IMPOSTORS
    bodies = random_bodies(rng, others[rng.integers(len(others))] if impostor else thing.real, truth, others, ball)
    if is_empty := rng.random() < _EMPTY:
        bodies[0] = replace(bodies[0], mesh=ball.scaled(0.03), pose=make_pose(np.eye(3), (0.6, 0.6, distance)))
    picture, visible, covered = photograph_of(rng, bodies, camera, photographs)
    if is_empty:
        visible = model.depth(truth, camera.fx, camera.width) > 0
    # The witness errs too: it takes in a neighbour, or is of something else.
    marked = rng.choice([0, 1, 2], p=[0.88, 0.08, 0.04])
    mask = Region.from_mask((visible, visible | (covered & grow(visible, 20)), covered)[marked])
    if mask is None or mask.area < 300:
        return None
    target = Target.of(model, camera, Settings())
    poses = _optima(rng, target, Frame(0, 0, picture), mask, truth)
    absent = impostor or is_empty or visible.sum() < 200
    distances = np.array([np.inf if absent else target.distance(pose, truth) for pose in poses])
    return Example(camera, picture, Region.from_mask(covered), None if absent else truth, poses, distances)


def _attitude(rng: Generator) -> Floats:
    """Often nearly square-on, where a pose is hardest to tell."""
    if rng.random() < 0.8:
        return random_rotation(rng)
    square = rotation_from_vector(np.eye(3)[rng.integers(3)] * rng.integers(4) * np.pi / 2)
    return (
        rotation_from_vector(np.array([0, 0, rng.uniform(0, 7)])) @ rotation_from_vector(rng.normal(0, 0.2, 3)) @ square
    )


def _optima(rng: Generator, target: Target, frame: Frame, mask: Region, truth: Pose) -> list[Pose]:
    """The truth and the rivals that fit the mask best, all refined alike."""
    model, plain = target.model, target.observe(frame, truth)
    marked = plain.with_mask(mask)
    target = target.knowing(ColourModel([ColourSample.of(marked.bins, marked.mask, marked.inside)]))
    rotation, axes = truth[:3, :3], model.principal_axes
    turns = [pose[:3, :3] for pose in half_turns(target, truth)[:3]]
    turns += [np.diag([1, 1, -1]) @ rotation @ (np.eye(3) - 2 * np.outer(axis, axis)) for axis in axes]
    turns += [rotation @ rotation_from_vector(axis * rng.uniform(0.4, 5.9)) for axis in np.eye(3)]
    turns += [rotation_from_vector(unit(rng.normal(size=3)) * angle) @ rotation for angle in (0.35, 0.55, 0.9)]
    starts = [shaken(rng, make_pose(turn, truth[:3, 3]), 1) for turn in turns]
    rough = [pose for pose in target.engine.refine(marked, starts, Effort.ROUGH) if target.can_see(pose)]

    def fit(pose: Pose) -> float:
        silhouette: Mask = model.depth(marked.crop.into(pose), marked.focal(1), marked.size(1)) > 0
        return fit_mask(silhouette, marked.mask[::2, ::2], marked.usable[1]).score + rng.normal(0, 0.1)

    chosen = [shaken(rng, truth, 1)]
    for pose in sorted(rough, key=fit, reverse=True):
        chosen += [pose] if len(chosen) <= _RIVALS and is_new(target, pose, chosen) else []
    observation = plain if rng.random() < 0.4 else marked
    poses = [*target.engine.refine(observation, chosen, Effort.FINE), shaken(rng, truth, rng.uniform(0.2, 2.5))]
    poses += [pose for pose in rough if RIGHT < target.distance(pose, truth) < 2.5 * RIGHT][:1]
    return [pose for pose in poses if target.can_see(pose) and cv2.norm(pose[:2, 3] / pose[2, 3]) < 0.5 / truth[2, 3]]


def shaken(rng: Generator, pose: Pose, size: float) -> Pose:
    """A size of 1 is about what a follower's prediction is off by."""
    shift = rng.normal(0, size, 3) * (0.008, 0.008, 0.01 * pose[2, 3])
    return make_pose(rotation_from_vector(rng.normal(0, 0.05 * size, 3)) @ pose[:3, :3], pose[:3, 3] + shift)
