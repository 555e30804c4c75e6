"""Meshes from files, and the rule for their units."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from rgbtrack.errors import InputError
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.units import Units
from rgbtrack.inputs.meshes.source import MAX_BYTES, Source

_READERS = {
    ".obj": "obj:read_obj",
    ".ply": "ply:read_ply",
    ".stl": "cad:read_cad",
    ".glb": "gltf:read_gltf",
    ".gltf": "gltf:read_gltf",
    ".3mf": "threemf:read_3mf",
    ".step": "cad:read_cad",
    ".stp": "cad:read_cad",
    ".off": "ply:read_off",
}
MESH_SUFFIXES = tuple(_READERS)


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
    reshaped: bool
    """See `Source`."""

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
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 2**30} GB, the limit for a mesh.")
    from rgbtrack.inputs.meshes.parts import joined

    source, read = Source(path), resolve_name(f"rgbtrack.inputs.meshes.{_READERS[path.suffix.lower()]}")
    try:
        mesh = joined(source, read(source))
    except InputError:
        raise
    except Exception as error:  # the parsers raise whatever the damage happens to cause
        missing = isinstance(error, FileNotFoundError) and source.missing
        cause = f"{missing[-1]} is missing" if missing else "it is damaged, cut off or of another format"
        raise InputError(f"{path} cannot be read as a mesh: {cause}.") from error
    notes = [f"{path} names {name}, which is missing. It is tracked by shape." for name in source.missing]
    return MeshFile(path, mesh, tuple(source.found), tuple(dict.fromkeys(notes + source.notes)), source.reshaped)


def describe_size(mesh: Mesh) -> str:
    """The size that was taken, for a person to check."""
    scale, unit = (1, "m") if mesh.extents.max() >= 1 else (1000, "mm")
    return " × ".join(f"{side * scale:.3g}" for side in mesh.extents) + f" {unit}"
