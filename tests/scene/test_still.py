import json
import shutil
import sys

import cv2
import numpy as np
import pytest

from rgbtrack.export.output import export
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.transforms import changed, make_pose, rotation_from_vector
from rgbtrack.project import edits
from rgbtrack.project.document import CameraSource, Seed
from rgbtrack.project.events import change_at
from rgbtrack.project.project import Project
from rgbtrack.project.spans import Spans
from rgbtrack.project.summary import STILL, Summary
from rgbtrack.tracking.results import VOUCHED, State
from tests.scenes import CAMERA, CARTON, Footage, box, drift, errors, pose, read_csv

COUNT, HIDDEN = 26, range(12, 14)
ON_THE_TABLE = make_pose(rotation_from_vector(np.array([0, 0.5, 0])), (0, -CARTON.extents[1] / 2, 0))
POST = box(0.1, 0.5, 0.004)  # of the carton's own colour


def table():
    rng = np.random.default_rng(0)
    pattern = sum(
        cv2.resize(rng.normal(size=(n, n, 1)) + rng.normal(0, 0.3, (n, n, 3)), (1024, 1024)) for n in (60, 160)
    )
    corners = np.array([[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1.0]])
    faces, uv = np.array([[0, 1, 2], [0, 2, 3]], np.int32), (corners[:, ::2].astype(np.float32) + 1) / 2
    return Mesh(0.8 * corners, faces, None, uv * 0.999, np.clip(110 + 40 * pattern, 0, 255).astype(np.uint8))


def orbit(folder, places=lambda _: ON_THE_TABLE):
    """The camera goes a third of the way round a carton, and past a post. `places` gives each `world_from_object`."""
    cameras = [pose(y=0.04, z=0.6, turn=turn, tilt=0.65) for turn in np.linspace(-1, 1.08, COUNT)]
    cameras = [make_pose(np.eye(3), (0.02 * np.sin(n / 3), 0, 0)) @ camera for n, camera in enumerate(cameras)]
    post = make_pose(rotation_from_vector(np.array([0, -0.04, 0])), (0, -0.25, 0)) @ make_pose(np.eye(3), (0, 0, -0.25))
    tracks = [camera @ places(n) for n, camera in enumerate(cameras)], cameras, [c @ post for c in cameras]
    footage = Footage(folder, *tracks, meshes=[CARTON, table(), POST])
    footage.tracks = tracks[:1]
    return footage


def tracked_still(footage):
    project = footage.project()
    project.edit(edits.set_still)
    project.track()
    return project


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return orbit(tmp_path_factory.mktemp("orbit"))


@pytest.fixture(scope="module")
def original(footage):
    with footage.project() as project:
        project.save_as(footage.folder / "original.rgbtrack")
        project.track()
        return project.path


@pytest.fixture
def project(original, request):
    with Project.open(original, read_only=True) as project:
        project.save_as(original.with_stem(request.node.name))
        yield project


def test_the_switch_is_suggested_and_then_places_the_object_where_it_is_hidden(project, footage, run, tmp_path):
    assert STILL in Summary.of(project.tracks[1]).notes
    assert not project.tracks[1].where(State.TRACKING)[HIDDEN].any()
    project.close()
    status, said, _ = run("track", project.path, "--still", "-o", tmp_path / "poses.csv")
    rows = read_csv(tmp_path / "poses.csv")
    assert status == 0
    assert "looks still" not in said
    assert "check frames" not in said
    assert {rows[n]["state"] for n in HIDDEN} == {"placed"}
    assert {row["state"] for row in rows[:10] + rows[16:]} == {"tracking"}
    misses = errors([row["pose"] for row in rows], footage.tracks[0])
    assert (misses < (4, 0.4)).all()
    assert (misses <= np.array([(row["error_mm"], row["error_deg"]) for row in rows], float)).all()


def test_formats_of_poses_carry_placed_frames_and_masks_leave_them_out(project, tmp_path):
    project.edit(edits.set_still)
    project.track()
    for format, name in (("tum", "poses.txt"), ("masks", "masks"), ("bop", "bop")):
        export(project, format, tmp_path / name)
    track = project.tracks[1]
    assert len(np.loadtxt(tmp_path / "poses.txt")) == COUNT
    assert sorted(int(file.stem) for file in tmp_path.glob("masks/*.png")) == [
        *np.flatnonzero(track.where(State.TRACKING))
    ]
    infos = json.loads(next(tmp_path.glob("bop/test/*/scene_gt_info.json")).read_text())
    assert max(infos[str(n)][0]["visib_fract"] for n in HIDDEN) < 0.1
    assert infos["0"][0]["visib_fract"] > 0.9
    assert not track.approvable_in(HIDDEN)
    assert {change_at(project, 1, int(frame)).event.check.name for frame in track.changes()} == {"visible share"}


