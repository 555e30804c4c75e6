"""Moves a pose by hand: points of the object onto chosen pixels, or a small step."""

from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.transforms import invert, make_pose, rotation_facing, rotation_from_vector, transform

_ITERATIONS = 40
_NUDGES = (0.005, 0.005, 0.02, *np.radians([1, 1, 1]))
"""Diameters, then radians."""
COARSE = 10
"""Steps."""
_SLACK = 0.03
"""Diameters."""
_RELUCTANCE = (1.0, 1.0, 0.02, 0.0, 0.0, 0.02)
"""To tilt about x and y, roll, slide along x and y, and approach. What the pins leave open is settled in this order
of preference, so one pin slides the object, two also roll and scale it, and three or more tilt it."""


def pose_through_pins(camera: Camera, pose: Pose, points: Floats, pixels: Floats) -> Pose:
    """The `camera_from_object` near `pose` at which object points (N, 3) project nearest to pixels (N, 2)."""
    wanted, pivot = camera.rays(pixels)[:, :2], points.mean(axis=0)
    free = np.array({1: (3, 4), 2: (2, 3, 4, 5)}.get(len(points), range(6)))
    for _ in range(_ITERATIONS):
        moved, centre = transform(pose, points), transform(pose, pivot)
        seen = moved[:, :2] / moved[:, 2:]
        # Columns: turns about the pivot, then shifts in units of its distance.
        motions = [np.cross(axis, moved - centre) for axis in np.eye(3)]
        motions += [np.broadcast_to(shift, moved.shape) for shift in (*np.eye(3)[:2] * centre[2], centre)]
        jacobian = np.column_stack([((m[:, :2] - seen * m[:, 2:]) / moved[:, 2:]).ravel() for m in motions])[:, free]
        damping = 1e-3 * np.square(seen - seen.mean(axis=0)).sum() * np.take(_RELUCTANCE, free) + 1e-12
        step = np.zeros(6)
        step[free] = np.linalg.solve(jacobian.T @ jacobian + np.diag(damping), jacobian.T @ (wanted - seen).ravel())
        step /= max(1.0, np.abs(step).max() / 0.3)
        rotation = rotation_from_vector(step[:3]) @ pose[:3, :3]
        centre = centre * (1 + step[5]) + (step[3] * centre[2], step[4] * centre[2], 0)
        following = make_pose(rotation, centre - rotation @ pivot)
        if transform(following, points)[:, 2].min() <= 0:
            break
        pose = following
        if np.abs(step).max() < 1e-7:
            break
    return pose


@dataclass(frozen=True, eq=False)
class Pins:
    """Points (N, 3) of an object, and the pixels (N, 2) that a person has put them on."""

    points: Floats
    pixels: Floats

    def hold(self, camera: Camera, pose: Pose, diameter: float) -> Pose:
        """A `camera_from_object`, drawn back until no point is further from its pixel than a hand would miss by."""
        placed = transform(pose, self.points)
        slack, off = _SLACK * camera.fx * diameter / placed[:, 2].mean(), camera.project(placed) - self.pixels
        if (lengths := np.linalg.norm(off, axis=1, keepdims=True)).max() <= slack:
            return pose
        return pose_through_pins(camera, pose, self.points, self.pixels + off / np.maximum(lengths / slack, 1))

    def points_under(self, camera: Camera, pose: Pose) -> Floats:
        """The points that lie exactly at the pixels in another pose, each as far away as its own."""
        return transform(invert(pose), camera.rays(self.pixels) * transform(pose, self.points)[:, 2:])


def pose_for_camera(pose: Pose, old: Camera, new: Camera, points: Floats) -> Pose:
    """The pose at which another camera sees an object's points where the old one did."""
    pixels, pivot = old.project(transform(pose, points)), points.mean(axis=0)
    centre = transform(pose, pivot)
    moved = new.rays(old.project(centre[None]))[0] * centre[2] * new.fx / old.fx
    rotation = rotation_facing(moved).T @ rotation_facing(centre) @ pose[:3, :3]
    return pose_through_pins(new, make_pose(rotation, moved - rotation @ pivot), points, pixels)


def nudged(pose: Pose, pivot: Floats, diameter: float, axis: int, steps: int) -> Pose:
    """Small steps along (0 to 2) or about (3 to 5) the axes of a camera that faces the object's `pivot`."""
    centre, step = transform(pose, pivot), steps * np.eye(6)[axis] * _NUDGES[axis]
    facing = rotation_facing(centre)
    rotation = rotation_from_vector(step[3:] @ facing) @ pose[:3, :3]
    return make_pose(rotation, centre + diameter * step[:3] @ facing - rotation @ pivot)
