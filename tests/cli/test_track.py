import json
from dataclasses import replace
from itertools import product

import av
import numpy as np
import PIL.Image
import pytest

from rgbtrack.geometry.transforms import make_pose
from tests.scenes import CAMERA, CARTON, Footage, drift, gap, pose, read_csv

POSES = drift(8, x=(0.08, 0.14), y=(0.04, 0.06), turn=(0.5, 0.8))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return Footage(tmp_path_factory.mktemp("a folder é"), POSES).folder


@pytest.fixture
def track(run, tmp_path):
    def poses(*arguments):
        status, _, message = run("track", *arguments, "-o", tmp_path / "poses.csv")
        assert status == 0, message
        rows = read_csv(tmp_path / "poses.csv")
        assert {row["state"] for row in rows} == {"tracking"}
        return np.array([row["pose"] for row in rows])

    return poses


def worst(found, expected=POSES):
    return max(gap(*pair) for pair in zip(found, expected, strict=True))


def test_a_folder_in_foundationposes_layout_needs_nothing_else(track, folder):
    assert worst(track(folder)) < 0.06


@pytest.mark.parametrize(
    "seed",
    [("--click", "258,180"), ("--box", "215,120,305,235"), ("--click", "300,195", "--exclude", "50,50", "--frame", 7)],
)
def test_from_a_prompt(track, folder, seed):
    assert worst(track(folder, *seed)) < 0.08


def test_from_a_pose(track, folder, tmp_path):
    np.savetxt(tmp_path / "pose.txt", POSES[3])
    assert worst(track(folder, "--pose", tmp_path / "pose.txt", "--frame", 3)) < 0.05


def test_a_wrong_pose_file_is_not_called_tracking(run, folder, tmp_path):
    np.savetxt(tmp_path / "pose.txt", pose(-0.1))
    assert "in doubt" in run("track", folder, "--pose", tmp_path / "pose.txt", "-o", tmp_path / "poses.csv")[2]
    assert "tracking" not in {row["state"] for row in read_csv(tmp_path / "poses.csv")}


def test_no_output_lands_among_the_inputs_and_frame_names_do_not_shift_poses(run, tmp_path):
    folder = Footage(tmp_path / "set", POSES[:3]).folder
    for name in ("rgb", "masks"):
        for path in sorted((folder / name).iterdir())[::-1]:
            path.rename(path.with_stem(f"{int(path.stem) + 1:04d}"))
    assert run("track", folder, "-o", project := tmp_path / "p.rgbtrack")[0] == 0
    assert [
        run("export", project, "-o", folder / name)[0] for name in ("rgb/0002.png", "rgb/new.png", "masks/0001.png")
    ] == [2] * 3
    for format in ("csv", "ob_in_cam", "bop"):
        assert run("export", project, "--format", format, "-o", tmp_path / format)[0] == 0
    for truth, video in product(("ob_in_cam", "bop/test/000001"), ((), ("--video", folder))):
        inputs = ("--truth", tmp_path / truth, "--mesh", folder / "mesh/thing.glb", "--camera", folder / "cam_K.txt")
        assert json.loads(run("eval", tmp_path / "csv", *inputs, *video)[1])["translation_mm"] < 0.01


def test_with_another_trackers_palette_masks(track, folder, tmp_path):
    (masks := tmp_path / "xmem").mkdir()
    for path in (folder / "depth").iterdir():
        labels = (np.asarray(PIL.Image.open(path)) > 0) * np.uint8(2)
        labels[:30, :30] = 1
        (image := PIL.Image.fromarray(labels).convert("P")).putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
        image.save(masks / path.name)
    inputs = ("--mesh", folder / "mesh/thing.glb", "--intrinsics", "400,400,199.5,149.5")
    assert worst(track(folder / "rgb", *inputs, "--masks", masks, "--mask-id", 2)) < 0.06


def test_millimetres_and_a_far_origin_change_nothing(track, folder, tmp_path):
    origin = np.array([1.2, -1.0, 0.6])
    replace(CARTON, vertices=(CARTON.vertices + origin) * 1000).to_trimesh().export(tmp_path / "far.obj")
    found = track(folder, "--mesh", tmp_path / "far.obj", "--z-range", 0.45, 0.65)
    assert worst(found @ make_pose(np.eye(3), origin), track(folder)) < 0.02


