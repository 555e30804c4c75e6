"""Rendered sequences: other meshes over real photographs, with blur, noise and something passing in front."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from benchmarks.sequence import write_sequence
from rgbtrack.arrays import Floats, Image
from rgbtrack.demo.scene import Scene, with_noise
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.transforms import interpolate, make_pose, transform
from rgbtrack.geometry.units import Units
from rgbtrack.inputs.folders import list_files
from rgbtrack.inputs.images import read_image
from rgbtrack.inputs.mesh import read_mesh

_CAMERA = Camera(600, 600, 319.5, 239.5, 640, 480)
_FRAMES = 150
_SHUTTER = (-0.2, 0.0, 0.2)
"""Frames before and after the instant, averaged for motion blur."""
_COVERS = 75
"""The frame on which the occluder is squarely in front."""


@dataclass(frozen=True)
class Setup:
    """One rendered sequence."""

    mesh: str
    """In the data folder."""
    seed: int
    paint: tuple[int, int, int] | None = None
    """One colour for the whole object, which is then tracked with a mesh that has none."""
    plain_file: bool = False
    """The object is printed, but is tracked with a mesh that has no texture."""
    units: Units | None = None
    pace: float = 1.0
    distortion: tuple[float, ...] = ()


_DRILL, _CAN = "files/meshes/ycb_035_power_drill/textured.obj", "files/meshes/ycb_005_tomato_soup_can/textured.obj"
SCENES = {
    "drill": Setup(_DRILL, 1),
    "drill_fast_plain_file": Setup(_DRILL, 2, plain_file=True, pace=2.5),
    "drill_wide_lens": Setup(_DRILL, 3, distortion=(-0.3, 0.1, 0.002, -0.002, 0.0)),
    "can": Setup(_CAN, 4),
    "machined_part": Setup("files/meshes/featuretype.STL", 5, paint=(175, 180, 190), units=Units.INCHES),
    "blue_ape": Setup("lmo/ape/obj_000001.ply", 6, paint=(60, 90, 190)),
    "white_cat": Setup("lmo/cat/obj_000006.ply", 7, paint=(235, 235, 228), pace=1.5),
}


def write_scene(setup: Setup, data: Path, folder: Path) -> None:
    """Render a scene, with the mesh to track it by beside it."""
    mesh, camera = read_mesh(data / setup.mesh, setup.units), replace(_CAMERA, distortion=setup.distortion)
    photographs = list_files(data / "lmo" / "rgb")
    shown = (
        Mesh(mesh.vertices, mesh.faces, np.full(mesh.vertices.shape, setup.paint, np.float32)) if setup.paint else mesh
    )
    scene = Scene(camera, read_image(photographs[7 * setup.seed % len(photographs)]), [shown])
    cover, poses = read_image(photographs[-setup.seed])[::-1], _wander(mesh, setup)
    middle = camera.project(transform(poses[_COVERS], mesh.centre)[None])[0]
    hidden = np.zeros(_FRAMES, bool)

    def pictures() -> Iterator[Image]:
        for index, pose in enumerate(poses):
            views = [
                scene.picture([interpolate(pose, poses[min(index + 1, _FRAMES - 1)], share)]) for share in _SHUTTER
            ]
            image, covered = np.mean([view[0] for view in views], axis=0), np.zeros(cover.shape[:2], np.uint8)
            cv2.circle(covered, (round(middle[0] + 12 * (index - _COVERS)), round(middle[1])), 135, 1, -1)
            image[covered > 0] = cover[covered > 0]
            hidden[index] = covered[views[1][1] > 0].mean() > 0.98
            yield with_noise(cv2.GaussianBlur(image, (0, 0), 0.7), 4, index)

    frames, tracked = list(pictures()), data / setup.mesh
    if setup.paint or setup.plain_file:
        Mesh(mesh.vertices, mesh.faces).to_trimesh().export(tracked := folder.with_suffix(".stl"))
    write_sequence(
        folder, frames, camera, poses, scene.picture([poses[0]])[1] > 0, hidden, {"mesh": str(tracked.resolve())}
    )


def _wander(mesh: Mesh, setup: Setup) -> Floats:
    """A smooth random path at about four diameters, turning some 2° a frame at a pace of one."""
    random, knots = np.random.default_rng(setup.seed), round(5 * setup.pace) + 1
    path = CubicSpline(np.linspace(0, _FRAMES, knots), random.uniform(-1, 1, (knots, 6)))(np.arange(_FRAMES))
    rotation, poses = Rotation.random(rng=random), []
    for step in path:
        rotation = Rotation.from_rotvec(step[3:] * np.radians(2) * setup.pace) * rotation
        centre = (step[:3] * (1.0, 0.6, 0.6) + (0, 0, 4)) * mesh.diameter
        poses.append(make_pose(rotation.as_matrix(), centre - rotation.apply(mesh.centre)))
    return np.array(poses)
