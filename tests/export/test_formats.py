"""Each format is read back by something that shares no code with its writer."""

import csv
import json
from dataclasses import replace

import av
import cv2
import numpy as np
import PIL.Image
import pygltflib
import pytest
import trimesh
from evo.tools.file_interface import read_tum_trajectory_file
from scipy.spatial.transform import Rotation

from rgbtrack.export.output import export
from rgbtrack.export.quaternions import continuous_quats_xyzw
from rgbtrack.project.project import Project
from rgbtrack.render.encoder import write_video
from rgbtrack.tracking.results import State
from tests.scenes import CAMERA, Footage, box, drift, plain, pose, read_csv


@pytest.fixture(scope="module")
def project(tracked_original):
    with Project.open(tracked_original, read_only=True) as opened:
        yield opened


@pytest.fixture(scope="module")
def good(project):
    track = project.tracks[1]
    return {frame: track.pose(frame) for frame in np.flatnonzero(track.where(State.TRACKING)).tolist()}


@pytest.fixture
def written(project, tmp_path):
    def write(format, name):
        export(project, format, tmp_path / name)
        return tmp_path / name

    return write


def same(found, good):
    return list(found) == list(good) and np.allclose(list(found.values()), list(good.values()), atol=1e-5)


def from_bop(rotation, shift):
    return np.vstack([np.column_stack([np.reshape(rotation, (3, 3)), np.divide(shift, 1000)]), (0, 0, 0, 1)])


def test_csv(written, good):
    rows = read_csv(path := written("csv", "poses.csv"))
    assert path.read_text().startswith("frame,time,object,state,confidence,tx,ty,tz,qx,qy,qz,qw")
    assert same({int(row["frame"]): row["pose"] for row in rows if row["state"] == "tracking"}, good)
    assert (len(rows), rows[60]["state"], rows[60]["qw"], float(rows[60]["time"])) == (120, "lost", "", 2.0)


def test_a_quaternions_sign_is_continuous_across_gaps():
    poses = np.array(drift(80, turn=(0, 15)))
    poses[20:24] = np.nan
    quats = continuous_quats_xyzw(poses)
    quats = quats[~np.isnan(quats[:, 0])]
    assert ((quats[1:] * quats[:-1]).sum(axis=1) > 0.8).all()


def test_tum(written, good):
    trajectory = read_tum_trajectory_file(written("tum", "poses.txt"))
    assert trajectory.check()[0]
    assert same(dict(zip(np.rint(trajectory.timestamps * 30), trajectory.poses_se3, strict=True)), good)


def test_ob_in_cam(written, good):
    assert same({int(file.stem): np.loadtxt(file) for file in sorted(written("ob_in_cam", "out").glob("*.txt"))}, good)


def test_bop_results(written, good):
    rows = csv.DictReader(written("bop-results", "results.csv").read_text().splitlines())
    assert same(
        {int(row["im_id"]): from_bop(*(np.array(row[key].split(), float) for key in "Rt")) for row in rows}, good
    )


def test_masks(written, good, demo):
    folder = written("masks", "masks")
    assert [int(file.stem) for file in sorted(folder.glob("*.png"))] == list(good)
    ours, truth = np.asarray(PIL.Image.open(folder / "000000.png")) > 0, np.asarray(PIL.Image.open(demo / "mask.png"))
    assert (ours & truth).sum() / (ours | truth).sum() > 0.96
    last = max(frame for frame in good if frame < 60)
    assert np.mean(np.nonzero(np.asarray(PIL.Image.open(folder / f"{last:06d}.png")))[1] < 240) > 0.95


