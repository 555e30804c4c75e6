"""Meshes from files, and the rule for their units."""

import codecs
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from rgbtrack.errors import InputError
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.units import Units

MESH_SUFFIXES = (".obj", ".ply", ".stl", ".glb", ".gltf", ".3mf", ".step", ".stp", ".off")
MAX_MESH_BYTES = 2**30
MAX_FACES = 20_000_000
_LARGEST_TEXTURE = 2048


class AmbiguousUnitsError(InputError):
    """The file states no unit, and its size does not tell."""


@dataclass(frozen=True, eq=False)
class MeshFile:
    """A file's surfaces as one rigid mesh, in the file's own origin and axes."""

    path: Path
    mesh: Mesh
    """In the file's numbers, or in metres if the file states its unit."""
    companions: tuple[Path, ...]
    """The materials and textures that were read with it."""
    notes: tuple[str, ...]

    def units(self, given: Units | None = None) -> Units:
        """The unit of `mesh`. glTF is in metres by definition, but is often not, so it may be overruled."""
        longest = self.mesh.extents.max()
        if given and not states_unit(self.path):
            return given
        if longest < 1 or states_unit(self.path) or self.path.suffix.lower() in (".glb", ".gltf"):
            return Units.METRES
        if longest >= 20:
            return Units.MILLIMETRES
        raise AmbiguousUnitsError(
            f"{self.path} is {longest:.3g} units long, which could be m, cm, mm or in. Give its units."
        )


def states_unit(path: Path) -> bool:
    """Whether a file's format leaves no choice of unit to make."""
    return path.suffix.lower() in (".3mf", ".step", ".stp")


def read_mesh(path: Path, units: Units | None = None) -> Mesh:
    """A file's mesh in metres."""
    file = read_mesh_file(path)
    return file.mesh.scaled(file.units(units).metres)


def read_mesh_file(path: Path) -> MeshFile:
    """Read and check a mesh file."""
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"{path} is not a mesh format that can be read ({', '.join(MESH_SUFFIXES)}).")
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path} is larger than {MAX_MESH_BYTES // 2**30} GB, the limit for a mesh.")
    beside = _Companions(path)
    try:
        loaded = _load(path, beside)
    except Exception as error:  # the parsers raise whatever the damage happens to cause
        cause = f"{beside.missing[0]} is missing" if beside.missing else "it is damaged, cut off or of another format"
        raise InputError(f"{path} cannot be read as a mesh: {cause}.") from error
    if not len(loaded.faces):
        raise InputError(f"{path} has no faces: it is damaged, of another format, or a point cloud.")
    if len(loaded.faces) > MAX_FACES:
        raise InputError(f"{path} has {len(loaded.faces):,} faces; the limit is {MAX_FACES:,}.")
    mesh = _checked(path, loaded)
    notes = [
        f"{path} names {name}, which is missing. It is tracked by shape." for name in dict.fromkeys(beside.missing)
    ]
    return MeshFile(path, mesh, tuple(beside.found), tuple(notes))


def describe_size(mesh: Mesh) -> str:
    """The size that was taken, for a person to check."""
    scale, unit = (1, "m") if mesh.extents.max() >= 1 else (1000, "mm")
    return " × ".join(f"{side * scale:.3g}" for side in mesh.extents) + f" {unit}"


class _Companions(trimesh.resolvers.FilePathResolver):  # type: ignore[misc]
    """Finds the files that a mesh names, and remembers which, since trimesh goes on in silence without them."""

    def __init__(self, mesh: Path) -> None:
        super().__init__(str(mesh))
        self._folder = mesh.parent
        self.found: list[Path] = []
        self.missing: list[str] = []

    def get(self, name: str) -> bytes:
        named = Path(name.strip().strip('"').replace("\\", "/"))
        for path in (self._folder / named, self._folder / named.name):  # exporters write paths of their own machine
            if path.is_file() and path.stat().st_size <= MAX_MESH_BYTES:
                self.found.append(path)
                return path.read_bytes().removeprefix(codecs.BOM_UTF8)
        self.missing.append(str(named))
        raise FileNotFoundError(name)


def _load(path: Path, beside: _Companions) -> Any:
    kind, content = path.suffix.lower()[1:], path.read_bytes().removeprefix(codecs.BOM_UTF8)
    if kind == "obj":  # trimesh splits on single spaces, and drops a line that is indented
        lines = content.decode(errors="replace").splitlines()
        content = "\n".join(" ".join(line.partition("#")[0].split()) for line in lines).encode()
    try:
        scene = trimesh.load_scene(io.BytesIO(content), kind, resolver=beside, process=False)
    except ValueError:
        if kind != "ply":
            raise
        return _load_polygons(path)
    if kind == "3mf":
        scene = scene.convert_units("meters")
    return scene.to_mesh()


def _load_polygons(path: Path) -> Any:
    """A binary PLY that mixes triangles and quads, as Blender writes them and trimesh cannot read."""
    import meshio

    loaded = meshio.ply.read(path)
    fans = [block.data[:, (0, k - 1, k)] for block in loaded.cells for k in range(2, block.data.shape[1])]
    channels = [loaded.point_data.get(name) for name in ("red", "green", "blue")]
    colours = None if any(channel is None for channel in channels) else np.column_stack(channels).astype(np.uint8)
    return trimesh.Trimesh(loaded.points, np.vstack(fans), vertex_colors=colours, process=False)


def _checked(path: Path, loaded: Any) -> Mesh:
    faces = np.asarray(loaded.faces)
    if faces.ndim != 2 or faces.shape[1] != 3 or faces.min() < 0 or faces.max() >= len(loaded.vertices):
        raise InputError(f"{path} has faces that refer to vertices which are not there.")
    used = np.bincount(faces.ravel(), minlength=len(loaded.vertices)) > 0
    vertices = np.array(loaded.vertices[used], np.float64)
    faces = np.ascontiguousarray((np.cumsum(used) - 1)[faces], np.int32)
    if vertices.shape[1] != 3 or not (abs(vertices) < 1e12).all():
        raise InputError(f"{path} has coordinates that are missing or not finite.")
    plain, visual = Mesh(vertices, faces), loaded.visual
    if not plain.face_vectors.any():
        raise InputError(f"{path} has no surface: all its faces are degenerate.")
    if visual.kind in ("vertex", "face"):
        return Mesh(vertices, faces, colours=np.array(visual.vertex_colors[used, :3], np.float32))
    if visual.kind == "texture" and visual.uv is not None and len(visual.uv) == len(used):
        picture = getattr(visual.material, "baseColorTexture", None) or getattr(visual.material, "image", None)
        if picture is not None and min(picture.size) > 2:  # trimesh puts a 2×2 placeholder for a missing texture
            try:
                picture.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
                texture = np.array(picture.convert("RGB"))
            except OSError as error:
                raise InputError(f"{path} has a texture that cannot be read: {error}.") from error
            uv = np.nan_to_num(np.array(visual.uv[used, :2], np.float32), posinf=0, neginf=0)
            return Mesh(vertices, faces, uv=uv, texture=texture)
    return plain
