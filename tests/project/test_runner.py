from contextlib import closing
from itertools import islice, pairwise, takewhile

import numpy as np
import pytest

from rgbtrack.geometry.transforms import make_pose, rotation_from_vector
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.project import edits
from rgbtrack.project.document import Seed
from rgbtrack.project.project import Project
from rgbtrack.project.runner import run_plan
from rgbtrack.settings import Settings
from rgbtrack.tracking.results import State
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
            assert all(map(project.accept, takewhile(lambda progress, stop=stop: progress.done < stop, run)))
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


def test_the_footage_replaces_a_wrong_registration_but_only_doubts_a_pose_placed_by_hand(footage):
    project, truth = footage.project(), footage.tracks[0]
    track, mask, wrong = project.tracks[1], project.document.object(1).seeds[0].mask, turned(truth[0], 60)
    project.edit(edits.set_seed, 1, 0, Seed.of(wrong, mask, kind=SeedKind.MARKED))
    project.track()
    footage.check(project, range(24))
    for kind, state in ((SeedKind.PLACED, State.RECOVERING), (SeedKind.CONFIRMED, State.TRACKING)):
        project.edit(edits.set_seed, 1, 0, Seed.of(wrong, mask, kind=kind))
        project.track()
        assert track.state(0) is state
        assert np.array_equal(track.pose(0), wrong)
        assert track.where(State.TRACKING)[10:].all()
        assert all(gap(track.pose(n), truth[n]) < 0.1 for n in range(1, 24) if track.state(n) is State.TRACKING)


def test_a_seed_that_contradicts_both_its_neighbours_is_doubted(footage):
    project, truth = footage.project(), footage.tracks[0]
    for frame in (11, 13):
        project.edit(edits.set_seed, 1, frame, Seed.of(truth[frame]))
    project.edit(edits.set_seed, 1, 12, Seed.of(turned(truth[12], 180)))
    project.track()
    footage.check(project, [*range(10), *range(15, 24)])
    assert project.tracks[1].state(12) is State.RECOVERING


def test_a_run_that_is_stopped_again_and_again_ends_as_one_that_is_not(tmp_path, monkeypatch):
    for module in ("hypotheses.witness", "tracking.solution"):
        monkeypatch.setattr(f"rgbtrack.{module}.LEG", 2)
    footage = Footage(tmp_path, drift(22, x=(-0.1, 0.1), turn=(0.3, 3.3), roll=(0, 1.5)), file_mesh=plain(CARTON))
    whole, stopped = footage.project(6), footage.project(6)
    whole.track()
    stopped.save_as(path := tmp_path / "stopped.rgbtrack")
    runs = 0
    while (plan := stopped.plan()).tasks:
        runs += 1
        with closing(run_plan(plan, watched=True)) as run:
            for progress in run:
                stopped.accept(progress)
                if progress.updates[0].findings:
                    stopped.accept(next(run))
                    break
        checked = {frame for task in stopped.plan().tasks for _, frame, _ in task.stored} or range(22)
        assert set(np.flatnonzero(stopped.tracks[1].where(State.TRACKING))) <= set(checked)
        stopped.close()
        stopped = Project.open(path)
    assert runs > 4
    assert np.array_equal(stopped.tracks[1].poses(), whole.tracks[1].poses(), equal_nan=True)
    assert np.array_equal(stopped.tracks[1].confidences(), whole.tracks[1].confidences())


def test_a_watched_run_shows_provisional_poses_first(footage):
    project = footage.project()
    with closing(run_plan(project.plan(), watched=True)) as run:
        assert all(map(project.accept, islice(run, 10)))
    track = project.tracks[1]
    assert all(track.is_provisional(frame) and track.state(frame) is State.RECOVERING for frame in range(1, 11))
    assert gap(track.pose(10), footage.tracks[0][10]) < 0.1


def test_another_threshold_is_applied_to_the_stored_hypotheses(footage, monkeypatch):
    (project := footage.project()).track()
    monkeypatch.delattr("rgbtrack.hypotheses.growth.Hypotheses.extend")
    project.edit(edits.set_settings, Settings(keep_confidence=1))
    project.track()
    assert project.tracks[1].where(State.RECOVERING).all()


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
