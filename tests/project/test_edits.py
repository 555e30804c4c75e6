import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.demo.clip import CAMERA, true_poses
from rgbtrack.errors import RGBTrackError
from rgbtrack.geometry.transforms import transform
from rgbtrack.geometry.units import Units
from rgbtrack.project import edits
from rgbtrack.project.document import Seed
from rgbtrack.project.project import Project
from rgbtrack.project.runner import run_plan
from rgbtrack.project.spans import Spans
from rgbtrack.settings import Settings
from rgbtrack.tracking.results import State
from tests.scenes import CARTON


@pytest.fixture
def project(tracked):
    with Project.open(tracked) as opened:
        yield opened


def pending(project):
    return Spans.from_flags(project.tracks[1].where(State.PENDING)).root


def seed(project, *frames):
    for frame in frames:
        project.edit(edits.set_seed, 1, frame, Seed.of(true_poses()[frame]))


@given(*[st.lists(st.booleans(), min_size=12, max_size=12).map(np.array)] * 2)
def test_spans_behave_as_sets(a, b):
    ours, theirs = Spans.from_flags(a), Spans.from_flags(b)
    for spans, expected in ((ours | theirs, a | b), (ours & theirs, a & b), (ours - theirs, a & ~b)):
        assert [frame in spans for frame in range(12)] == expected.tolist()


def test_a_seed_makes_only_its_neighbourhood_stale(project):
    project.edit(edits.set_approved, 1, project.tracks[1].approvable_in(range(90, 95)))
    project.edit(edits.set_approved, 1, project.tracks[1].approvable_in(range(110, 111)))
    before = project.tracks[1].poses()
    seed(project, 100)
    assert pending(project) == ((95, 100), (101, 110))
    assert project.plan().steps == 17
    project.track()
    assert pending(project) == ()
    changed = ~np.isclose(project.tracks[1].poses(), before, equal_nan=True, atol=1e-12).all(axis=(1, 2))
    assert Spans.from_flags(changed).root == ((95, 110),)


def test_approved_frames_never_change(project):
    project.edit(edits.set_approved, 1, project.tracks[1].approvable_in(range(30, 60)))
    assert 55 not in project.document.object(1).approved
    for change in (
        (edits.set_seed, 1, 32, Seed.of(true_poses()[32])),
        (edits.set_absent, 1, range(20, 40)),
        (edits.set_size, 1, Units.METRES, 2.0),
    ):
        with pytest.raises(RGBTrackError, match="approved"):
            project.edit(*change)
    project.edit(edits.set_settings, Settings(keep_confidence=0.7))
    assert project.tracks[1].state(32) is State.TRACKING
    assert pending(project)[0] == (1, 30)


def test_absent_frames_have_no_pose_and_are_not_tracked(project):
    project.edit(edits.set_absent, 1, range(10, 20))
    assert (project.result(1, 15).state, project.result(1, 15).pose) == (State.ABSENT, None)
    assert project.plan().steps == 0
    project.edit(edits.set_absent, 1, range(15, 30), absent=False)
    assert pending(project) == ((15, 20),)
    project.track()
    assert [project.tracks[1].state(frame) for frame in (14, 15)] == [State.ABSENT, State.TRACKING]


def test_names_colours_and_smoothing_leave_poses_fresh(project):
    project.edit(edits.rename, 1, "  juice\tbox ")
    project.edit(edits.set_colour, 1, "#123456")
    project.edit(edits.set_settings, Settings(smoothing=0.2))
    assert (project.document.object(1).name, pending(project)) == ("juice box", ())
    project.edit(edits.set_symmetry, 1, "none")
    assert pending(project) == ((1, 120),)


def test_a_resized_seed_still_fits_the_picture(project):
    before = CAMERA.project(transform(project.document.object(1).seeds[0].pose, CARTON.vertices))
    project.edit(edits.set_size, 1, Units.CENTIMETRES, 150.0)
    assert np.allclose(CAMERA.project(transform(project.tracks[1].pose(0), CARTON.vertices * 1.5)), before)
    assert pending(project) == ((1, 120),)


def test_results_of_an_older_revision_are_dropped(project):
    seed(project, 10)
    run = run_plan(project.plan())
    assert project.accept(next(run))
    late = next(progress for progress in run if progress.index == 7)
    run.close()
    seed(project, 5)
    assert not project.accept(late)
    assert project.tracks[1].state(late.index) is State.PENDING


def test_undo_and_redo_cover_tracking_and_outlive_the_window(tracked):
    with Project.open(tracked) as project:
        project.edit(edits.set_approved, 1, project.tracks[1].approvable_in(range(110, 111)))
        first = project.tracks[1].poses()
        seed(project, 115)
        project.track()
        second = project.tracks[1].poses()
        project.save_as(moved := tracked.parent / "deeper" / "moved.rgbtrack")
    with Project.open(moved) as project:
        project.check_media()
        project.undo()
        assert pending(project) == ((111, 115), (116, 120))
        project.undo()
        assert np.array_equal(project.tracks[1].poses(), first, equal_nan=True)
    with Project.open(moved) as project:
        assert project.history_labels() == ("set approved", "set seed")
        project.redo()
        project.redo()
        assert np.array_equal(project.tracks[1].poses(), second, equal_nan=True)
