"""Folders in FoundationPose's layout: `rgb/`, `cam_K.txt`, `mesh/` and `masks/`."""

import re
from dataclasses import dataclass
from pathlib import Path

from rgbtrack.inputs.folders import IMAGE_SUFFIXES, list_files, list_frames
from rgbtrack.inputs.mesh import MESH_SUFFIXES


@dataclass(frozen=True)
class Layout:
    """What a path offers. Anything but such a folder offers only itself, as the clip."""

    clip: Path
    camera: Path | None = None
    meshes: tuple[Path, ...] = ()
    masks: dict[int, Path] | None = None
    """By frame."""
    folders: tuple[Path, ...] = ()
    """Those of masks and depth."""


def find_layout(path: Path) -> Layout:
    """The parts that are there."""
    if not (path / "rgb").is_dir():
        return Layout(path)
    meshes = list_files(path / "mesh", MESH_SUFFIXES) if (path / "mesh").is_dir() else []
    meshes = [
        mesh for mesh in meshes if mesh.name == "textured_simple.obj"
    ] or meshes  # the YCB scans come in two sizes
    frames = {file.stem: index for index, file in enumerate(list_frames(path / "rgb", IMAGE_SUFFIXES))}
    files = list_frames(path / "masks", IMAGE_SUFFIXES) if (path / "masks").is_dir() else []
    stems = {
        file: file.stem if file.stem in frames else file.stem.rpartition("_")[0] for file in files
    }  # BOP adds a number
    masks = {frames[stem]: file for file, stem in reversed(stems.items()) if stem in frames}
    if not masks and (len(files) == len(frames) or (len(files) == 1 and not re.search("[1-9]", files[0].stem))):
        masks = {0: files[0]} if files else {}
    camera = path / "cam_K.txt"
    return Layout(
        path / "rgb", camera if camera.is_file() else None, tuple(meshes), masks, (path / "masks", path / "depth")
    )
