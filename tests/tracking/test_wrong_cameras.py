"""Lenses, and calibrations and depth that the footage contradicts."""

import json
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

from rgbtrack.export.output import export
from rgbtrack.geometry.camera import Camera
from rgbtrack.project import edits
from rgbtrack.project.events import change_at
from rgbtrack.project.project import Project
from rgbtrack.tracking.camera_check import objection_to
from rgbtrack.tracking.results import State
from rgbtrack.tracking.zoom import Background
from tests.scenes import CAMERA, CARTON, Footage, drift, gap, read_csv

NEAR = drift(8, x=(-0.1, 0.1), y=(0.03, -0.03), z=(0.42, 0.45), turn=(0.4, 1.1))
BARREL = replace(CAMERA, distortion=(-0.3, 0.08, 0, 0, 0))


def tracked_with(footage, camera):
    footage.camera, true = camera, footage.camera
    mask = np.array(PIL.Image.open(footage.folder / "masks/0000.png"))
    project, footage.camera = footage.project(mask=mask), true
    project.track()
    return project


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        (replace(CAMERA, fx=250, fy=250), "focal length of about"),
        (replace(CAMERA.resized(480, 360), width=400, height=300), "picture of about 479×359"),
    ],
)
def test_a_contradicted_camera_gives_no_tracking_frame(tmp_path, camera, cause):
    with tracked_with(Footage(tmp_path, NEAR), camera) as project:
        project.save_as(tmp_path / "p.rgbtrack")
    with Project.open(tmp_path / "p.rgbtrack") as project:
        track = project.tracks[1]
        assert cause in track.verdict.notes[0]
        assert not track.where(State.TRACKING).any()
        assert track.confidences().max() == project.result(1, 3).confidence == 0.5
        project.edit(edits.set_settings, project.document.settings.but(check_camera=False))
        assert track.where(State.TRACKING).any()
        assert project.plan().steps == 0


def test_a_crop_is_not_taken_for_another_resolution(tmp_path):
    footage = Footage(tmp_path, NEAR, camera=replace(CAMERA, cx=239.5, cy=179.5))
    with tracked_with(footage, footage.camera) as project:
        footage.check(project, range(8))


def test_the_frames_after_a_zoom_are_not_tracking(tmp_path):
    def zoom(index, image):
        scale = np.interp(index, (3, 8), (1, 1.25))
        image[:] = cv2.warpAffine(image, cv2.getRotationMatrix2D((CAMERA.cx, CAMERA.cy), 0, scale), (400, 300))

    footage = Footage(tmp_path, drift(12, x=(-0.05, 0.05), turn=(0.4, 0.9)), alter=zoom)
    with tracked_with(footage, CAMERA) as project:
        footage.check(project, range(4))
        assert "zoom" in project.tracks[1].verdict.notes[0]
        assert "camera" in change_at(project, 1, int(project.tracks[1].changes()[0])).event.check.name


def test_an_arm_that_comes_closer_before_a_still_background_is_no_zoom():
    random = np.random.default_rng(0)
    points, looks = (
        random.uniform(0, 300, (3, 60, 2)).astype(np.float32),
        random.integers(0, 256, (3, 60, 32), np.uint8),
    )
    table, arm, sleeve = range(3)
    shown = {table: 1, arm: 1}, {arm: 1.1, sleeve: 1}, {table: 1, sleeve: 1.02}
    backgrounds = {
        frame: Background(
            np.vstack([points[n] * size for n, size in own.items()]), np.vstack(looks[list(own)]), 400 * 300, 1
        )
        for frame, own in enumerate(shown)
    }
    assert backgrounds[0].growth_to(backgrounds[1])[0] == pytest.approx(np.log(1.1))
    assert objection_to(CAMERA, [], backgrounds, 0) is None


def test_an_object_that_comes_closer_is_no_zoom(tmp_path):
    footage = Footage(tmp_path, drift(10, z=(0.55, 0.36)))
    with tracked_with(footage, CAMERA) as project:
        footage.check(project, range(10))


