"""Meshes from files, in metres."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from rgbtrack.errors import InputError
from rgbtrack.geometry.mesh import Mesh

MESH_SUFFIXES = (".obj", ".ply", ".stl", ".glb", ".gltf", ".off")
MAX_MESH_BYTES = 2**30
_LARGEST_TEXTURE = 2048


class Units(StrEnum):
    """The unit of length in a mesh file."""

    METRES = "m"
    CENTIMETRES = "cm"
    MILLIMETRES = "mm"
    INCHES = "in"

    @property
    def metres(self) -> float:
        """The length of one unit."""
        return {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}[self.value]


class AmbiguousUnitsError(InputError):
    """The file states no unit, and its size does not tell."""

    def __init__(self, path: Path, longest_side: float) -> None:
        super().__init__(f"{path} is {longest_side:.3g} units long, which could be m, cm, mm or in. Give its units.")
        self.longest_side = longest_side


def read_mesh(path: Path, units: Units | None = None, warn: Callable[[str], None] = lambda _: None) -> Mesh:
    """A file's surfaces as one rigid mesh, in the file's own origin and axes."""
    loaded = _load(path)
    used, faces = np.unique(loaded.faces, return_inverse=True)
    if used[0] < 0 or used[-1] >= len(loaded.vertices):
        raise InputError(f"{path} has faces that refer to vertices which are not there.")
    vertices = np.array(loaded.vertices[used], np.float64)
    if not np.isfinite(vertices).all():
        raise InputError(f"{path} has coordinates that are not finite.")
    if not loaded.area > 0:
        raise InputError(f"{path} has no surface: all its faces are degenerate.")
    vertices *= (units or _infer_units(path, np.ptp(vertices, axis=0).max())).metres
    faces = np.ascontiguousarray(faces.reshape(-1, 3), np.int32)

    visual = loaded.visual
    if visual.kind in ("vertex", "face"):
        return Mesh(vertices, faces, colours=np.array(visual.vertex_colors[used, :3], np.float32))
    if visual.kind == "texture" and visual.uv is not None and len(visual.uv) == len(loaded.vertices):
        picture = getattr(visual.material, "baseColorTexture", None) or getattr(visual.material, "image", None)
        if picture is not None and min(picture.size) > 2:  # trimesh puts a 2×2 placeholder for a missing texture
            picture = picture.convert("RGB")
            picture.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
            uv = np.nan_to_num(np.array(visual.uv[used, :2], np.float32), posinf=0, neginf=0)
            return Mesh(vertices, faces, uv=uv, texture=np.array(picture))
        warn(f"{path} has texture coordinates, but no texture was found beside it. It is tracked by shape.")
    return Mesh(vertices, faces)


def _load(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"{path} is not a mesh format that can be read ({', '.join(MESH_SUFFIXES)}).")
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path} is larger than {MAX_MESH_BYTES // 2**30} GB, the limit for a mesh.")
    try:
        loaded = trimesh.load_mesh(path, process=False)
    except Exception as error:  # trimesh's parsers raise whatever the damage happens to cause
        raise InputError(f"{path} cannot be read as a mesh: {error}") from error
    if not len(loaded.faces):
        raise InputError(f"{path} has no faces. A mesh is needed, not a point cloud or a drawing.")
    return loaded


def _infer_units(path: Path, longest_side: float) -> Units:
    if longest_side < 1 or path.suffix.lower() in (".glb", ".gltf"):  # glTF is in metres by definition
        return Units.METRES
    if longest_side >= 20:
        return Units.MILLIMETRES
    raise AmbiguousUnitsError(path, longest_side)


def describe_size(mesh: Mesh) -> str:
    """The size that was taken, for a person to check."""
    scale, unit = (1, "m") if mesh.extents.max() >= 1 else (1000, "mm")
    return " × ".join(f"{side * scale:.3g}" for side in mesh.extents) + f" {unit}"
