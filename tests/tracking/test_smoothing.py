import numpy as np

from rgbtrack.export.smoothing import smooth_poses
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector
from rgbtrack.hypotheses.motion import MotionFilter
from rgbtrack.settings import Settings
from tests.scenes import drift, gap, pose

TIMES, ALL = np.arange(60) / 30, np.ones(60, bool)


def jittered(poses):
    random = np.random.default_rng(0)
    return np.array(
        [p @ make_pose(rotation_from_vector(random.normal(0, 0.005, 3)), random.normal(0, 0.001, 3)) for p in poses]
    )


def mean_gap(a, b):
    return np.mean([gap(*pair) for pair in zip(a, b, strict=True)])


def test_noise_is_halved_wherever_the_origin_is():
    truth, far = drift(60, x=(0, 0.2), turn=(0, 4)), make_pose(np.eye(3), (-2, 0, 0))
    near = smooth_poses(jittered(truth), TIMES, ALL, np.zeros(3), 0.3)
    assert mean_gap(near, truth) < 0.5 * mean_gap(jittered(truth), truth)
    assert np.allclose(smooth_poses(jittered(truth) @ far, TIMES, ALL, np.array([2.0, 0, 0]), 0.3), near @ far)


def test_a_sudden_move_stays_sudden():
    truth = [pose(x=0.1 * (index >= 30)) for index in range(60)]
    assert max(map(gap, smooth_poses(jittered(truth), TIMES, ALL, np.zeros(3), 0.5), truth)) < 0.04


def test_nothing_crosses_a_gap():
    raw, usable = jittered([pose()] * 60), np.arange(60) != 30
    moved = raw.copy()
    moved[31:, 0, 3] += 0.002
    assert np.array_equal(*(smooth_poses(poses, TIMES, usable, np.zeros(3), 0.5)[:31] for poses in (raw, moved)))


def test_the_filter_predicts_through_a_half_turn_at_uneven_times():
    times = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.06, 40))
    truth = [pose(x=0.2 * time, turn=3 * time) for time in times]
    motion = MotionFilter(truth[0], times[0], 0.17, Settings())
    for time, measured in zip(times[1:], truth[1:], strict=True):
        predicted = motion.predict(time)
        motion.update(measured)
    assert gap(predicted, truth[-1]) < 0.35 * gap(truth[-2], truth[-1])
