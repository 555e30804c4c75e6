import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.errors import InputError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.lens import Lens
from rgbtrack.inputs.calibration import parse_calibration, read_calibration
from rgbtrack.inputs.camera import ShapeMismatchError, camera_from_fov, fit_camera
from rgbtrack.inputs.intrinsics import AmbiguousLensError, Calibration
from rgbtrack.inputs.pose import read_pose
from rgbtrack.inputs.presentation import Presentation
from tests.strategies import cameras, fisheyes, poses, saved, saved_rows

K = [500.5, 0, 321, 0, 498, 243, 0, 0, 1]
FLAT = {"fx": 500.5, "fy": 498, "ppx": 321, "ppy": 243, "width": 640, "height": 480}
NAMES, FISHEYE = ("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2"), [0.1, -0.2, 0.03, 0.04]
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
            "distortion_model": "radtan",
            "imageSize": {"width": 640, "height": 480},
        },
        {"K": K, "RadialDistortion": [-0.3, 0.1], "TangentialDistortion": [0, 0], "ImageSize": [480, 640], "Skew": 0},
        {"K": K, "RDistort": [-0.3, 0.1, 0], "TDistort": [0, 0], "cameraResolution": [640, 480]},
        {"rgb_intrinsic": FLAT, "rgb_distortion": {"k1": -0.3, "k2": 0.1}, "depth_intrinsic": DEPTH, "depth_k1": 2},
        {"mtx": K, "dist": [-0.3, 0.1], "image_shape": [480, 640, 3], "rms": 0.31, "rvecs": [[0.1, 0.2, 0.3]]},
        FLAT | {"dist": [-0.3, 0.1], "new_camera_matrix": K, "roi": {"x": 9, "y": 7, "width": 620, "height": 465}},
        {
            "K": K,
            "dist_coeffs": [-0.3, 0.1],
            "dist_coeffs_std_dev": [0.01, 0.02],
            "cols": 640,
            "rows": 480,
            "min_dist": 30,
        },
        {
            "cameraData": [
                [0, {"intrinsicMatrix": K, "distortionCoeff": [-0.3, 0.1], "width_px": 640, "height_px": 480}]
            ]
        },
        FLAT | {"model": 2, "coeffs": [-0.3, 0.1, 0, 0, 0]},
        {
            "camera_model": "pinhole",
            "intrinsics": [500.5, 498, 321, 243],
            "distortion_model": "radial-tangential",
            "distortion_coefficients": [-0.3, 0.1, 0, 0],
            "resolution": [640, 480],
            "T_BS": {"rows": 4, "cols": 4, "data": [0.5] * 16},
        },
        {f"Camera1.{key}": value for key, value in zip(NAMES, (500.5, 498, 321, 243, -0.3, 0.1, 0, 0), strict=True)}
        | {"Camera.width": 640, "Camera.height": 480, "Camera.RGB": 1, "ORBextractor.scaleFactor": 1.2},
    ],
)
def test_distortion_and_size_are_found_wherever_they_stand(tree):
    assert parse_calibration(json.dumps(tree), "file").read_as(None, "file") == Calibration(
        500.5, 498, 321, 243, (-0.3, 0.1, 0, 0, 0), (640, 480), lens=Lens.PINHOLE
    )


def camera_of(text, lens=None, size=(640, 480)):
    return fit_camera(
        parse_calibration(text if isinstance(text, str) else json.dumps(text), "file"), picture(*size), "file", lens
    )


def test_a_third_radial_term_is_k3_and_plain_k_keeps_its_order():
    assert camera_of(FLAT | {"distortion_coefficients": [-0.3, 0.1, 0.02]}).distortion == (-0.3, 0.1, 0, 0, 0.02)
    assert camera_of(" ".join(map(str, [*K, -0.3, 0.1, 0.01, 0.02]))).distortion == (-0.3, 0.1, 0.01, 0.02, 0)


