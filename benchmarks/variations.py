"""Harder sequences made from the real ones, so that the defaults are not fitted to a few clips."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.sequence import Sequence, write_sequence
from rgbtrack.arrays import Image, Mask, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.inputs.clip import read_frame
from rgbtrack.inputs.mesh import read_mesh
from rgbtrack.render.raster import rasterise


@dataclass(frozen=True)
class Variation:
    """A real sequence, and what is done to it."""

    source: str
    frames: slice
    start: int = 0
    """The seed's frame, counted in the new sequence."""
    columns: slice | None = None
    enlarge: float = 1.0
    exposure: Callable[[int], float] = lambda _: 1.0
    look_alikes: tuple[tuple[int, int], ...] = ()
    """Where to paste mirror images of the object: the same colours and outline, but not the same thing."""


VARIATIONS = {
    "mustard0_backwards": Variation("mustard0", np.s_[::-2]),
    "mustard0_every_10th": Variation("mustard0", np.s_[::10]),
    "mustard0_leaves_view": Variation("mustard0", np.s_[::2], columns=np.s_[:260]),
    "mustard0_peeks_in": Variation("mustard0", np.s_[::2], columns=np.s_[:292]),
    "mustard0_half_out": Variation("mustard0", np.s_[::2], columns=np.s_[:300]),
    "mustard0_exposure": Variation(
        "mustard0", np.s_[::2], exposure=lambda i: (0.45, 1.0, 1.6)[i // 40 % 3] * (1 + 0.2 * math.sin(i / 5))
    ),
    "mustard0_1080p": Variation("mustard0", np.s_[:], enlarge=2.25),
    "occluded_backwards": Variation("mustard0_occluded", np.s_[::-1]),
    "occluded_from_middle": Variation("mustard0_occluded", np.s_[:], start=225),
    "occluded_look_alikes": Variation("mustard0_occluded", np.s_[:], look_alikes=((520, 120), (70, 90))),
    "cat_backwards": Variation("bcot_cat", np.s_[::-1]),
    "cat_every_2nd": Variation("bcot_cat", np.s_[::2]),
    "dragon_every_4th": Variation("visp_dragon", np.s_[::4]),
    "cube_backwards": Variation("visp_cube", np.s_[::-1]),
    "box_backwards": Variation("realman_box", np.s_[::-1]),
    "box_every_6th": Variation("realman_box", np.s_[::6]),
    "box_from_middle": Variation("realman_box", np.s_[:], start=200),
    "cube_hand_every_3rd": Variation("visp_cube_hand", np.s_[::3]),
}
_HIDDEN = 0.02
"""Less of the object than this counts as wholly out of view."""


def write_variation(variation: Variation, data: Path, folder: Path) -> None:
    """Make a variation. Its first mask is drawn from the reference pose, on the first frame that has one."""
    source = Sequence(data / variation.source)
    mesh, camera, indices = (
        read_mesh(source.path("mesh")),
        source.camera,
        np.arange(len(source.poses))[variation.frames],
    )
    poses = source.poses[indices]
    hidden = np.array([any(a <= index <= b for a, b in source.info.get("hidden", [])) for index in indices])
    if variation.columns:
        camera = replace(camera, width=variation.columns.stop)
        hidden |= [
            _silhouette(mesh, p, camera).sum() < _HIDDEN * _silhouette(mesh, p, source.camera).sum() for p in poses
        ]
    scale = variation.enlarge
    size = (round(camera.width * scale), round(camera.height * scale))
    camera = Camera(
        camera.fx * scale, camera.fy * scale, (camera.cx + 0.5) * scale - 0.5, (camera.cy + 0.5) * scale - 0.5, *size
    )
    start = variation.start + int(np.argmax(~np.isnan(poses[variation.start :, 0, 0])))
    first, marked = read_frame(source.clip, 0).image, _silhouette(mesh, source.poses[0], source.camera)
    x, y, width, height = cv2.boundingRect(marked.view(np.uint8))
    double, stencil = (np.fliplr(layer[y : y + height, x : x + width]) for layer in (first, marked))

    def pictures() -> Iterator[Image]:
        images = [frame.image for frame in source.clip.frames(0, len(source.poses))]
        for count, index in enumerate(indices):
            image = images[index][:, variation.columns or np.s_[:]].copy()
            for left, top in variation.look_alikes:
                image[top : top + height, left : left + width][stencil] = double[stencil]
            yield cv2.resize(
                cv2.convertScaleAbs(image, alpha=variation.exposure(count)), size, interpolation=cv2.INTER_CUBIC
            )

    info = source.info | {"mesh": str(source.path("mesh")), "frame": start}
    write_sequence(folder, pictures(), camera, poses, _silhouette(mesh, poses[start], camera), hidden, info)


def _silhouette(mesh: Mesh, pose: Pose, camera: Camera) -> Mask:
    return rasterise(mesh, pose, camera)[0] > 0
