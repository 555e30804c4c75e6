"""Projects of format 2, over files that were misread when they were saved."""

import json
import sqlite3
from contextlib import closing

import cv2
import numpy as np
import PIL.Image
import pytest

from rgbtrack.demo.scene import Scene
from rgbtrack.demo.shapes import backdrop
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project.media import Media
from rgbtrack.project.project import Project
from rgbtrack.tracking.results import State
from tests import videos
from tests.inputs.test_mesh_features import Gltf, quantised
from tests.project.test_file import saved, sql
from tests.scenes import CAMERA, CARTON, gap, pose

SCENE = Scene(CAMERA, backdrop(400, 300), [CARTON])
SEEDED, ELSEWHERE = (SCENE.picture([where])[0] for where in (pose(), pose(x=0.15, turn=2)))


def old_project(clip, frames=6, seed=0, mesh=None, **changes):
    """The saved one of six frames, pointed at other files. Frames 0 to 2 are tracked, 1 is approved, and 4 absent."""
    if mesh is None:
        CARTON.to_trimesh().export(mesh := clip.parent / "thing.glb")
    with closing(sqlite3.connect(path := saved(clip.parent, 2))) as database, database:
        for step, text in database.execute("SELECT step, document FROM history").fetchall():
            document = json.loads(text) | {"frame_count": frames, "clip": json.loads(Media.of(clip).model_dump_json())}
            for thing in document["objects"]:
                thing["mesh"] = json.loads(Media.of(mesh).model_dump_json())
                thing["seeds"] = dict(zip([seed], thing["seeds"].values(), strict=False))
            database.execute("UPDATE history SET document = ? WHERE step = ?", (json.dumps(document | changes), step))
    return path


def states(project):
    return "".join(project.tracks[1].state(frame)[0] for frame in range(project.document.frame_count))


def under_the_mask(project):
    [(frame, seed)] = project.document.object(1).seeds.items()
    image = read_frame(project.clip, frame).image
    return image[seed.mask.to_mask(*image.shape[1::-1])].mean(axis=0)


@pytest.fixture(scope="module")
def carton_colour():
    return SEEDED[SCENE.picture([pose()])[1] > 0].mean(axis=0)


def test_a_clip_that_was_read_rightly_keeps_everything(tmp_path):
    with Project.open(old_project(videos.record(tmp_path / "a.mp4", [SEEDED] * 6))) as project:
        assert (states(project), project.document.is_read_the_old_way) == ("tttlap", False)
        assert project.result(1, 3).event


def test_the_frames_that_an_edit_list_hides_are_dropped(tmp_path):
    clip = videos.trim(videos.record(tmp_path / "a.mp4", [SEEDED] * 24), 9, 5)
    with Project.open(old_project(clip, frames=13)) as project:
        assert states(project) == "tttla"
        for _ in range(20):
            project.undo()
        assert project.document.frame_count == 5


@pytest.mark.parametrize("second", [False, True])
def test_a_seed_stays_on_its_picture_of_two_with_one_stamp(tmp_path, carton_colour, second):
    recordings = [[SEEDED] * 6, [ELSEWHERE] * 6][:: -1 if second else 1]
    with Project.open(old_project(videos.join(tmp_path / "a.ts", *recordings), seed=2)) as project:
        assert (project.document.frame_count, list(project.document.object(1).seeds)) == (12, [8 if second else 2])
        assert under_the_mask(project) == pytest.approx(carton_colour, abs=4)
        assert states(project).count("t") == 1
        assert not project.document.object(1).approved


def test_poses_hold_when_a_calibrated_picture_is_stretched(tmp_path, carton_colour):
    with Project.open(old_project(videos.record(tmp_path / "a.mp4", [SEEDED] * 6, pixel_aspect=(3, 2)))) as project:
        camera = project.document.camera
        assert (camera.width, camera.fx, camera.fy, camera.cx) == (600, 600, 400, 299.5)
        assert (states(project), bool(project.document.object(1).approved)) == ("tttlap", True)
        assert under_the_mask(project) == pytest.approx(carton_colour, abs=4)
        assert project.result(1, 2).visible_mask.centroid[0] == pytest.approx(299.5, abs=5)


