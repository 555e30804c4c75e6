"""The derivatives against differences, on random poses."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.transforms import change_between, changed, make_pose, rotation_from_vector, transform
from rgbtrack.refine.equations import Equations, derivatives, robust, with_longer_lens
from rgbtrack.refine.optics import FOCAL
from rgbtrack.scene.placement import Placement, by_placement
from tests.scenes import CAMERA

DIAMETER, STEP = 0.15, 1e-6
LOOSE = Equations(np.eye(6), np.zeros(6))
seeds = st.integers(0, 2**32 - 1)


def scene(seed):
    rng = np.random.default_rng(seed)
    pose = make_pose(rotation_from_vector(rng.normal(size=3)), rng.uniform((-0.2, -0.15, 0.4), (0.2, 0.15, 1)))
    crop, points = Crop.around(CAMERA, pose[:3, 3], DIAMETER), rng.uniform(-0.05, 0.05, (60, 3))
    return rng, pose, crop, points, derivatives(crop, transform(crop.into(pose), points), pose, DIAMETER)


@given(seeds)
def test_pixels_move_with_the_pose_as_the_derivatives_say(seed):
    rng, pose, crop, points, columns = scene(seed)
    change = STEP * rng.normal(size=6)
    before, after = (
        crop.pinhole.project(transform(crop.into(p), points)) for p in (pose, changed(pose, change, DIAMETER))
    )
    assert np.allclose((after - before) / STEP, columns[..., :6] @ change / STEP, atol=0.01)


@given(seeds)
def test_a_longer_lens_changes_only_the_perspective(seed):
    _, pose, crop, points, columns = scene(seed)
    longer, moved = CAMERA.with_focal(np.exp(STEP)), with_longer_lens(pose, STEP)
    assert np.allclose(longer.project(moved[None, :3, 3]), CAMERA.project(pose[None, :3, 3]), rtol=0, atol=1e-9)
    rays = CAMERA.rays(longer.project(transform(moved, points)))
    shifts = crop.pinhole.project(transform(crop.crop_from_camera, rays))
    shifts -= crop.pinhole.project(transform(crop.into(pose), points))
    assert np.allclose(shifts / STEP, columns[..., 6 + FOCAL], atol=0.05)


@given(seeds)
def test_a_fifth_of_the_patches_may_be_far_off(seed):
    rng, _, _, _, columns = scene(seed)
    change = 0.003 * rng.normal(size=6)
    shifts = columns[..., :6] @ change
    shifts[:12] += rng.choice([-4, 4], (12, 2))
    found = robust(columns, shifts, np.tile(5 * np.eye(2), (60, 1, 1)), LOOSE)
    solved = np.linalg.solve(found.information[:6, :6], found.pull[:6])
    assert abs(columns[..., :6] @ (solved - change)).max() < 0.15


def test_the_rim_of_a_disc_does_not_hold_its_spin():
    rng, pose = np.random.default_rng(0), make_pose(np.eye(3), (0, 0, 0.5))
    angles, crop = np.linspace(0, 2 * np.pi, 100), Crop.around(CAMERA, pose[:3, 3], DIAMETER)
    rim = 0.07 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    found = angles + rng.normal(0, 0.1, 100)
    sureness = np.zeros((100, 2, 2))
    sureness[:, 0] = 5 * np.column_stack([np.cos(found), np.sin(found)])
    held = robust(derivatives(crop, transform(pose, rim), pose, DIAMETER), np.zeros((100, 2)), sureness, LOOSE)
    deviations = np.linalg.inv(held.information[:6, :6] + LOOSE.information).diagonal() ** 0.5
    assert deviations[2] > 0.5
    assert deviations[3] < 0.1


@given(seeds)
def test_each_frame_moves_with_the_placement_as_the_derivative_says(seed):
    rng, pose, *_ = scene(seed)
    camera = make_pose(rotation_from_vector(rng.normal(size=3)), rng.normal(size=3))
    placement, change = Placement(pose, 0.3), STEP * rng.normal(size=7)
    moved = change_between(placement.seen_from(camera), placement.changed(change, DIAMETER).seen_from(camera), DIAMETER)
    assert np.allclose(moved / STEP, by_placement(camera[None])[0] @ change / STEP, atol=1e-3)
