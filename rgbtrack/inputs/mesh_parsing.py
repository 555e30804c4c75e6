"""Gets a checked mesh out of trimesh. Importing that takes a second, so this is imported when a mesh is first read."""

import codecs
import io
from pathlib import Path
from typing import Any

import numpy as np
import PIL.EpsImagePlugin
import trimesh

from rgbtrack.errors import InputError
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.polygons import triangles_of
from rgbtrack.inputs.mesh_text import checked_counts, stated_counts, tidy_obj

MAX_FACES = 20_000_000
_LARGEST_TEXTURE = 2048
_LARGEST_COMPANION = 2**30

PIL.EpsImagePlugin.gs_binary = False  # a texture can claim to be PostScript, which Pillow would have Ghostscript run


def parse_mesh(path: Path) -> tuple[Mesh, list[Path], list[str]]:
    """The mesh in the file's own numbers, the files that were read with it, and the names of those that are missing."""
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
    return _checked(path, loaded), beside.found, list(dict.fromkeys(beside.missing))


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
            if path.is_file() and path.stat().st_size <= _LARGEST_COMPANION:
                self.found.append(path)
                return path.read_bytes().removeprefix(codecs.BOM_UTF8)
        self.missing.append(str(named))
        raise FileNotFoundError(name)


def _load(path: Path, beside: _Companions) -> Any:
    kind, content = path.suffix.lower()[1:], path.read_bytes().removeprefix(codecs.BOM_UTF8)
    if kind == "obj":
        return _one_surface(trimesh.load_scene(io.BytesIO(tidy_obj(content)), kind, resolver=beside, process=False))
    if kind in ("ply", "off"):
        content = checked_counts(content)
    try:
        scene = trimesh.load_scene(io.BytesIO(content), kind, resolver=beside, process=False)
    except ValueError:
        if kind != "ply":
            raise
        return _load_polygons(path, content)
    if kind == "3mf":
        scene = scene.convert_units("meters")
    return _one_surface(scene) if kind in ("ply", "stl") else scene.to_mesh()


def _one_surface(scene: Any) -> Any:
    """For formats that place nothing. Joining a single part would only copy its texture."""
    parts = list(scene.geometry.values())
    return parts[0] if len(parts) == 1 and isinstance(parts[0], trimesh.Trimesh) else scene.to_mesh()


def _load_polygons(path: Path, content: bytes) -> Any:
    """A binary PLY that mixes triangles and quads, as Blender writes them and trimesh cannot read."""
    import meshio

    loaded = meshio.ply.read(path)
    if sum(len(block.data) for block in loaded.cells) != stated_counts(content)[1]:
        raise ValueError("faces are missing")
    faces = [
        face[list(corners)]
        for block in loaded.cells
        for face in block.data
        for corners in triangles_of(loaded.points[face])
    ]
    channels = [loaded.point_data.get(name) for name in ("red", "green", "blue")]
    colours = None if any(channel is None for channel in channels) else np.column_stack(channels).astype(np.uint8)
    return trimesh.Trimesh(loaded.points, faces, vertex_colors=colours, process=False)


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
                texture = np.array(picture.convert("RGB").reduce(-(-max(picture.size) // _LARGEST_TEXTURE)))
            except OSError as error:
                raise InputError(f"{path} has a texture that cannot be read: {error}.") from error
            uv = np.nan_to_num(np.array(visual.uv[used, :2], np.float32), posinf=0, neginf=0)
            return Mesh(vertices, faces, uv=uv, texture=texture)
    return plain
