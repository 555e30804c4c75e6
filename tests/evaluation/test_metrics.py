"""Cases worked out by hand, on a flat square of 0.2 m seen from 1 m with a focal length of 500."""

import json
import math
import shutil
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.errors import InputError
from rgbtrack.evaluation.errors import ErrorMeter
from rgbtrack.evaluation.recalls import summarise
from rgbtrack.evaluation.trajectories import read_poses
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.symmetry import Symmetry
from rgbtrack.geometry.transforms import make_pose
from tests.scenes import CARTON, Footage, pose
from tests.strategies import saved

SQUARE = Mesh(
    np.array([(-0.1, -0.1, 0), (0.1, -0.1, 0), (0.1, 0.1, 0), (-0.1, 0.1, 0)]),
    np.array([(0, 1, 2), (0, 2, 3)], np.int32),
)
DIAMETER = 0.2 * math.sqrt(2)
CAMERA = Camera(500, 500, 159.5, 119.5, 320, 240)
METER = ErrorMeter(SQUARE, CAMERA, Symmetry())


def flat(x=0.0, z=1.0, roll=0.0):
    return pose(x, 0, z, 0, 0, roll)


def test_a_shift_of_22_mm():
    errors = METER.measure(flat(x=0.022), flat())
    assert (errors.mssd, errors.add, errors.add_s, errors.translation) == pytest.approx([0.022] * 4)
    assert errors.mspd == pytest.approx(22)  # 11 pixels, doubled for a picture 320 wide
    assert np.allclose(errors.vsd, 1 - 89 / 111)
    figures = summarise({0: errors, 1: None}, {0: 0, 1: 1}, DIAMETER)
    # The VSD of 0.198 passes 7 of the thresholds, the MSSD of 0.078 diameters 9, and the MSPD 6.
    # One frame of two is missed.
    expected = {
        "AR_VSD": 0.35,
        "AR_MSSD": 0.45,
        "AR_MSPD": 0.3,
        "AR": 1.1 / 3,
        "Rec": 1.25 / 3,
        "ADD_AUC": 0.39,
        "translation_mm": 22,
    }
    assert {key: figures[key] for key in expected} == pytest.approx(expected)


def test_distance_counts_in_vsd_only_past_its_tolerance():
    # 50 mm is 0.177 diameters. Past that, only the rim between squares of 100 and 96 pixels is left.
    assert np.allclose(METER.measure(flat(z=1.05), flat()).vsd, [1] * 3 + [1 - 0.96**2] * 7)


def test_what_the_depth_shows_to_be_hidden_is_left_out():
    scene = np.zeros((240, 320))
    scene[:, 160:] = 0.5
    errors = METER.measure(flat(x=0.022), flat(), scene)
    assert np.allclose(errors.vsd, 11 / 50)
    assert np.allclose(errors.vsd_unoccluded, 22 / 111)


def test_a_quarter_turn_with_and_without_symmetry():
    errors = METER.measure(flat(roll=math.pi / 2), flat())
    assert (errors.mssd, errors.add, errors.add_s, errors.rotation, errors.mspd) == pytest.approx(
        (0.2, 0.2, 0, 90, 200)
    )
    assert summarise({0: errors}, {0: 0}, DIAMETER)["ADD-S_AUC"] == pytest.approx(1)
    errors = ErrorMeter(SQUARE, CAMERA, Symmetry.about(np.array([0, 0, 1.0]), 4, None)).measure(
        flat(roll=math.pi / 2), flat()
    )
    assert (errors.mssd, errors.mspd, errors.rotation) == pytest.approx((0, 0, 0), abs=1e-5)


def test_time_to_recover():
    right, wrong = METER.measure(flat(), flat()), METER.measure(flat(x=0.1), flat())
    errors = {0: right, 1: None, 2: wrong, 3: None, 4: right, 5: None, 20: None, 21: right, 22: None}
    figures = summarise(errors, {frame: frame / 10 for frame in errors}, DIAMETER)
    assert (figures["recoveries"], figures["time_to_recover_s"], figures["longest_time_to_recover_s"]) == pytest.approx(
        (2, 0.2, 0.3)
    )


@given(st.sampled_from([",", "\t", ";", ", "]), st.data())
def test_a_trajectory_reads_the_same_however_it_was_saved(tmp_path_factory, between, draw):
    lines = [
        "frame time object state tx ty tz qx qy qz qw",
        "0 0 a tracking 0.5 0 1 0 0 0 1",
        "1 0.1 a recovering 0 0 1 0 0 0 1",
    ]
    (path := tmp_path_factory.getbasetemp() / "saved.csv").write_bytes(
        draw.draw(saved([line.replace(" ", between) for line in lines]))
    )
    assert {frame: found.tolist() for frame, found in read_poses(path, 0.1).items()} == {0: flat(x=0.5).tolist()}


def test_every_form_of_poses_scores_the_same(run, tracked, demo, tmp_path):
    found = []
    for format, written, read in (
        ("csv", "p.csv", "p.csv"),
        ("ob_in_cam", "ob", "ob"),
        ("bop", "set", "set/test/000001"),
    ):
        assert run("export", tracked, "--format", format, "--frames", 0, 9, "-o", tmp_path / written)[0] == 0
        inputs = (
            "--truth",
            demo / "poses.txt",
            "--mesh",
            demo / "carton.glb",
            "--camera",
            demo / "cam_K.txt",
            "--hidden",
            "20-119",
        )
        found.append(json.loads(run("eval", tmp_path / read, *inputs, "--plot", tmp_path / "errors.png")[1]))
    assert found[1:] == [pytest.approx(found[0], abs=2e-4)] * 2
    assert (found[0]["frames"], found[0]["frames_with_pose"]) == (20, 10)
    assert 0.47 < found[0]["AR"] <= 0.5
    assert (tmp_path / "errors.png").stat().st_size > 10_000