@pytest.mark.parametrize(
    "text",
    [
        f"K: {K}\nD: {FISHEYE}\ndistortion_model: equidistant",
        "1 OPENCV_FISHEYE 640 480 500.5 498 321.5 243.5 0.1 -0.2 0.03 0.04",
        {"K": K, "D": FISHEYE, "fisheye": True},
        {"intrinsics": FLAT, "distortion_model": "equidistant", "D": FISHEYE},
        {"Camera.type": "KannalaBrandt8"}
        | {f"Camera.{key}": value for key, value in (FLAT | {f"k{n}": k for n, k in enumerate(FISHEYE, 1)}).items()},
        {"fisheye_params": {"camera_matrix": K, "distortion_coeffs": FISHEYE}},
        {"K": K, "distortion": {"type": "equidistant", "parameters": FISHEYE}},
        {"intrinsics": FLAT, "distortion": {"model": "kb4", "coeffs": [*FISHEYE, 0]}},
        FLAT | dict(zip(("k1", "k2", "k3", "k4"), FISHEYE, strict=True)),
    ],
)
def test_a_fisheye_is_known_by_its_name_or_its_terms(text):
    assert camera_of(text) == Camera(500.5, 498, 321, 243, 640, 480, tuple(FISHEYE), fisheye=True)
    with pytest.raises(InputError, match="describes a fisheye"):
        camera_of(text, Lens.PINHOLE)


def test_four_unnamed_coefficients_are_asked_about():
    with pytest.raises(AmbiguousLensError):
        camera_of(tree := {"K": K, "D": FISHEYE})
    assert [camera_of(tree, lens).fisheye for lens in (Lens.PINHOLE, Lens.FISHEYE)] == [False, True]
    assert camera_of({"K": K, "D": [0] * 4}).distortion == ()


def test_a_ros_camera_may_send_a_part_binned_or_rectified():
    info = {
        "width": 640,
        "height": 480,
        "k": K,
        "d": [-0.3, 0, 0, 0, 0],
        "p": [450, 0, 320, 0, 0, 470, 240, 0, 0, 0, 1, 0],
    }
    part = camera_of(info | {"roi": {"x_offset": 0, "y_offset": 20, "width": 600, "height": 450}}, size=(600, 450))
    assert (part.fx, part.cx, part.cy) == (500.5, 321, 223)
    binned = camera_of(info | {"binning_x": 2, "binning_y": 1}, size=(320, 480))
    assert (binned.fx, binned.fy, binned.cx) == (250.25, 498, 160.25)
    assert camera_of(info, Lens.RECTIFIED) == Camera(450, 470, 320, 240, 640, 480)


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
        (f"K: {K}\nD: [0.1, 0, 0, 0]\ndistortion_model: fov", "'fov'"),
        ("1 THIN_PRISM_FISHEYE 640 480 500 500 320 240 0.1 0 0 0", "THIN_PRISM_FISHEYE"),
        (json.dumps(FLAT | {"model": 3, "coeffs": [0.1, 0, 0, 0, 0]}), "ftheta"),
        (json.dumps({"camera_model": "omni", "intrinsics": [500, 500, 320, 240]}), "omni"),
        (json.dumps(FLAT | {"roi_x": 100}), "'roi_x'"),
        (json.dumps(FLAT | {"xi": 0.8}), "'xi'"),
        (json.dumps(FLAT | {"bend": [-0.28, 0.07]}), "'bend'"),
        (json.dumps(FLAT | {"lensWarp": -0.28}), "'lensWarp'"),
        (json.dumps(FLAT | {"k1": -0.3, "k7": 0.1}), "'k7'"),
        (json.dumps(FLAT | {"k1": -0.3, "p1": 0, "p2": 0, "k4": 0.1}), "k4 has no place"),
        (json.dumps({"main": FLAT, "optics": {"radial_terms": [-0.3, 0.1]}}), "'optics.radial_terms'"),
        (json.dumps(FLAT | {"D": [0.1] * 7}), "7 such coefficients"),
        (json.dumps(FLAT | {"D": [0.1, 0, 0, 0, 0], "k1": -0.3}), "disagree"),
        (json.dumps(FLAT | {"K": [380, 0, 321, 0, 380, 243, 0, 0, 1]}), "disagree"),
        (json.dumps(FLAT | {"Skew": 3}), "skew"),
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


@given(cameras | fisheyes, poses, st.integers(1, 3), st.booleans())
def test_a_calibration_turns_with_the_picture(camera, pose, turns, states_size):
    stated = Calibration(
        camera.fx,
        camera.fy,
        camera.cx,
        camera.cy,
        camera.distortion,
        (640, 480) if states_size else None,
        lens=Lens.FISHEYE if camera.fisheye else None,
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
