from contextlib import closing
from itertools import islice, pairwise

import numpy as np
import pytest

from rgbtrack.geometry.transforms import make_pose, rotation_from_vector
from rgbtrack.project import edits
from rgbtrack.project.document import Seed
from rgbtrack.project.runner import run_plan
from rgbtrack.tracking.results import Check, State
from tests.scenes import CARTON, Footage, drift, gap, plain, pose


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return Footage(
        tmp_path_factory.mktemp("turning"), drift(24, x=(-0.05, 0.05), turn=(0.3, 1.2)), file_mesh=plain(CARTON)
    )


def turned(start, degrees):
    return start @ make_pose(rotation_from_vector(np.radians([0.0, degrees, 0])))


def test_two_seeds_are_joined_without_a_jump_even_if_the_run_is_stopped(footage):
    project, truth = footage.project(), footage.tracks[0]
    project.edit(edits.set_seed, 1, 23, Seed.of(turned(truth[23], 4)))
    for stop in (10, 20):
        with closing(run_plan(project.plan())) as run:
            assert all(map(project.accept, islice(run, stop)))
    assert project.plan().steps > 0
    project.track()
    assert project.plan().steps == 0
    footage.check(project, range(24))
    offsets = [np.linalg.inv(true) @ ours for true, ours in zip(truth, project.tracks[1].poses(), strict=True)]
    assert max(gap(*pair) for pair in pairwise(offsets)) < 0.035


def test_a_correction_overrules_what_was_tracked_from_a_wrong_seed_but_not_in_silence(footage):
    project, truth = footage.project(), footage.tracks[0]
    project.edit(edits.set_seed, 1, 0, Seed.of(turned(truth[0], 180)))
    project.edit(edits.set_seed, 1, 12, Seed.of(truth[12]))
    project.track()
    track = project.tracks[1]
    assert track.where(State.TRACKING)[12:].all()
    assert all(
        gap(track.pose(frame), truth[frame]) < 0.2 for frame in range(1, 24) if track.state(frame) is State.TRACKING
    )


def test_a_doubtful_seed_is_not_tracking_until_the_view_has_changed(footage):
    project = footage.project()
    project.edit(edits.set_seed, 1, 0, project.document.object(1).seeds[0].but(doubt=Check("lead", 0, 1)))
    with closing(run_plan(project.plan())) as run:
        assert all(map(project.accept, islice(run, 4)))
    assert project.tracks[1].where(State.RECOVERING)[:5].all()
    project.track()
    footage.check(project, range(24))


def test_the_same_inputs_give_the_same_poses(footage):
    first, second = footage.project(), footage.project()
    first.track()
    second.track()
    assert np.array_equal(first.tracks[1].poses(), second.tracks[1].poses())


def test_two_copies_cross_and_hide_one_another(tmp_path):
    footage = Footage(
        tmp_path, [pose(z=0.7, y=-0.03)] * 30, drift(30, x=(-0.16, 0.16), y=(0.06, 0.06), turn=(2.5, 2.8))
    )
    project = footage.project()
    project.track()
    footage.check(project, range(30), which=1)
    footage.check(project, [*range(10), *range(21, 30)], which=0)
    assert project.result(1, 15).visible_share < 0.8 < project.result(2, 15).visible_share