def test_files_that_are_numbered_from_1_are_matched_by_the_clip_or_refused(run, demo, tmp_path):
    for frame, matrix in enumerate(np.loadtxt(demo / "poses.txt")):
        np.savetxt(tmp_path / f"{frame + 1:06d}.txt", matrix.reshape(4, 4))
    arguments = [
        "eval",
        demo / "poses.txt",
        "--truth",
        tmp_path,
        "--mesh",
        demo / "carton.glb",
        "--camera",
        demo / "cam_K.txt",
        "--hidden",
        "5-119",
    ]
    assert "--video" in run(*arguments)[2].splitlines()[-1]
    assert json.loads(run(*arguments, "--video", demo / "video.mp4")[1])["translation_mm"] == 0


@pytest.fixture
def bop(tmp_path):
    """A scene with the images 3, 8 and 17, of a patterned carton whose set calls it symmetric, off its origin."""
    footage = Footage(tmp_path / "made", [pose()] * 3)
    (scene := tmp_path / "test/000048").mkdir(parents=True)
    (models := tmp_path / "models").mkdir()
    for kind in ("rgb", "depth"):
        (scene / kind).mkdir()
    for frame, id in enumerate((3, 8, 17)):
        shutil.copy(footage.folder / f"rgb/{frame:04d}.png", scene / f"rgb/{id:06d}.png")
        depth = np.array(PIL.Image.open(footage.folder / f"depth/{frame:04d}.png"))
        PIL.Image.fromarray(depth * 10).save(scene / f"depth/{id:06d}.png")
    shift, turn = make_pose(np.eye(3), (0.2, 0, 0)), np.diag([-1.0, 1, -1, 1])
    replace(CARTON, vertices=CARTON.vertices + shift[:3, 3]).to_trimesh().export(models / "obj_000005.glb")
    symmetry = shift @ turn @ np.linalg.inv(shift)
    truth = pose() @ np.linalg.inv(shift) @ symmetry
    symmetry[:3, 3] *= 1000
    (models / "models_info.json").write_text(json.dumps({"5": {"symmetries_discrete": [symmetry.ravel().tolist()]}}))
    entry = {"obj_id": 5, "cam_R_m2c": truth[:3, :3].ravel().tolist(), "cam_t_m2c": (truth[:3, 3] * 1000).tolist()}
    (scene / "scene_gt.json").write_text(json.dumps({id: [entry] for id in (3, 8, 17)}))
    camera = {"cam_K": footage.camera.matrix.ravel().tolist(), "depth_scale": 0.1}
    (scene / "scene_camera.json").write_text(json.dumps(dict.fromkeys((3, 8, 17), camera)))
    return scene, ["--mesh", models / "obj_000005.glb", "--camera", scene / "scene_camera.json"]


def test_a_bop_set_keeps_its_ids_symmetries_and_depth_scale(run, bop, tmp_path):
    (scene, inputs), project = bop, tmp_path / "p.rgbtrack"
    assert run("track", scene / "rgb", *inputs, "--mask", tmp_path / "made/masks/0000.png", "-o", project)[0] == 0
    for format, name in (("bop-results", "results.csv"), ("csv", "poses.csv"), ("bop", "set")):
        assert run("export", project, "--format", format, "-o", tmp_path / name)[0] == 0
    ids = [line.split(",")[:3] for line in (tmp_path / "results.csv").read_text().splitlines()[1:]]
    assert ids == [["48", id, "5"] for id in ("3", "8", "17")]
    inputs += ["--truth", scene, "--video", scene / "rgb", "--depth", scene / "depth"]
    for poses in ("poses.csv", "set/test/000048"):
        assert json.loads(run("eval", tmp_path / poses, *inputs)[1])["AR"] > 0.9
    assert json.loads(run("eval", tmp_path / "poses.csv", *inputs, "--no-symmetry")[1])["AR"] < 0.4


HEADER = "frame,state,tx,ty,tz,qx,qy,qz,qw\n"


@pytest.mark.parametrize(
    "text", [f"sep=,\n{HEADER}3,tracking,-0.5,0,1,0,0,0,1", f"My poses\n{HEADER}3.0,tracking,−0.5,0,1,0,0,0,1"]
)
def test_a_trajectory_as_a_spreadsheet_leaves_it(tmp_path, text):
    (path := tmp_path / "poses.csv").write_text(text, encoding="utf-8")
    assert read_poses(path, 0.1)[3].tolist() == flat(x=-0.5).tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER, "holds no poses"),
        (f"{HEADER}3,tracking,abc,0,1,0,0,0,1", "number in the column tx, found 'abc'"),
        (f"{HEADER}3.5,tracking,0,0,1,0,0,0,1", "not whole"),
        ("1 0 0 0 0 1 0 0 0 0 1 700 0 0 0 1", "millimetres"),
    ],
)
def test_an_unusable_trajectory_is_refused_by_its_cause(tmp_path, text, cause):
    (path := tmp_path / "poses.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_poses(path, 0.1)
