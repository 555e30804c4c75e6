"""A folder with a clip, a mesh, a first mask and reference poses, as docs/benchmarks.md describes it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from rgbtrack.arrays import Floats, Image, Mask
from rgbtrack.files import whole_file
from rgbtrack.geometry.camera import Camera
from rgbtrack.inputs.camera import read_camera
from rgbtrack.inputs.clip import Clip
from rgbtrack.inputs.layout import find_layout
from rgbtrack.inputs.media import open_clip
from rgbtrack.render.encoder import write_video


@dataclass(frozen=True)
class Sequence:
    """The reference poses are for making variations and for scoring; tracking never sees them."""

    folder: Path

    @cached_property
    def info(self) -> dict[str, Any]:
        """The content of `sequence.json`."""
        return json.loads((self.folder / "sequence.json").read_text())

    def path(self, key: str) -> Path:
        """The `video`, `mesh` or `mask`."""
        return (self.folder / self.info[key]).resolve()

    @cached_property
    def clip(self) -> Clip:
        """The frames."""
        return open_clip(find_layout(self.path("video")).clip)

    @property
    def camera(self) -> Camera:
        """The intrinsics."""
        return read_camera(self.folder / self.info.get("camera", "cam_K.txt"), self.clip)

    @property
    def poses(self) -> Floats:
        """(N, 4, 4) reference poses; NaN where there is none."""
        return np.loadtxt(self.folder / "poses.txt").reshape(-1, 4, 4)


def write_sequence(
    folder: Path,
    pictures: Iterable[Image],
    camera: Camera,
    poses: Floats,
    mask: Mask,
    hidden: Mask,
    info: dict[str, Any],
) -> None:
    """Write a sequence at 30 frames a second. `info` names the mesh; `hidden` flags frames that do not show it."""
    edges = np.flatnonzero(np.diff(hidden, prepend=False, append=False)).reshape(-1, 2) - (0, 1)
    files = {"video": "video.mp4", "mask": "mask.png", "camera": "camera.txt", "size": [camera.width, camera.height]}
    with whole_file(folder) as draft:
        draft.mkdir()
        write_video(draft / "video.mp4", ((index / 30, picture) for index, picture in enumerate(pictures)))
        PIL.Image.fromarray(mask).save(draft / "mask.png")
        np.savetxt(draft / "cam_K.txt", camera.matrix)
        np.savetxt(draft / "camera.txt", [*camera.matrix.ravel(), *camera.distortion])
        np.savetxt(draft / "poses.txt", poses.reshape(-1, 16))
        (draft / "sequence.json").write_text(json.dumps(info | files | {"hidden": edges.tolist()}))
