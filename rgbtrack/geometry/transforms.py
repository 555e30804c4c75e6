"""Rigid transforms as 4×4 matrices, and rotations as 3×3 matrices or rotation vectors."""

import math

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.compiled import kernel

_IDENTITY = np.eye(4)


def make_pose(rotation: Floats, translation: Floats | tuple[float, float, float] = (0.0, 0.0, 0.0)) -> Pose:
    """The transform that rotates and then translates."""
    pose = _IDENTITY.copy()
    pose[:3, :3] = rotation
    pose[:3, 3] = translation
    return pose


def invert(pose: Pose) -> Pose:
    """`a_from_b` for `b_from_a`."""
    return make_pose(pose[:3, :3].T, -pose[:3, :3].T @ pose[:3, 3])


def transform(pose: Pose, points: Floats) -> Floats:
    """Points (…, 3) moved by a pose."""
    return points @ pose[:3, :3].T + pose[:3, 3]


@kernel
def rotation_from_vector(vector: Floats) -> Floats:
    """The exponential map of SO(3)."""
    x, y, z = vector[0], vector[1], vector[2]
    angle = math.sqrt(x * x + y * y + z * z) + 1e-30
    a, b = math.sin(angle) / angle, 2 * (math.sin(angle / 2) / angle) ** 2
    return np.array(
        (
            (1 - b * (y * y + z * z), b * x * y - a * z, b * x * z + a * y),
            (b * x * y + a * z, 1 - b * (x * x + z * z), b * y * z - a * x),
            (b * x * z - a * y, b * y * z + a * x, 1 - b * (x * x + y * y)),
        )
    )


def vector_from_rotation(rotation: Floats) -> Floats:
    """The logarithm of SO(3): the axis times an angle of at most π."""
    sine_axis = (rotation - rotation.T)[(2, 0, 1), (1, 2, 0)] / 2
    sine, cosine = math.hypot(*sine_axis), (rotation.trace() - 1) / 2
    angle = math.atan2(sine, cosine)
    if cosine > -0.9:
        return sine_axis * (angle / sine if sine > 1e-12 else 1.0)
    # Near a half turn the skew part vanishes, and the symmetric part holds the axis.
    outer = (rotation + rotation.T) / 2 - cosine * np.eye(3)
    axis = unit(outer[np.argmax(outer.diagonal())])
    return axis * math.copysign(angle, axis @ sine_axis)


def nearest_rotation(matrix: Floats) -> Floats:
    """The rotation that differs least from a 3×3 matrix."""
    left, _, right = np.linalg.svd(matrix)
    return left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right


def interpolate(a: Pose, b: Pose, share: float) -> Pose:
    """The pose `share` of the way from `a` to `b`."""
    turn = rotation_from_vector(share * vector_from_rotation(b[:3, :3] @ a[:3, :3].T))
    return make_pose(turn @ a[:3, :3], a[:3, 3] + share * (b[:3, 3] - a[:3, 3]))


@kernel
def angle_between(a: Floats, b: Floats) -> float:
    """The angle between the rotations of two poses or rotation matrices."""
    trace = 0.0
    for i in range(3):
        trace += a[i, 0] * b[i, 0] + a[i, 1] * b[i, 1] + a[i, 2] * b[i, 2]
    return math.acos(min(1.0, max(-1.0, (trace - 1) / 2)))


def angles_between(a: Floats, b: Floats) -> Floats:
    """The same for two stacks of poses. NaN where a pose is."""
    return np.arccos(((np.einsum("nij,nij->n", a[:, :3, :3], b[:, :3, :3]) - 1) / 2).clip(-1, 1))


def euler_degrees(poses: Floats) -> Floats:
    """(N, 3) turns about the fixed x, y and z axes in that order, unwrapped along the track. NaN where a pose is."""
    r, known = poses[:, :3, :3], ~np.isnan(poses[:, 0, 0])
    angles = np.column_stack(
        [np.arctan2(r[:, 2, 1], r[:, 2, 2]), np.arcsin(-r[:, 2, 0].clip(-1, 1)), np.arctan2(r[:, 1, 0], r[:, 0, 0])]
    )
    angles[known] = np.unwrap(angles[known], axis=0)
    return np.degrees(angles)


def unit(vector: Floats) -> Floats:
    """The vector at length one."""
    return vector / math.hypot(*vector.tolist())


def rotation_facing(direction: Floats) -> Floats:
    """The smallest rotation that takes `direction` to the z axis."""
    x, y, z = unit(direction).tolist()
    if z < -1 + 1e-9:
        return np.diag([1.0, -1.0, -1.0])
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, -x], [-k * x * y, 1 - k * y * y, -y], [x, y, z]])


def view_direction(camera_from_object: Pose) -> Floats:
    """The unit vector from the camera to the object's origin, in the object's axes."""
    return unit(camera_from_object[:3, 3] @ camera_from_object[:3, :3])


def sphere_directions(count: int) -> Floats:
    """`count` unit vectors spread evenly, on a Fibonacci spiral."""
    steps = np.arange(count) + 0.5
    z = 1 - 2 * steps / count
    longitude = steps * math.pi * (3 - math.sqrt(5))
    return np.column_stack([np.sqrt(1 - z * z) * np.cos(longitude), np.sqrt(1 - z * z) * np.sin(longitude), z])


def changed(pose: Pose, change: Floats, diameter: float) -> Pose:
    """Turned about its own origin by the first three of `change`, and shifted by the rest in diameters."""
    return make_pose(rotation_from_vector(change[:3]) @ pose[:3, :3], pose[:3, 3] + change[3:] * diameter)


def change_between(pose: Pose, other: Pose, diameter: float) -> Floats:
    """The change that makes `changed` give the other pose."""
    return np.append(vector_from_rotation(other[:3, :3] @ pose[:3, :3].T), (other[:3, 3] - pose[:3, 3]) / diameter)
