import numpy as np
import pytest
import trimesh
from hypothesis import given

from rgbtrack.geometry.symmetry import Symmetry
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.render.model import Model
from tests.scenes import CARTON, painted, pose
from tests.strategies import poses


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (trimesh.creation.box((1, 1, 1)), "24 like poses"),
        (trimesh.creation.box((1, 1, 2)), "8 like poses"),
        (trimesh.creation.box((1, 2, 3)), "4 like poses"),
        (trimesh.creation.cylinder(1, 3, sections=6), "12 like poses"),
        (trimesh.creation.cylinder(1, 3, sections=64), "round, like ends"),
        (trimesh.creation.cone(1, 3, sections=64), "round"),
        (trimesh.creation.icosphere(3), "spherical"),
        (
            trimesh.creation.box((1, 1, 1)) + trimesh.creation.box((1, 1, 2)).apply_translation((0, 0, 1.5)),
            "8 like poses",
        ),
        (CARTON.to_trimesh(), "none"),
    ],
)
def test_symmetries_are_found_in_any_orientation(shape, expected):
    assert Model(painted(shape.copy().apply_transform(pose(roll=0.4)))).symmetry.describe() == expected


@given(poses, poses)
def test_the_nearest_equivalent_beats_all_others(a, b):
    for order in (0, 3):
        symmetry = Symmetry.about(np.array([0.0, 0, 1]), order, np.array([1.0, 0, 0]))
        assert symmetry.angle(a, b) <= min(angle_between(option, b) for option in symmetry.equivalents(a)) + 1e-6