def test_gltf(written, good):
    file = pygltflib.GLTF2().load(path := written("gltf", "scene.glb"))

    def values(index):
        accessor = file.accessors[index]
        view = file.bufferViews[accessor.bufferView]
        return np.frombuffer(file.binary_blob(), "<f4", view.byteLength // 4, view.byteOffset).reshape(
            accessor.count, -1
        )

    [animation] = file.animations
    samplers = {
        (file.nodes[c.target.node].name, c.target.path): animation.samplers[c.sampler] for c in animation.channels
    }
    poses = np.tile(np.eye(4), (len(good), 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(values(samplers["carton", "rotation"].output)).as_matrix()
    poses[:, :3, 3] = values(samplers["carton", "translation"].output)
    frames = np.rint(values(samplers["carton", "rotation"].input)[:, 0] * 30)
    assert same(dict(zip(frames, np.diag([1, -1, -1, 1]) @ poses, strict=True)), good)
    assert np.flatnonzero(values(samplers["carton", "scale"].output)[:, 0]).tolist() == list(good)
    assert np.allclose(values(samplers["camera", "rotation"].output), (0, 0, 0, 1))
    assert file.cameras[0].perspective.yfov == pytest.approx(2 * np.arctan(240 / 600))
    assert np.allclose(trimesh.load_mesh(path).bounds.mean(axis=0), good[0][:3, 3] * (1, -1, -1), atol=0.02)


def test_video(written):
    with av.open(written("video", "overlay.mp4")) as container:
        frames = [
            (frame.time, frame.to_ndarray(format="rgb24")[40:].astype(int)) for frame in container.decode(video=0)
        ]
    assert np.allclose([time for time, _ in frames], np.arange(120) / 30, atol=1e-4)
    cyan = [np.count_nonzero(image[..., 1:].min(axis=2) - image[..., 0] > 70) for _, image in frames]
    assert cyan[60] == 0 < cyan[10]


def test_a_video_keeps_uneven_times_and_odd_sizes(tmp_path):
    times = [0, 0.03, 0.1, 0.11, 0.5]
    write_video(tmp_path / "uneven.mp4", ((time, np.zeros((33, 47, 3), np.uint8)) for time in times))
    with av.open(tmp_path / "uneven.mp4") as container:
        assert [frame.time for frame in container.decode(video=0)] == pytest.approx(times)


def test_the_overlay_is_redrawn_from_the_bop_files_alone(tmp_path):
    mesh, lens = box(0.12, 0.08, 0.05), replace(CAMERA, distortion=(-0.25, 0.05, 0, 0, 0))
    footage = Footage(
        tmp_path, drift(8, x=(0.12, 0.25)), [pose(-0.15)] * 8, meshes=[mesh] * 2, camera=lens, file_mesh=plain(mesh)
    )
    (project := footage.project()).track()
    export(project, "bop", root := tmp_path / "set")
    scene = root / "test/000001"
    cameras, poses, infos = (
        json.loads((scene / f"scene_{name}.json").read_text()) for name in ("camera", "gt", "gt_info")
    )
    model, [info] = (
        trimesh.load(root / "models/obj_000001.ply"),
        json.loads((root / "models/models_info.json").read_text()).values(),
    )
    assert (info["diameter"], info["size_x"], len(info["symmetries_discrete"])) == pytest.approx(
        (152.64, 120, 3), abs=0.01
    )
    assert list(poses) == [str(frame) for frame in range(8)]
    for image, entries in poses.items():
        rgb = np.asarray(PIL.Image.open(scene / f"rgb/{int(image):06d}.png")).astype(int)
        for place, entry in enumerate(entries):
            assert np.allclose(
                from_bop(entry["cam_R_m2c"], entry["cam_t_m2c"]), project.tracks[place + 1].pose(int(image))
            )
            points = (model.vertices @ np.reshape(entry["cam_R_m2c"], (3, 3)).T + entry["cam_t_m2c"]) @ np.reshape(
                cameras[image]["cam_K"], (3, 3)
            ).T
            hull = cv2.convexHull((points[:, :2] / points[:, 2:]).astype(np.float32))
            drawn = cv2.fillConvexPoly(np.zeros((300, 400), np.uint8), np.rint(hull).astype(int), 1) > 0
            mask = np.asarray(PIL.Image.open(scene / f"mask_visib/{int(image):06d}_{place:06d}.png")) > 0
            assert (drawn & mask).sum() / (drawn | mask).sum() > 0.92
            assert np.mean((rgb[..., 0] - rgb[..., 2])[mask] > 40) > 0.95
            assert infos[image][place]["px_count_visib"] == mask.sum()
            assert infos[image][place]["px_count_all"] == pytest.approx(cv2.contourArea(hull), rel=0.02)
    assert infos["7"][0]["visib_fract"] < 0.9
    assert infos["7"][0]["bbox_obj"][2] > infos["7"][0]["bbox_visib"][2]


def test_the_suffix_tells_the_format_or_it_is_asked_for(tracked, tmp_path, run):
    assert run("export", tracked, "-o", tmp_path / "a.glb")[0] == 0
    assert (tmp_path / "a.glb").read_bytes().startswith(b"glTF")
    assert "--format" in run("export", tracked, "-o", tmp_path / "a.tum")[2]


def test_a_csv_of_approved_frames_needs_one(tracked, tmp_path, run):
    assert "nothing to export" in run("export", tracked, "--approved-only", "-o", tmp_path / "a.csv")[2]
