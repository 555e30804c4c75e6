import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.errors import InputError
from rgbtrack.inputs.calibration import parse_calibration, read_calibration
from rgbtrack.inputs.camera import ShapeMismatchError, camera_from_fov, fit_camera
from rgbtrack.inputs.intrinsics import Calibration
from rgbtrack.inputs.pose import read_pose
from rgbtrack.inputs.presentation import Presentation
from tests.strategies import cameras, poses, saved, saved_rows

K = [500.5, 0, 321, 0, 498, 243, 0, 0, 1]
FLAT = {"fx": 500.5, "fy": 498, "ppx": 321, "ppy": 243, "width": 640, "height": 480}
DEPTH = FLAT | {"fx": 380, "fy": 380}


def picture(width, height, quarter_turns=0):
    return Presentation((height, width) if quarter_turns % 2 else (width, height), quarter_turns)


@pytest.mark.parametrize(
    "text",
    [
        "500.5 0 321 0 498 243 0 0 1",
        "500.5, 498, 321, 243",
        "[[500.5, 0, 321],\n [0, 498, 243],\n [0, 0, 1]]",
        json.dumps(FLAT),
        json.dumps({"cam_K": K, "depth_scale": 1}),
        json.dumps({"0": {"cam_K": K}, "1": {"cam_K": K}}),
        json.dumps({"width": 640, "height": 480, "intrinsic_matrix": np.reshape(K, (3, 3)).T.ravel().tolist()}),
        json.dumps({"depth_intrinsics": DEPTH, "color_intrinsics": FLAT}),
        json.dumps({"depth": DEPTH, "main": FLAT | {"model": "distortion.inverse_brown_conrady", "coeffs": [0] * 5}}),
        json.dumps({"K_depth": [380, 0, 300, 0, 380, 200, 0, 0, 1], "K_color": K}),
        f"header:\n  seq: 3\nwidth: 640\nheight: 480\nK: {K}\nP: [1, 0, 0]\nroi:\n  width: 0\n"
        f"---\nwidth: 640\nheight: 480\nK: {K}\n---",
        "width: 640\nheight: 480\nk:\n" + "".join(f"- {value}\n" for value in K),
        "# id, model: 1\n1 PINHOLE 640 480 500.5 498 321.5 243.5",
    ],
)
def test_every_kind_of_file_gives_the_same_camera(text):
    found = parse_calibration(text, "file")
    assert (found.fx, found.fy, found.cx, found.cy, found.distortion) == (500.5, 498, 321, 243, ())