def test_a_rotation_flag_changes_nothing(track, folder, tmp_path):
    with av.open(tmp_path / "phone.mp4", "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "10"}, width=400, height=300)
        stream.set_display_rotation(90)
        for path in sorted((folder / "rgb").iterdir()):
            container.mux(stream.encode(av.VideoFrame.from_image(PIL.Image.open(path))))
        container.mux(stream.encode(None))
    PIL.Image.open(folder / "masks/0000.png").rotate(90, expand=True).save(tmp_path / "mask.png")
    found = track(
        tmp_path / "phone.mp4",
        "--mesh",
        folder / "mesh/thing.glb",
        "--camera",
        folder / "cam_K.txt",
        "--mask",
        tmp_path / "mask.png",
    )
    assert worst(make_pose(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])) @ found, track(folder)) < 0.03


def test_strong_distortion_with_its_calibration_changes_nothing(track, folder, tmp_path):
    Footage(tmp_path, POSES, camera=replace(CAMERA, distortion=(-0.4, 0.15, 0.003, -0.003, 0)))
    assert worst(track(tmp_path), track(folder)) < 0.03
    assert worst(track(tmp_path, "--camera", folder / "cam_K.txt")) > 0.1


def test_a_field_of_view_is_recorded(track, folder, tmp_path):
    assert worst(track(folder, "--fov", 53.13)) < 0.06
    assert read_csv(tmp_path / "poses.csv")[0]["estimates"] == "focal length from field of view"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--z-range", 2, 5), "Check the interval and the mesh's units"),
        (("--z-range", 5, 2), "must rise"),
        (("--mesh", "missing [red].obj"), "missing [red].obj"),
        (("--camera", "missing.txt"), "missing.txt"),
        (("--frame", 99), "no frame 99"),
        (("--click", "900,10"), "outside the 400×300 picture"),
        (("--box", "1,2,3"), "X0,Y0,X1,Y1"),
        (("--engine", "magic"), "builtin"),
        (("--fov", 60, "--intrinsics", "1,1,1,1"), "only one"),
        (("--depth", "."), "each needs one"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(run, folder, tmp_path, arguments, cause):
    status, output, message = run("track", folder, *arguments, "-o", tmp_path / "poses.csv")
    assert (status, output, message.count("Error")) == (2, "", 1)
    assert cause in message
    assert not list(tmp_path.iterdir())


def test_a_settings_file(run, folder, tmp_path):
    (settings := tmp_path / "settings.toml").write_text("keep_confidance = 0.3")
    assert "no setting 'keep_confidance'" in run("track", folder, "--settings", settings, "-o", tmp_path / "p.csv")[2]
    settings.write_bytes(b"\xef\xbb\xbfmin_visible_share = 1\r\n[symmetry]\r\naxis = [0, 1, 0]\r\norder = 1\r\n")
    assert run("track", folder, "--settings", settings, "-o", tmp_path / "p.csv")[0] == 0
    assert max(float(row["confidence"]) for row in read_csv(tmp_path / "p.csv")[1:]) <= 0.5


def test_an_existing_project_is_not_replaced(run, folder, tracked):
    before = tracked.read_bytes()
    assert run("track", folder, "-o", tracked)[0] == 2
    assert tracked.read_bytes() == before


def test_inspect(run, folder):
    facts = {}
    for path in (folder, folder / "cam_K.txt", folder / "mesh/thing.glb"):
        facts = json.loads(run("inspect", path, "--json")[1]) | facts
    assert [facts[key] for key in ("frames", "width", "height", "fx", "cy", "faces")] == [8, 400, 300, 400, 149.5, 16]
    assert facts["extents_m"] == pytest.approx((0.08, 0.14, 0.05))


def test_version_and_doctor(run, qapp):
    assert run("--version")[1].startswith("rgbtrack 0.")
    status, report, _ = run("doctor")
    assert status == 0
    assert "failed" not in report
    assert all(f"\n{topic}: " in report for topic in ("torch", "device for networks", "OpenGL", "log"))
