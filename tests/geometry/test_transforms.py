import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.transform import Rotation

from rgbtrack.geometry.transforms import (
    angle_between,
    euler_degrees,
    interpolate,
    invert,
    make_pose,
    rotation_facing,
    rotation_from_vector,
    vector_from_rotation,
)
from tests.strategies import poses, rotations


@given(rotations)
def test_rotation_vectors_agree_with_scipy(rotation):
    vector = vector_from_rotation(rotation)
    assert np.allclose(vector, Rotation.from_matrix(rotation).as_rotvec(), atol=1e-7)
    assert np.allclose(rotation_from_vector(vector), rotation, atol=1e-7)


@pytest.mark.parametrize("angle", [0, 1e-9, np.pi - 1e-7, np.pi])
def test_logarithm_at_its_edges(angle):
    rotation = rotation_from_vector(np.array([0.6, 0, 0.8]) * angle)
    assert np.allclose(rotation_from_vector(vector_from_rotation(rotation)), rotation, atol=1e-6)


@given(poses, poses)
def test_inverse_and_interpolation(a, b):
    assert np.allclose(invert(a) @ a, np.eye(4))
    assert np.allclose(interpolate(a, b, 1), b, atol=1e-6)
    assert angle_between(a, interpolate(a, b, 0.25)) == pytest.approx(angle_between(a, b) / 4, abs=1e-6)


@given(rotations)
def test_facing_takes_a_direction_to_z(rotation):
    assert np.allclose(rotation_facing(rotation[0]) @ rotation[0], (0, 0, 1), atol=1e-7)


def test_euler_angles_do_not_wrap_and_keep_gaps():
    track = np.array([make_pose(Rotation.from_euler("xyz", (10, 20, z), True).as_matrix()) for z in (170, 0, 190)])
    track[1] = np.nan
    assert np.allclose(euler_degrees(track), [(10, 20, 170), (np.nan,) * 3, (10, 20, 190)], equal_nan=True)