def test_approved_frames_and_a_placed_seed_stay_in_a_still_scene(project, footage):
    given = changed(footage.tracks[0][20], np.array([0, 0.03, 0, 0.01, 0, 0]), CARTON.diameter)
    before = project.tracks[1].poses()
    project.edit(edits.set_approved, 1, Spans.of(range(2, 6)))
    project.edit(edits.set_seed, 1, 20, Seed.of(given))
    project.edit(edits.set_still)
    project.track()
    track = project.tracks[1]
    assert np.array_equal(track.poses()[2:6], before[2:6])
    assert np.array_equal(track.pose(20), given)
    assert track.where(State.PLACED)[HIDDEN].all()
    assert (errors(track.poses(), footage.tracks[0]) <= track.errors()).all()


def test_the_scene_gives_a_guessed_focal_length(footage):
    project = footage.project()
    project.edit(edits.set_camera, CAMERA.with_focal(1.15), CameraSource.FIELD_OF_VIEW)
    project.edit(edits.set_still)
    project.track()
    track = project.tracks[1]
    assert project.document.camera.fx == pytest.approx(CAMERA.fx, rel=0.015)
    assert track.where(State.PLACED)[HIDDEN].all()
    assert (errors(track.poses(), footage.tracks[0]) <= track.errors()).all()


@pytest.mark.parametrize("change", [(0, 0, 0, 0.4, 0, 0), (0, 0, 0, 0.1, 0, 0), (0, 0.35, 0, 0, 0, 0)])
def test_an_object_that_was_moved_while_it_was_hidden_is_named_and_tracked_as_usual(tmp_path, change):
    moved = changed(ON_THE_TABLE, np.array(change, float), CARTON.diameter)
    footage = orbit(tmp_path, lambda n: moved if n > HIDDEN[0] else ON_THE_TABLE)
    project = tracked_still(footage)
    assert "It moves in the scene: on frames" in project.tracks[1].notes[0]
    assert not project.tracks[1].where(State.PLACED).any()
    footage.check(project, [*range(9), *range(19, COUNT)], tolerance=0.03)


def test_an_object_that_was_taken_away_is_not_placed_on_the_empty_table(tmp_path):
    gone = make_pose(np.eye(3), (0, 1, 0)) @ ON_THE_TABLE
    track = tracked_still(orbit(tmp_path, lambda n: gone if n > HIDDEN[0] else ON_THE_TABLE)).tracks[1]
    assert "It moves in the scene" in track.notes[0]
    assert not track.where(State.TRACKING, State.PLACED)[HIDDEN[0] :].any()


def test_a_camera_that_only_turns_needs_no_parallax(tmp_path):
    def cover(index, image):
        image[80:220, 140:260] = 90 if index == 4 else image[80:220, 140:260]

    cameras = [
        make_pose(rotation_from_vector(np.array([0, a, 0]))) @ pose(y=0.04, z=0.6, tilt=0.65)
        for a in np.linspace(-0.05, 0.05, 8)
    ]
    footage = Footage(tmp_path, [c @ ON_THE_TABLE for c in cameras], cameras, meshes=[CARTON, table()], alter=cover)
    footage.tracks = footage.tracks[:1]
    track = tracked_still(footage).tracks[1]
    assert "".join(track.state(n)[0] for n in range(8)) == "ttttpttt"
    assert (errors(track.poses(), footage.tracks[0]) < (3, 0.5)).all()


def test_without_a_path_the_object_is_tracked_as_usual(tmp_path):
    def blank(index, image):
        image[~masks[index]] = 70

    poses = [pose(turn=turn) for turn in (0.5, 0.55, 0.6)]
    masks = [Footage(tmp_path / str(n), [one]).mask(0) for n, one in enumerate(poses)]
    footage = Footage(tmp_path / "clip", poses, alter=blank)
    project = tracked_still(footage)
    assert "The camera's path was not found" in project.tracks[1].notes[0]
    footage.check(project, range(3), tolerance=0.03)


