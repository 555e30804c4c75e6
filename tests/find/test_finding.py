from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.find.examples import Cutting, most_varied
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.presentation import Presentation
from rgbtrack.project import edits
from rgbtrack.project.camera_choice import CameraChoice
from rgbtrack.project.document import Document
from rgbtrack.project.finding import Finder
from rgbtrack.project.jobs import Job, carry_out
from rgbtrack.project.new_clip import NewClip
from rgbtrack.project.project import Project
from rgbtrack.project.review import Reason, review
from rgbtrack.project.template import Template
from rgbtrack.tracking.results import Result, State
from tests.scenes import CAMERA, Footage, drift, gap, painted, pose
from tests.strategies import cameras, fisheyes, generators, poses

LATE = [pose(x=2.0), *drift(4, x=(0.08, 0.1), z=(0.65, 0.65), turn=(-0.6, -0.5))]


@pytest.fixture(scope="module")
def template(doubtful_original):
    """None of its frames is `tracking`, so its one mask and the mesh must do."""
    with Project.open(doubtful_original, read_only=True) as project:
        template = Template.of(project)
    settings = template.document.settings.but(keep_confidence=0.9)
    return replace(template, path=None, document=template.document.but(settings=settings))


def test_clips_are_tracked_with_no_seed_and_a_bad_one_stops_none(run, symmetric, tmp_path):
    with Project.open(symmetric) as project:
        own, [block] = project.document.clip.path, [trimesh.load(project.document.object(1).mesh.path, force="mesh")]
    clips, out, half = tmp_path / "clips", tmp_path / "out", CAMERA.resized(320, 240)
    late = Footage(tmp_path / "late", LATE, meshes=[painted(block)], camera=half, room=1)
    late.film(clips / "a/video.mp4")
    Footage(tmp_path / "other", drift(2), meshes=[painted(block, (40, 200, 60))], room=2).film(clips / "b/video.mp4")
    Footage(tmp_path / "wide", drift(1), camera=replace(CAMERA, height=224)).film(clips / "wide.mp4")
    (clips / "bad.mp4").write_bytes(b"garbage " * 100)

    status, table, _ = run("track", clips, own, "--like", symmetric, "-o", out)
    rows = {line.split()[0].removeprefix(f"{out}/"): line for line in table.splitlines()[1:]}
    assert status == 2
    assert "bad.mp4" in rows["bad.rgbtrack"]
    assert "--centre-crop" in rows["wide.rgbtrack"]
    assert "2 lost (check frames 0–1). It was not found" in rows["b_video.rgbtrack"]
    assert sorted(file.name for file in out.iterdir()) == ["a_video.rgbtrack", "b_video.rgbtrack", "rgb.rgbtrack"]
    with Project.open(out / "a_video.rgbtrack") as project, Project.open(out / "rgb.rgbtrack") as first:
        track = project.tracks[1]
        assert track.where(State.TRACKING).tolist() == [False, *[True] * 4]
        assert np.allclose(track.poses()[1:, :3, 3], np.array(LATE)[1:, :3, 3], atol=0.02)
        assert project.document.camera == half
        assert first.document.object(1).search is None


def test_the_same_job_resumes_and_never_takes_over_another_project(template, tmp_path):
    def stop(step):
        if step.activity == "Tracking":
            raise KeyboardInterrupt

    footage = Footage(tmp_path / "late", LATE, room=1)
    job = Job(tmp_path / "late.rgbtrack", new=NewClip(footage.folder, template))
    with pytest.raises(KeyboardInterrupt):
        carry_out(job, stop)
    steps = []
    assert carry_out(job, steps.append).held == 0.8
    assert "Finding" not in {step.activity for step in steps}
    with Project.open(job.path) as project:
        footage.check(project, range(1, 5))
    before = job.path.read_bytes()
    assert carry_out(job, stop).held == 0.8
    for other, cause in (
        (NewClip(Footage(tmp_path / "other", drift(1)).folder, template), "another clip"),
        (NewClip(footage.folder, template, CameraChoice(60.0)), "another camera"),
    ):
        assert cause in carry_out(replace(job, new=other), stop).failure
    assert job.path.read_bytes() == before


