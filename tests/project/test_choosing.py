import numpy as np
import pytest

from rgbtrack.errors import ProjectError
from rgbtrack.geometry.transforms import angles_between
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.inputs.clip import finished
from rgbtrack.project import edits
from rgbtrack.project.assets import target_of
from rgbtrack.project.changes import Changes
from rgbtrack.project.choosing import as_like_turn, axis_turn, like_turns, take_rival, take_turn
from rgbtrack.project.document import Coverage
from rgbtrack.project.project import Project
from rgbtrack.project.review import review
from rgbtrack.project.rivals import AS_TRACKED, rivals_in
from rgbtrack.project.runner import run_plan
from rgbtrack.project.spans import Spans
from rgbtrack.tracking.results import State
from tests.scenes import DRIFT, gap


def mend(project, work):
    mending = finished(work)
    project.overwrite(mending.label, 1, mending.results, mending.change)
    return mending


def turned(before, track):
    return np.flatnonzero(angles_between(before, track.poses()) > 1).tolist()


def test_a_rival_is_taken_for_its_stretch_and_that_is_undone(doubtful):
    with Project.open(doubtful) as project:
        [doubt], track = review(project.tracks), project.tracks[1]
        before, excerpt = track.snapshot(), project.excerpt(1, doubt.frames)
        first, second, *_ = rivals_in(excerpt)
        assert (first.source, list(first.poses), list(second.poses)) == (AS_TRACKED, [*range(8)], [*range(8)])
        assert first.fit > second.fit
        mend(project, take_rival(excerpt, second))
        assert all(gap(track.pose(n), second.poses[n]) < 0.16 < gap(track.pose(n), DRIFT[n]) for n in range(8))
        assert Changes.between(before, track, excerpt.target.model).moved.all()
        project.undo()
        assert np.array_equal(track.poses(), before.poses())
        mend(project, take_rival(excerpt, first))
    with Project.open(doubtful) as project:
        track = project.tracks[1]
        assert (review(project.tracks), project.plan().steps, track.thing.approved) == ([], 0, Spans.of(range(8)))
        assert all(gap(track.pose(n), DRIFT[n]) < 0.05 and track.error(n) for n in range(8))


def test_a_like_pose_turns_the_clip_and_changes_nothing_else(symmetric):
    with Project.open(symmetric) as project:
        track, target = project.tracks[1], target_of(project.document, project.document.object(1))
        before, errors, turn = track.poses(), track.errors(), like_turns(target)[1]
        mend(project, take_turn(project.excerpt(1, range(8)), turn, 0))
        assert np.allclose(track.poses(), before @ turn)
        assert np.array_equal(track.errors(), errors)
        assert (list(track.thing.seeds), track.thing.approved, project.plan().steps) == ([0], Spans(), 0)
        project.edit(edits.set_approved, 1, Spans.of(range(2, 3)))
        with pytest.raises(ProjectError, match="Withdraw"):
            mend(project, take_turn(project.excerpt(1, range(8)), turn, 0))


def test_a_like_pose_for_a_stretch_outlasts_tracking_again(symmetric):
    with Project.open(symmetric) as project:
        track, excerpt = project.tracks[1], project.excerpt(1, range(3, 6))
        before, half = track.poses(), axis_turn(excerpt.target, 1, 2)
        assert as_like_turn(excerpt.target, half) is not None
        mend(project, take_turn(excerpt, half, 3))
        assert turned(before, track) == [3, 4, 5]
        assert len(review(project.tracks)) == 2
        project.edit(edits.retrack_all)
        project.track()
        assert turned(before, track) == [3, 4, 5]


def test_a_turn_that_the_pictures_contradict_is_flagged(symmetric):
    with Project.open(symmetric) as project:
        track, excerpt = project.tracks[1], project.excerpt(1, range(4, 8))
        before = track.poses()
        assert mend(project, take_turn(excerpt, axis_turn(excerpt.target, 0, 1), 5)).contradicted
        assert (turned(before, track), track.thing.approved) == ([4, 5, 6, 7], Spans.of(range(4, 8)))
        assert track.where(State.PENDING)[1:4].all()
        project.undo()
        mend(project, take_turn(project.excerpt(1, range(8)), axis_turn(excerpt.target, 0, 1), 5))
        project.edit(edits.set_approved, 1, Spans.of(range(8)), False)
        for frames, contradicted in ((range(6, 8), Spans()), (range(8), Spans.of(range(6, 8)))):
            back = take_turn(project.excerpt(1, frames), axis_turn(excerpt.target, 0, -1), 6)
            assert mend(project, back).contradicted == contradicted
            project.edit(edits.set_approved, 1, Spans.of(range(8)), False)


def test_only_a_selection_is_tracked_again(symmetric):
    with Project.open(symmetric) as project:
        track = project.tracks[1]
        runs, poses = track.runs.copy(), track.poses()
        project.edit(edits.track_only, 1, range(3, 6))
        assert [task.stretch.frames for task in project.plan().tasks] == [range(2, 7)]
        project.track()
        assert np.flatnonzero(track.runs != runs).tolist() == [3, 4, 5]
        assert (turned(poses, track), track.where(State.TRACKING).all(), project.plan().steps) == ([], True, 0)
        project.edit(edits.set_seed, 1, 0, track.thing.seeds[0].but(confidence=0.5))
        assert project.plan().steps == 8


def test_the_preview_of_a_run_spares_doubtful_frames_outside_the_selection(doubtful):
    with Project.open(doubtful) as project:
        project.edit(edits.set_seed, 1, 0, project.tracks[1].thing.seeds[0].but(kind=SeedKind.CONFIRMED))
        project.edit(edits.track_only, 1, range(3, 6), Coverage(runs=project.tracks[1].thing.coverage.runs))
        updates = [update for progress in run_plan(project.plan(), watched=True) for update in progress.updates]
        assert {result.frame for update in updates for result in update.results} == {3, 4, 5}