@pytest.mark.parametrize("rectified", [False, True])
def test_of_a_ros_files_two_readings_the_one_that_fits_is_taken(tmp_path, run, rectified):
    flat = replace(CAMERA, fx=362, fy=380)
    Footage(tmp_path, NEAR, camera=flat if rectified else BARREL)
    info = {"k": CAMERA.matrix.tolist(), "d": BARREL.distortion, "p": (flat.matrix @ np.eye(3, 4)).tolist()}
    (tmp_path / "info.json").write_text(json.dumps(info))
    status, summary, _ = run("track", tmp_path, "--camera", tmp_path / "info.json", "-o", tmp_path / "poses.csv")
    assert (status, "P is used" in summary) == (0, rectified)
    rows = read_csv(tmp_path / "poses.csv")
    assert [(row["state"], gap(row["pose"], true) < 0.1) for row, true in zip(rows, NEAR, strict=True)] == [
        ("tracking", True)
    ] * 8


def test_a_fisheye_is_tracked_far_off_its_axis_and_exported(tmp_path):
    lens = Camera(210, 210, 199.5, 149.5, 400, 300, (0.04, -0.01, 0.002, 0), fisheye=True)
    footage = Footage(tmp_path / "set", drift(8, x=(0.18, 0.24), z=(0.27, 0.25)), camera=lens)
    with tracked_with(footage, lens) as project:
        footage.check(project, range(8))
        for format in ("masks", "bop"):
            export(project, format, tmp_path / format)
    # By OpenCV alone: the drawn carton's outline must be where its corners project.
    corners, zero = CARTON.vertices @ footage.tracks[0][7][:3, :3].T + footage.tracks[0][7][:3, 3], np.zeros(3)
    pixels = cv2.fisheye.projectPoints(corners[None], zero, zero, lens.matrix, np.array(lens.distortion))[0][0]
    found = np.argwhere(np.array(PIL.Image.open(tmp_path / "masks/0007.png")))[:, ::-1]
    assert np.allclose([found.min(axis=0), found.max(axis=0)], [pixels.min(axis=0), pixels.max(axis=0)], atol=3)
    flat = tmp_path / "bop/test/000001"
    mask, picture = (np.array(PIL.Image.open(flat / name)) for name in ("mask/000000_000000.png", "rgb/000000.png"))
    expected = np.array(PIL.Image.open(footage.folder / "rgb/0000.png"))[footage.mask(0)].mean(axis=0)
    assert picture[mask > 0].mean(axis=0) == pytest.approx(expected, abs=8)


@pytest.mark.parametrize("option", ["--depth", "--scale-from"])
def test_depth_in_another_unit_is_named_and_can_be_stated(tmp_path, run, option):
    Footage(tmp_path, NEAR[:3])
    for file in (tmp_path / "depth").iterdir():
        PIL.Image.fromarray(np.array(PIL.Image.open(file)) * 4).save(file)
    words = [
        "track",
        tmp_path,
        option,
        tmp_path / ("depth" if option == "--depth" else "depth/0000.png"),
        "-o",
        tmp_path / "p.csv",
    ]
    status, _, message = run(*words)
    assert (status, "contradicts the mesh" in message, "--depth-unit" in message) == (2, True, True)
    assert run(*words, "--depth-unit", 0.25)[0] == 0
    assert gap(read_csv(tmp_path / "p.csv")[2]["pose"], NEAR[2]) < 0.08


def test_depth_that_contradicts_the_mesh_is_named(tmp_path):
    footage = Footage(tmp_path, NEAR[:3], file_mesh=CARTON.scaled(1.25))
    with footage.project() as project:
        project.edit(edits.set_depth, tmp_path / "depth")
        project.track()
        assert "0.80 times as far" in project.tracks[1].verdict.notes[0]
