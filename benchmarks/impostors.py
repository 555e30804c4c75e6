"""Clips in which the object vanishes, and another shape of the same colour turns up in its place."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.sequence import Sequence, write_sequence
from rgbtrack.demo.scene import Scene, with_noise
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector
from rgbtrack.inputs.mesh import read_mesh

_PAIRS = (
    ("mustard0", "realman_box"),
    ("visp_cube_hand", "wild/opencv_box"),
    ("visp_cube_hand", "wild/visp_mbt_cube"),
    ("rendered/rendered_002", "rendered/rendered_008"),
    ("rendered/rendered_004", "wild/visp_teabox_table"),
    ("rendered/rendered_003", "rendered/rendered_014"),
    ("rendered/rendered_009", "rendered/rendered_001"),
    ("bcot_cat", "lmo/ape"),
)
_CAMERA = Camera(550, 550, 319.5, 239.5, 640, 480)
_FRAMES, _SWAP = 24, 8


def write_impostors(data: Path, work: Path) -> Iterator[Path]:
    """The folder of each, written if it is not there. No pose is right after the swap."""
    photographs = sorted(data.glob("lmo/rgb/*.jpg"))
    for seed, names in enumerate(_PAIRS):
        if not (folder := work / f"impostor_{seed}").exists():
            rng, (path, other) = np.random.default_rng(seed), (Sequence(data / name).path("mesh") for name in names)
            real, shape = (mesh.centred(mesh.centre) for mesh in map(read_mesh, (path, other)))
            colours = real.vertex_colours() if real.is_patterned else None
            colour = rng.uniform(40, 230, 3) if colours is None else np.median(colours, axis=0)
            fake = _painted(shape.scaled(real.diameter / shape.diameter), colour)
            backdrop = cv2.imread(str(photographs[3 * seed % len(photographs)]), cv2.IMREAD_COLOR_RGB)
            scene = Scene(_CAMERA, backdrop, [_painted(real, colour) if colours is None else real, fake])
            start, spin = rotation_from_vector(rng.normal(size=3)), rng.normal(size=3) * 0.03
            poses = np.array(
                [
                    make_pose(
                        rotation_from_vector(spin * n) @ start, (0.01 * n * real.diameter, 0, 3.5 * real.diameter)
                    )
                    for n in range(_FRAMES)
                ]
            )
            away, swapped = make_pose(np.eye(3), (50, 0, 1)), np.arange(_FRAMES) >= _SWAP
            views = [
                scene.picture([away, pose] if gone else [pose, away]) for pose, gone in zip(poses, swapped, strict=True)
            ]
            pictures = (with_noise(image, 2, n) for n, (image, _) in enumerate(views))
            truth = poses @ make_pose(np.eye(3), -read_mesh(path).centre)
            work.mkdir(parents=True, exist_ok=True)
            write_sequence(folder, pictures, _CAMERA, truth, views[0][1] > 0, swapped, {"mesh": str(path)})
        yield folder


def _painted(mesh: Mesh, colour: np.ndarray) -> Mesh:
    return Mesh(mesh.vertices, mesh.faces, np.full(mesh.vertices.shape, colour, np.float32))
