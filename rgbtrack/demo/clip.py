"""The demo: a carton that turns as it passes behind a pillar."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import PIL.Image
import platformdirs

from rgbtrack.arrays import Floats, Image
from rgbtrack.demo.scene import Scene, with_noise
from rgbtrack.demo.shapes import backdrop, carton, pillar
from rgbtrack.files import whole_file
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector
from rgbtrack.inputs.clip import read_frame
from rgbtrack.inputs.mask import read_mask
from rgbtrack.project import edits
from rgbtrack.project.project import Project
from rgbtrack.project.seeding import seed_from_masks
from rgbtrack.render.encoder import write_video

CAMERA = Camera(600, 600, 319.5, 239.5, 640, 480)
FRAMES, FPS = 120, 30
PILLAR = slice(235, 405)
"""The columns that it hides."""
_EDITION = 1
"""Part of the cached folder's name. Saved projects refer to that folder, so a changed demo needs a new one."""


def true_poses() -> Floats:
    """(FRAMES, 4, 4) `camera_from_object`."""
    poses = []
    for share in np.linspace(0, 1, FRAMES):
        wave = math.sin(2 * math.pi * share)
        tilt = rotation_from_vector(np.array([0.35 + 0.1 * wave, 0, 0.2 * wave]))
        turn = rotation_from_vector(np.array([0, 0.55 - 1.3 * share, 0]))
        poses.append(make_pose(tilt @ turn, (0.42 * (share - 0.5), 0.025 * wave, 0.6 + 0.03 * wave)))
    return np.array(poses)


def write_demo(folder: Path) -> None:
    """Write `video.mp4`, `carton.glb`, `cam_K.txt`, the first frame's `mask.png` and the true `poses.txt`."""
    mesh, poses = carton(), true_poses()
    scene = Scene(CAMERA, backdrop(CAMERA.width, CAMERA.height), [mesh])

    def pictures() -> Iterator[tuple[float, Image]]:
        column = pillar(PILLAR.stop - PILLAR.start, CAMERA.height)
        for index, pose in enumerate(poses):
            image = scene.picture([pose])[0]
            image[:, PILLAR] = column
            yield index / FPS, with_noise(image, 1.5, index)

    with whole_file(folder) as draft:
        draft.mkdir()
        write_video(draft / "video.mp4", pictures())
        (draft / "carton.glb").write_bytes(mesh.to_trimesh().export(file_type="glb"))
        PIL.Image.fromarray(scene.picture([poses[0]])[1] > 0).save(draft / "mask.png")
        np.savetxt(draft / "cam_K.txt", CAMERA.matrix, "%g")
        np.savetxt(draft / "poses.txt", poses.reshape(-1, 16), "%.8f")


def demo_folder() -> Path:
    """The demo's files, made on first use."""
    folder = platformdirs.user_data_path("rgbtrack") / f"demo-{_EDITION}"
    if not all((folder / name).is_file() for name in ("video.mp4", "carton.glb", "mask.png", "poses.txt")):
        write_demo(folder)
    return folder


def demo_project() -> Project:
    """The demo, registered from its first mask and ready to track. The true poses play no part."""
    folder = demo_folder()
    project = Project.create(folder / "video.mp4")
    project.edit(edits.set_camera, CAMERA)
    project.edit(edits.add_object, folder / "carton.glb")
    mask = read_mask(folder / "mask.png", CAMERA.width, CAMERA.height)
    project.edit(edits.set_seed, 1, 0, seed_from_masks(project.document, 1, read_frame(project.clip, 0), [mask]).seed)
    return project