def test_a_stretch_in_which_it_was_lost_is_searched_again(template, tmp_path):
    footage, finder = Footage(tmp_path / "set", drift(7, x=(0, 0.02)), room=2), Finder(template)
    (project := NewClip(footage.folder, template).project()).edit(edits.set_z_range, 1, 0.8, 2)
    finder.seed(project)
    assert "outside the distance interval" in project.document.object(1).search.remark
    assert [doubt.reason for doubt in review(project.tracks)] == [Reason.NOT_FOUND]

    seed = footage.project().document.object(1).seeds[0]
    project.edit(edits.set_z_range, 1, 0.1, 2)
    project.edit(edits.take_find, 1, project.document.object(1).search.but(found=(0,), searches_left=1), {0: seed})
    results = [Result(0, State.TRACKING, 1, seed.pose), *(Result(frame, State.LOST) for frame in range(1, 7))]
    project.overwrite("tracking", 1, results, lambda document: document.with_object(_fresh(document.object(1))))
    assert finder.seed_again(project)
    project.track()
    footage.check(project, range(7))
    assert not finder.seed_again(project)


def _fresh(thing):
    return thing.but(coverage=thing.coverage.but(stale=thing.absent))


@pytest.mark.parametrize("count", [1, 3])
def test_each_copy_gets_a_thing_of_its_own_and_one_too_many_is_named(template, tmp_path, count):
    places = [pose(x=-0.12)], [pose(x=0.12, turn=0.8)]
    project = NewClip(Footage(tmp_path / "set", *places, room=1).folder, template).project()
    for _ in range(count - 1):
        project.edit(edits.copy_object, 1)
    Finder(template).seed(project)
    found = [seed.pose for thing in project.document.objects for seed in thing.seeds.values()]
    assert sum(min(gap(own, place) for own in found) < 0.15 for [place] in places) == min(count, 2)
    reasons = {doubt.reason for doubt in review(project.tracks)}
    assert (Reason.ANOTHER in reasons, Reason.NOT_FOUND in reasons) == (count == 1, count == 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--click", "1,1", "-o", "out"), "--click does not apply"),
        (("-o", "out.csv"), "names a folder"),
        ((), "a folder for the projects"),
        (("--camera", "missing.txt", "-o", "out"), "missing.txt"),
    ],
)
def test_what_does_not_go_with_like_is_refused_at_once(run, doubtful, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    status, _, message = run("track", "clip.mp4", "--like", doubtful, *options)
    assert (status, cause in message, (tmp_path / "out").exists()) == (2, True, False)


def test_an_object_that_was_never_marked_cannot_be_found(run, doubtful, tmp_path):
    with Project.open(doubtful) as project:
        project.edit(edits.copy_object, 1)
    assert "what thing 2 looks like" in run("track", "clip.mp4", "--like", doubtful, "-o", tmp_path / "out")[2]


@given(cameras | fisheyes, st.integers(0, 3), st.integers(0, 3))
def test_a_projects_camera_turns_with_the_next_clip(camera, first, second):
    def held(turns):
        turned = camera
        for _ in range(turns):
            turned = turned.turned()
        return turned, Presentation((camera.width, camera.height), quarter_turns=turns)

    choice = CameraChoice.of_project(Document.model_construct(camera=held(first)[0]), held(first)[1], "")
    found, expected = choice.fitted(held(second)[1]), held(second)[0]
    assert np.allclose(found.matrix, expected.matrix)
    assert (found.distortion, found.width, found.fisheye) == (expected.distortion, expected.width, expected.fisheye)


@given(generators)
def test_a_cutting_shows_the_region_wherever_it_lies(random):
    (top, left), (height, width) = random.integers(0, 90, 2), random.integers(10, 200, 2)
    mask = np.zeros((100, 140), bool)
    mask[top : top + height, left : left + width] = True
    cutting = Cutting.around(np.dstack([mask * np.uint8(255)] * 3), Region.from_mask(mask))
    assert cutting.image[cutting.mask].mean() > 235
    assert max(cutting.mask.any(axis=0).mean(), cutting.mask.any(axis=1).mean()) > 0.8


@given(st.lists(poses, min_size=1, max_size=9), generators)
def test_views_are_chosen_once_each_and_the_best_first(views, random):
    chosen = most_varied(views, merits := random.integers(0, 3, len(views)), 5)
    assert (len(set(chosen)), merits[chosen[0]]) == (min(5, len(views)), merits.max())
