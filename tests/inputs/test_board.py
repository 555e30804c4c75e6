import json

import cv2
import numpy as np
import PIL.Image
import pytest
import yaml

from rgbtrack.geometry.camera import Camera
from tests.scenes import pose

LENS = Camera(620, 615, 325, 236, 640, 480, (-0.2, 0.05, 0, 0, 0))
SQUARE = 60


def chessboard():
    return (np.indices((7, 10)).sum(axis=0) % 2 * 255).astype(np.uint8).repeat(SQUARE, 0).repeat(SQUARE, 1)


def charuco(rows, legacy=False, dictionary="5X5_100", first=0):
    markers = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{dictionary}"))
    board = cv2.aruco.CharucoBoard((8, rows), 1, 0.7, markers, first + np.arange(4 * rows))
    board.setLegacyPattern(legacy)
    return board.generateImage((8 * SQUARE, rows * SQUARE))


def film(folder, board, tilt=0.5, lens=LENS, distance=0.5, spread=0.05):
    random, rays = np.random.default_rng(0), lens.ray_map().astype(np.float32)
    scale, board = 0.3 / board.shape[1], cv2.GaussianBlur(board, (0, 0), 1)
    plane_from_board = np.array([[scale, 0, -0.15], [0, scale, -scale * len(board) / 2], [0, 0, 1]])
    for index in range(10):
        view = pose(
            *random.uniform(-spread, spread, 2), distance, *random.uniform(-tilt, tilt, 2), random.uniform(-0.3, 0.3)
        )
        lookup = cv2.perspectiveTransform(rays, np.linalg.inv(view[:3, (0, 1, 3)] @ plane_from_board))
        PIL.Image.fromarray(cv2.remap(board, lookup, None, cv2.INTER_LINEAR, borderValue=255)).save(
            folder / f"{index}.png"
        )


BOARDS = {
    "chessboard": chessboard(),
    "charuco": charuco(5),
    "older charuco": charuco(6, legacy=True),
    "apriltag": charuco(5, dictionary="APRILTAG_16h5"),
    "mip": charuco(5, dictionary="ARUCO_MIP_36h12"),
    "from id 37": charuco(5, first=37),
    "from id 702": charuco(6, dictionary="5X5_1000", first=702),
}


def test_a_fisheye_is_recognised(tmp_path, run):
    film(
        tmp_path,
        charuco(5),
        lens=Camera(330, 328, 325, 236, 640, 480, (0.03, 0, 0, 0), True),
        distance=0.22,
        spread=0.07,
    )
    assert run("calibrate", tmp_path, "-o", tmp_path / "camera.json")[0] == 0
    found = json.loads(run("inspect", tmp_path / "camera.json", "--json")[1])
    assert found["lens"] == "fisheye"
    assert [found[key] for key in ("fx", "fy", "cx", "cy")] == pytest.approx((330, 328, 325, 236), abs=3)


@pytest.mark.parametrize("name", BOARDS)
def test_a_board_gives_the_camera(tmp_path, run, name):
    film(tmp_path, BOARDS[name])
    status, _, message = run("calibrate", tmp_path, "-o", tmp_path / "camera.yml")
    assert (status, "ChArUco" in message) == (0, name != "chessboard")
    ros = yaml.safe_load((tmp_path / "camera.yml").read_text())
    assert ros["rectification_matrix"]["data"] == np.eye(3).ravel().tolist()
    assert np.reshape(ros["projection_matrix"]["data"], (3, 4))[:, :3].ravel().tolist() == ros["camera_matrix"]["data"]
    found = json.loads(run("inspect", tmp_path / "camera.yml", "--json")[1])
    assert [found[key] for key in ("fx", "fy", "cx", "cy")] == pytest.approx((620, 615, 325, 236), abs=4)
    assert found["distortion"][0] == pytest.approx(-0.2, abs=0.02)


@pytest.mark.parametrize(
    ("board", "tilt", "cause"), [(chessboard(), 0, "tilt it"), (chessboard() * 0, 0.5, "in 0 of 10")]
)
def test_footage_that_cannot_tell_is_refused(tmp_path, run, board, tilt, cause):
    film(tmp_path, board, tilt)
    status, _, message = run("calibrate", tmp_path, "-o", tmp_path / "camera.yml")
    assert status == 2
    assert cause in message
    assert not (tmp_path / "camera.yml").exists()
