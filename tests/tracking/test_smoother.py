"""The smoother looks at no picture, so these paths are made of numbers."""

import numpy as np
import pytest

from rgbtrack.engine.target import Target
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector
from rgbtrack.hypotheses.findings import Candidate, Finding, Sighting
from rgbtrack.render.model import Model
from rgbtrack.settings import Settings
from rgbtrack.tracking.context import Choice
from rgbtrack.tracking.smoother import smoothed
from rgbtrack.verify.measurements import as_row
from tests.scenes import CAMERA, CARTON

TARGET = Target.of(Model(CARTON), CAMERA, Settings())
DIAMETER = TARGET.model.diameter
INFORMATION = np.diag(1 / np.array([0.05, 0.05, 0.02, 0.01, 0.01, 0.1]) ** 2)
FRAMES = np.arange(60)


def path(depths, across=0.0, rolls=0.0):
    """In diameters."""
    steps = np.broadcast(depths, across, rolls)
    return [make_pose(rotation_from_vector(np.array([0, 0, r])), np.array([x, 0, z]) * DIAMETER) for z, x, r in steps]


def smooth(poses, times=None, cuts=(), fixed=()):
    findings = [
        Finding(
            Sighting(n, (n if times is None else times[n]) / 30, 1, cut=float(n in cuts)),
            (Candidate((0, 0), "test", pose, as_row({}), information=INFORMATION),),
        )
        for n, pose in enumerate(poses)
    ]
    choices = [Choice(0, pose, 1.0, np.zeros(1), np.ones(1)) for pose in poses]
    return [choice.pose for choice in smoothed(TARGET, findings, choices, fixed)]


def gaps(ours, theirs):
    return np.linalg.norm(np.array(ours)[:, :3, 3] - np.array(theirs)[:, :3, 3], axis=1) / DIAMETER


@pytest.mark.parametrize("seed", range(5))
def test_noise_in_distance_is_halved(seed):
    depths, across = 5 + 0.005 * FRAMES, 0.1 * np.sin(FRAMES / 15)
    noisy, truth = path(depths + np.random.default_rng(seed).normal(0, 0.1, 60), across), path(depths, across)
    assert gaps(smooth(noisy), truth).mean() < 0.5 * gaps(noisy, truth).mean()


@pytest.mark.parametrize(
    "depths",
    [5 + 0.05 * FRAMES, 5 + np.sin(FRAMES / 5), 5 + np.tanh((FRAMES - 30) / 4), 5 + 0.4 * np.sin(FRAMES / 2.5)],
    ids=["steady", "to and fro", "a push", "shaken"],
)
def test_true_motion_along_the_line_of_sight_is_kept(depths):
    assert gaps(smooth(truth := path(depths)), truth).max() < 0.1


def test_dropped_frames_are_no_jerk():
    times = np.delete(FRAMES, [20, 21, 22, 40])
    truth = path(5 + 0.05 * times, 0.01 * times, 0.05 * times)
    assert gaps(smooth(truth, times), truth).max() < 0.04


def test_nothing_is_drawn_across_a_cut():
    truth = path(np.where(FRAMES < 30, 5, 5.5))
    assert gaps(smooth(truth, cuts=[30]), truth).max() < 1e-6


def test_a_pose_that_a_person_gave_stays():
    poses = path(np.where(FRAMES == 30, 5.2, 5))
    assert gaps(smooth(poses), poses)[30] > 0.1
    assert np.array_equal(smooth(poses, fixed=[30])[30], poses[30])