def test_if_colmap_fails_that_is_said_and_no_work_is_lost(project, footage, monkeypatch, tmp_path):
    (tmp_path / "pycolmap.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    project.edit(edits.set_still)
    project.track()
    assert "COLMAP stopped with status 1 (ImportError)" in project.tracks[1].notes[0]
    assert "pycolmap" not in sys.modules
    footage.check(project, range(9))


def test_from_a_fixed_camera_an_object_that_is_never_seen_again_is_not_placed(tmp_path):
    camera, gone = pose(y=0.04, z=0.6, tilt=0.65), make_pose(np.eye(3), (0, 1, 0)) @ ON_THE_TABLE
    footage = Footage(
        tmp_path, [camera @ ON_THE_TABLE] * 3 + [camera @ gone] * 3, [camera] * 6, meshes=[CARTON, table()]
    )
    footage.tracks = footage.tracks[:1]
    assert tracked_still(footage).tracks[1].where(*VOUCHED).tolist() == [True] * 3 + [False] * 3


def test_an_object_that_moves_leaves_the_other_placed_and_under_the_same_camera(tmp_path):
    camera = pose(y=0.04, z=0.6, tilt=0.65)
    resting, moving = (
        [camera @ make_pose(np.eye(3), (-0.13, 0, 0)) @ ON_THE_TABLE] * 8,
        drift(8, x=(0.06, 0.12), turn=(0.3, 1.3), z=(0.45, 0.45)),
    )
    footage = Footage(tmp_path, resting, moving, [camera] * 8, meshes=[CARTON, CARTON, table()])
    footage.tracks = footage.tracks[:2]
    project = footage.project()
    project.edit(edits.set_camera, CAMERA.with_focal(1.04), CameraSource.ESTIMATE)
    project.edit(edits.set_still)
    project.track()
    assert ["It moves" in "".join(track.notes) for track in project.tracks.values()] == [False, True]
    assert np.ptp(project.tracks[1].poses(), axis=0).max() < 1e-3
    for track, truth in zip(project.tracks.values(), footage.tracks, strict=True):
        ours = project.document.camera.project(track.poses()[:, :3, 3])
        assert abs(ours - CAMERA.project(np.array(truth)[:, :3, 3])).max() < 1


def test_a_cover_that_the_witness_takes_for_the_object_gets_no_mask(project, footage, tmp_path):
    shutil.copytree(footage.folder / "rgb", tmp_path / "rgb")
    image = cv2.imread(name := str(tmp_path / "rgb/0005.png"))
    cv2.imwrite(name, cv2.rectangle(image, (140, 80), (260, 220), (90, 90, 90), -1))
    project.relink(project.document.clip, tmp_path / "rgb")
    project.edit(edits.set_seed, 1, 0, footage.project().document.object(1).seeds[0])
    project.edit(edits.set_still)
    project.track()
    assert [project.result(1, n).state for n in (4, 5, 6)] == [State.TRACKING, State.PLACED, State.TRACKING]
    assert project.result(1, 5).visible_mask is None


def test_depth_sets_the_distances_in_a_still_scene(project, footage):
    project.edit(edits.set_depth, footage.folder / "depth", 1.03)
    project.edit(edits.set_still)
    project.track()
    assert np.allclose(project.tracks[1].poses()[:, 2, 3] / np.array(footage.tracks[0])[:, 2, 3], 1.028, atol=0.006)


def test_the_scene_does_not_vouch_for_a_wrong_seed(project, footage):
    wrong = changed(footage.tracks[0][20], np.array([0, 0, 1.5, 0.8, 0, 0]), CARTON.diameter)
    project.edit(edits.set_seed, 1, 20, Seed.of(wrong))
    project.edit(edits.set_still)
    project.track()
    assert project.tracks[1].state(20) is State.RECOVERING
    assert "on frames 20 it is not where" in "".join(project.tracks[1].notes)


def test_the_scene_does_not_lift_a_doubt_about_the_whole_clip(project, monkeypatch):
    monkeypatch.setattr("rgbtrack.tracking.solution.fits_better_mirrored", lambda *_: True)
    project.edit(edits.set_still)
    project.track()
    assert not project.tracks[1].where(*VOUCHED).any()
