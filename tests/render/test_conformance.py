"""What every installed renderer must do. The expected values are worked out without any renderer."""

import numpy as np
import pytest

from rgbtrack.errors import ModelUnavailableError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.transforms import make_pose
from rgbtrack.plugins import installed_plugins, load_plugin
from tests.scenes import pose

PINHOLE = Camera(200, 160, 50, 35, 101, 75)
CORNERS = np.array([(-0.1, -0.1, 0), (0.1, -0.1, 0), (0.1, 0.1, 0), (-0.1, 0.1, 0)])
FACES = np.array([(0, 1, 2), (0, 2, 3)], np.int32)
AHEAD = make_pose(np.eye(3), (0.0025, 0.003, 1))


@pytest.fixture(params=installed_plugins("renderers"))
def render(request):
    def draw(mesh, *poses):
        try:
            return load_plugin("renderers", request.param)(mesh).render(PINHOLE, poses)
        except ModelUnavailableError as error:
            pytest.skip(str(error))

    return draw


def plane_depth(placed):
    return placed[:3, 2] @ placed[:3, 3] / (np.dstack([PINHOLE.ray_map(), np.ones((75, 101))]) @ placed[:3, 2])


def test_pixel_centres_are_at_integers_and_the_rest_is_zero(render):
    [drawn] = render(Mesh(CORNERS, FACES), AHEAD)
    expected = np.zeros((75, 101), bool)
    expected[20:52, 31:71] = True
    assert np.array_equal(drawn.silhouette, expected)
    assert not drawn.colour[~expected].any()
    assert not drawn.normals[~expected].any()


def test_depth_and_normals_under_perspective_from_either_side(render):
    placings = [pose(turn=0.9), pose(turn=0.9 + np.pi)]
    for placed, drawn in zip(placings, render(Mesh(CORNERS, FACES), *placings), strict=True):
        assert drawn.silhouette.sum() > 1000
        assert np.allclose(drawn.depth[drawn.silhouette], plane_depth(placed)[drawn.silhouette], atol=1e-4)
        assert np.allclose(drawn.normals[35, 50], -placings[0][:3, 2], atol=1e-4)


def test_the_nearer_surface_wins(render):
    colours = np.repeat(np.float32([(255, 0, 0), (0, 0, 255)]), 4, axis=0)
    [drawn] = render(Mesh(np.vstack([CORNERS - (0, 0, 0.2), CORNERS]), np.vstack([FACES, FACES + 4]), colours), AHEAD)
    assert (*drawn.colour[35, 50], drawn.depth[35, 50]) == pytest.approx((255, 0, 0, 0.8))


def test_a_texture_is_upright(render):
    quarters = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]])
    uv = np.float32([(0, 1), (1, 1), (1, 0), (0, 0)])
    [drawn] = render(Mesh(CORNERS, FACES, uv=uv, texture=quarters.repeat(64, 0).repeat(64, 1)), AHEAD)
    assert np.allclose(drawn.colour[np.ix_((28, 44), (40, 60))], quarters, atol=3)


def test_a_surface_that_passes_behind_the_camera_is_clipped(render):
    floor = pose(y=0.05, z=0.2, turn=0, tilt=np.pi / 2)
    [drawn, behind] = render(Mesh(CORNERS * 20, FACES), floor, pose(z=-5))
    assert drawn.silhouette[45:].all()
    assert not drawn.silhouette[:35].any()
    assert np.allclose(drawn.depth[45:], plane_depth(floor)[45:], atol=1e-3)
    assert not behind.silhouette.any()