@pytest.mark.parametrize(
    "tree",
    [
        FLAT | {"distortion": {"k1": -0.3, "k2": 0.1}, "model": "Webcam 3"},
        {"camera_matrix": K, "dist_coefs": [[-0.3, 0.1, 0, 0, 0]], "img_width": 640, "img_height": 480},
        {
            "intrinsics": {"K": K},
            "distortion_coefficients": [-0.3, 0.1, 0, 0],
            "imageSize": {"width": 640, "height": 480},
        },
    ],
)
def test_distortion_and_size_are_found_wherever_they_stand(tree):
    assert parse_calibration(json.dumps(tree), "file") == Calibration(
        500.5, 498, 321, 243, (-0.3, 0.1, 0, 0, 0), (640, 480)
    )


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_what_opencv_writes(tmp_path, suffix):
    storage = cv2.FileStorage(str(path := tmp_path / f"camera{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", np.reshape(K, (3, 3)))
    storage.write("distortion_coefficients", np.array([[-0.25, 1e-05, 0, 0, 0]]))
    storage.release()
    assert read_calibration(path) == Calibration(500.5, 498, 321, 243, (-0.25, 1e-05, 0, 0, 0), (640, 480))


@given(cameras, poses, st.data())
def test_files_read_the_same_however_they_were_saved(tmp_path_factory, camera, pose, draw):
    path = tmp_path_factory.getbasetemp() / "saved.txt"
    ros = [f"K: {camera.matrix.ravel().tolist()}", f"D: {list(camera.distortion)}"]
    for content in (saved_rows([*camera.matrix, camera.distortion]), saved(ros)):
        path.write_bytes(draw.draw(content))
        found = fit_camera(read_calibration(path), picture(640, 480), "file")
        assert np.allclose(found.project(pose[None, :3, 3]), camera.project(pose[None, :3, 3]))
    path.write_bytes(draw.draw(saved_rows(pose)))
    assert np.allclose(read_pose(path), pose)


@given(st.text('0123456789 .,:-\n[]{}<>"kK&*!fxy#e'))
def test_any_text_gives_a_camera_or_a_message(text):
    try:
        assert parse_calibration(text, "file").fx > 0
    except InputError as error:
        assert str(error).startswith("file")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("500,5 0 321,5\n0 498,5 243,5\n0 0 1", "decimal points"),
        ("nan 0 321 0 498 243 0 0 1", "finite"),
        (f"K: {K}\nD: [0.1, 0, 0, 0]\ndistortion_model: equidistant", "equidistant"),
        ("1 OPENCV_FISHEYE 640 480 500 500 320 240 0.1 0 0 0", "OPENCV_FISHEYE"),
        (json.dumps(FLAT | {"model": 2, "coeffs": [0.1, 0, 0, 0, 0]}), "inverse_brown_conrady"),
        (
            'Camera.type: "KannalaBrandt8"\nCamera.fx: 500\nCamera.fy: 500\nCamera.cx: 320\nCamera.cy: 240',
            "KannalaBrandt8",
        ),
        (json.dumps({"K": K, "D": [0.1, 0, 0, 0], "fisheye": True}), "fisheye"),
        (json.dumps({"intrinsics": FLAT, "distortion_model": "equidistant"}), "equidistant"),
        (json.dumps({"K": K, "binning_x": 2}), "binning"),
        (json.dumps({"left": FLAT, "right": DEPTH}), "2 different cameras"),
        (json.dumps({"depth": DEPTH}), "no colour camera"),
        ("K: !!python/object/apply:os.getcwd []", "no colour camera"),
    ],
)
def test_refusals_name_their_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_calibration(text, "file")


def test_another_resolution_is_scaled_and_another_shape_is_only_offered():
    wide = Calibration(459.304, 459.304, 315.689, 180, size=(640, 360))
    larger = fit_camera(wide, picture(1920, 1080), "file")
    assert (larger.fx, larger.cx) == pytest.approx((1377.912, 948.067))
    with pytest.raises(ShapeMismatchError, match=r"640×360.*640×480") as caught:
        fit_camera(wide, picture(640, 480), "file")
    assert (caught.value.centre_crop.fx, caught.value.centre_crop.cx) == pytest.approx((612.405, 314.251), abs=0.002)


def test_a_principal_point_may_lie_outside_but_not_far():
    assert fit_camera(Calibration(500, 500, -40, 100), picture(200, 200), "file").cx == -40
    with pytest.raises(InputError, match="far outside"):
        fit_camera(Calibration(1500, 1500, 960, 540), picture(320, 240), "file")


@given(cameras, poses, st.integers(1, 3), st.booleans())
def test_a_calibration_turns_with_the_picture(camera, pose, turns, states_size):
    stated = Calibration(
        camera.fx, camera.fy, camera.cx, camera.cy, camera.distortion, (640, 480) if states_size else None
    )
    point, (u, v), size = pose[:3, 3], camera.project(pose[None, :3, 3])[0], (640, 480)
    for _ in range(turns):
        point, (u, v), size = np.array([point[1], -point[0], point[2]]), (v, size[0] - 1 - u), size[::-1]
    assert np.allclose(fit_camera(stated, picture(*size, turns), "file").project(point[None]), (u, v))


def test_a_portrait_calibration_of_a_portrait_clip_stays():
    assert fit_camera(Calibration(500, 510, 240, 320), picture(480, 640, 1), "file").fx == 500


def test_the_field_of_view_spans_the_longer_side():
    assert camera_from_fov(90, 480, 640).fx == pytest.approx(320)


def test_real_files(data):
    expected = {
        "K_one_line.txt": 329.4,
        "colmap_cameras.txt": 2119.5,
        "open3d_camera_intrinsic.json": 628.51,
        "ros_ost.yaml": 964.987,
    }
    found = {path.name: read_calibration(path).cx for path in (data / "files/cameras").iterdir()}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.001)
