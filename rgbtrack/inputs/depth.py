"""Depth images: 16-bit PNG in millimetres or a stated unit, or float `.npy` in metres. 0 is no reading."""

import json
from collections.abc import Generator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import Clip
from rgbtrack.inputs.folders import files_per_frame
from rgbtrack.inputs.images import aligned, open_image
from rgbtrack.inputs.presentation import Presentation
from rgbtrack.inputs.text import MAX_TABLE_BYTES, read_text

_FURTHEST = 100


class DepthUnitError(InputError):
    """Depth that does not agree with the mesh, and may be in another unit."""


def read_depth(path: Path, clip: Presentation, unit: float | None = None) -> Floats:
    """Metres along z for each pixel of a clip. `unit` is the millimetres that a value of 1 stands for."""
    if unit is not None and not 0 < unit < np.inf:
        raise InputError(f"The depth's unit must be above zero, not {unit:g} mm.")
    if path.suffix.lower() == ".npy":
        try:
            values = np.lib.format.open_memmap(path, mode="r").squeeze()
        except (OSError, ValueError, EOFError) as error:
            raise InputError(
                f"{path} cannot be read as an array: {getattr(error, 'strerror', None) or error}."
            ) from error
        if values.dtype.kind not in ("fiu" if unit else "f"):
            raise InputError(f"{path} holds {values.dtype} values; depth in a .npy file must be floats, in metres.")
        unit = unit or 1000.0
    else:
        image = open_image(path)
        if not image.mode.startswith("I"):
            raise InputError(f"{path} is not a 16-bit image; depth must be 16-bit millimetres, not a picture of it.")
        values, unit = np.asarray(image), unit or _scene_unit(path) or 1.0
    values = np.array(aligned(values, path, clip.shown, clip.unstretched), np.float32)
    depth = np.nan_to_num(values * np.float32(unit / 1000), posinf=0, neginf=0).clip(0)
    if np.count_nonzero(depth > _FURTHEST) > 0.9 * np.count_nonzero(depth):
        raise InputError(f"{path} puts nearly everything beyond {_FURTHEST} m. Is it in another unit?")
    return depth


def states_depth_unit(path: Path) -> bool:
    """Whether a depth image's unit is more than a convention."""
    return path.suffix.lower() == ".npy" or _scene_unit(path) is not None


def _scene_unit(path: Path) -> float | None:
    """The `depth_scale` that a BOP scene gives one of its depth images."""
    scene = path.absolute().parent.with_name("scene_camera.json") if path.absolute().parent.name else None
    if not (scene and scene.is_file() and path.stem.isdecimal()):
        return None
    return _depth_scales(scene, scene.stat().st_mtime_ns).get(int(path.stem))


@lru_cache(1)
def _depth_scales(scene: Path, _changed: int) -> dict[int, float]:
    try:
        cameras = json.loads(read_text(scene, MAX_TABLE_BYTES))
        return {int(id): float(camera["depth_scale"]) for id, camera in cameras.items() if "depth_scale" in camera}
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{scene} should give the depth's unit, but is not a BOP scene_camera.json.") from error


class ClipWithDepth:
    """A clip whose frames carry the depth images of a folder, in natural order."""

    def __init__(self, clip: Clip, folder: Path, unit: float | None = None) -> None:
        self._clip, self._files, self._unit = clip, files_per_frame(folder, len(clip.times), "depth"), unit
        self.path, self.width, self.height = clip.path, clip.width, clip.height
        self.times, self.presentation, self.notes = clip.times, clip.presentation, clip.notes
        read_depth(self._files[0], clip.presentation, unit)

    @property
    def fault(self) -> str | None:
        """See `Clip`."""
        return self._clip.fault

    def quickest(self, frames: range) -> int:
        """See `Clip`."""
        return self._clip.quickest(frames)

    def name(self, index: int) -> str:
        """See `Clip`."""
        return self._clip.name(index)

    def frames(self, start: int, stop: int) -> Generator[Frame]:
        """See `Clip`."""
        for frame in self._clip.frames(start, stop):
            yield replace(frame, depth=read_depth(self._files[frame.index], self.presentation, self._unit))
