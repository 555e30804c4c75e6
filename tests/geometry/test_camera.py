import cv2
import numpy as np
from hypothesis import given

from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.region import Region
from tests.strategies import cameras, fisheyes, generators, poses


@given(cameras, generators)
def test_rays_project_back_to_their_pixels(camera, random):
    pixels = random.integers(0, (640, 480), (20, 2))
    assert np.allclose(camera.project(camera.rays(pixels) * 1.7), pixels, atol=0.01)
    assert np.allclose(camera.ray_map()[pixels[:, 1], pixels[:, 0]], camera.rays(pixels)[:, :2], atol=1e-4)


@given(fisheyes, generators)
def test_a_fisheye_projects_as_opencv_does_and_back(camera, random):
    pixels = random.uniform(40, (600, 440), (20, 2))
    points, zero = camera.rays(pixels) * 1.7, np.zeros(3)
    theirs = cv2.fisheye.projectPoints(points[None], zero, zero, camera.matrix, np.array(camera.distortion))[0][0]
    assert np.allclose([camera.project(points), theirs], pixels, atol=0.01)


@given(cameras | fisheyes, poses)
def test_a_mirrored_camera_sees_the_mirror_image(camera, pose):
    (x, y), mirrored = camera.project(pose[None, :3, 3])[0], pose[None, :3, 3] * (-1, 1, 1)
    assert np.allclose(camera.mirrored().project(mirrored), (639 - x, y))


def test_a_point_far_out_of_view_does_not_fold_back_into_the_picture():
    camera = Camera(500, 500, 320, 240, 640, 480, (-0.3, 0, 0, 0, 0))
    assert camera.project(np.array([[1.8, 0, 1]]))[0, 0] > 640


@given(cameras | fisheyes, poses)
def test_a_crop_is_centred_on_the_object_whatever_the_lens(camera, pose):
    crop = Crop.around(camera, pose[:3, 3], 0.1)
    assert np.allclose(
        crop.picture_pixels(np.full((1, 2), (crop.size - 1) / 2)), camera.project(pose[None, :3, 3]), atol=1e-6
    )
    assert np.allclose(crop.out_of(crop.into(pose)), pose)


@given(generators)
def test_a_region_survives_packing(random):
    mask = np.zeros((50, 70), bool)
    mask[5:40, 9:61] = random.random((35, 52)) < 0.5
    assert np.array_equal(Region.unpack(Region.from_mask(mask).pack()).to_mask(70, 50), mask)
