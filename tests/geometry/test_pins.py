import numpy as np
from hypothesis import given

from rgbtrack.geometry.pins import Pins, nudged, pose_for_camera, pose_through_pins
from rgbtrack.geometry.transforms import angle_between, transform
from tests.scenes import CAMERA, CARTON, gap, pose
from tests.strategies import cameras, poses

POINTS = CARTON.vertices[[0, 2, 4, 6, 8]]


@given(cameras, poses)
def test_one_pin_slides_without_turning(camera, start):
    pixel = camera.project(transform(start, POINTS[:1])) + np.array([25, -12])
    moved = pose_through_pins(camera, start, POINTS[:1], pixel)
    assert np.allclose(camera.project(transform(moved, POINTS[:1])), pixel, atol=0.01)
    assert angle_between(moved, start) < 1e-6


def test_pins_land_on_their_pixels_and_enough_of_them_give_the_pose():
    start, truth = pose(), pose(0.03, -0.02, 0.62, 0.8, 0.2, 0.3)
    for count in (2, 3, 5):
        pixels = CAMERA.project(transform(truth, POINTS[:count]))
        moved = pose_through_pins(CAMERA, start, POINTS[:count], pixels)
        assert np.allclose(CAMERA.project(transform(moved, POINTS[:count])), pixels, atol=0.2)
    assert gap(moved, truth) < 0.01


@given(cameras, poses)
def test_a_pin_holds_a_pose_within_a_hands_miss_and_then_lies_on_its_pixel_again(camera, start):
    pins = Pins(POINTS[:1], camera.project(transform(start, POINTS[:1])))
    assert pins.hold(camera, start, CARTON.diameter) is start
    held = pins.hold(camera, nudged(start, np.zeros(3), CARTON.diameter, 0, 40), CARTON.diameter)
    assert 0.015 < gap(held, start) < 0.06
    assert np.allclose(camera.project(transform(held, pins.points_under(camera, held))), pins.pixels, atol=0.01)


def test_a_new_camera_sees_the_object_in_the_same_place():
    longer, start = CAMERA.with_focal(1.4), pose(0.1, 0.05)
    moved = pose_for_camera(start, CAMERA, longer, CARTON.vertices)
    assert np.allclose(longer.project(transform(moved, POINTS)), CAMERA.project(transform(start, POINTS)), atol=4)


def test_a_nudge_turns_about_the_pivot_however_far_the_origin_is():
    pivot, start = np.array([2.0, 0, 0]), pose(z=3)
    turned = nudged(start, pivot, 0.1, 4, 1)
    assert np.allclose(transform(turned, pivot), transform(start, pivot))
    assert np.isclose(np.degrees(angle_between(turned, start)), 1)