def test_they_do_not_if_the_camera_was_guessed(tmp_path):
    clip = videos.record(tmp_path / "a.mp4", [SEEDED] * 6, pixel_aspect=(3, 2))
    with Project.open(old_project(clip, camera_source="field of view")) as project:
        assert (project.document.camera.fx, project.document.camera.fy) == pytest.approx((600, 600))
        assert states(project) == "rpppap"


def test_a_mask_is_mirrored_with_its_picture_and_registered_again(tmp_path):
    """The old reading was this picture with top and bottom exchanged, and the saved mask lies on that."""
    truth = np.diag([1.0, -1, 1, 1]) @ pose() @ np.diag([1.0, -1, 1, 1])
    shown = SCENE.picture([truth])[0]
    clip = videos.record(tmp_path / "a.mp4", [shown[:, ::-1]] * 6, matrix=videos.LEFT_RIGHT)
    with Project.open(old_project(clip)) as project:
        assert states(project) == "rpppap"
        silhouette = SCENE.picture([pose()])[1][::-1] > 0
        assert np.mean(project.document.object(1).seeds[0].mask.to_mask(400, 300) != silhouette) < 0.002
        project.track()
        assert project.tracks[1].state(2) is State.TRACKING
        assert gap(project.tracks[1].pose(2), truth) < 0.1


@pytest.mark.parametrize(("seed", "expected"), [(2, "pta"), (3, "pra")], ids=["on colour", "on depth"])
def test_marks_follow_their_frames_when_depth_images_are_left_out(tmp_path, seed, expected):
    (folder := tmp_path / "mixed").mkdir()
    for index in range(3):
        PIL.Image.fromarray(SEEDED).save(folder / f"{index}-color.png")
        PIL.Image.fromarray(np.ones((300, 400), np.uint16)).save(folder / f"{index}-depth.png")
    with Project.open(old_project(folder, seed=seed)) as project:
        assert (states(project), list(project.document.object(1).seeds)) == (expected, [1])


def test_what_was_tracked_on_dark_or_interlaced_frames_goes_stale_unless_approved(tmp_path):
    (folder := tmp_path / "deep/rgb").mkdir(parents=True)
    for index in range(6):
        cv2.imwrite(str(folder / f"{index}.png"), SEEDED.astype(np.uint16) << 4)
    for clip in (folder, videos.record(tmp_path / "a.mp4", [SEEDED] * 6, fields="tff")):
        with Project.open(old_project(clip)) as project:
            assert states(project) == "ttppap"


def test_what_was_tracked_with_a_misread_mesh_goes_stale(tmp_path):
    (mesh := tmp_path / "two.obj").write_text("v 0 0 0\nv .1 0 0\nv 0 .1 0\nf -3 -2 -1\nv 0 0 .1\nf -3 -2 -1\n")
    with Project.open(old_project(videos.record(tmp_path / "a.mp4", [SEEDED] * 6), mesh=mesh)) as project:
        assert states(project) == "rpppap"
        assert "misread two.obj" in project.tracks[1].notes[0]


def test_a_scale_that_made_up_for_a_misread_mesh_is_dropped(tmp_path):
    quantised(file := Gltf(tmp_path))
    path = old_project(videos.record(tmp_path / "a.mp4", [SEEDED] * 6), mesh=file.read().path)
    sql(path, """UPDATE history SET document = replace(document, '"scale": 1.0', '"scale": 0.00003')""")
    with Project.open(path) as project:
        assert project.document.object(1).scale == 1


def test_it_waits_for_a_missing_clip_and_a_reader_changes_nothing(tmp_path):
    path = old_project(clip := videos.trim(videos.record(tmp_path / "a.mp4", [SEEDED] * 24), 9, 5), frames=13)
    clip = clip.rename(tmp_path / "moved.mp4")
    with Project.open(path) as project:
        assert project.document.frame_count == 13
    clip, before = clip.rename(tmp_path / "a.mp4"), path.read_bytes()
    with Project.open(path, read_only=True) as project:
        assert project.document.frame_count == 5
    assert path.read_bytes() == before
    clip = clip.rename(tmp_path / "moved.mp4")
    with Project.open(path) as project:
        project.relink(project.document.clip, clip)
        assert project.document.frame_count == 5
