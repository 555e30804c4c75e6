"""Meshes from files, and the rule for their units."""

from dataclasses import dataclass
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.units import Units

MESH_SUFFIXES = (".obj", ".ply", ".stl", ".glb", ".gltf", ".3mf", ".step", ".stp", ".off")
MAX_MESH_BYTES = 2**30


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
    from rgbtrack.inputs.mesh_parsing import parse_mesh

    mesh, found, missing = parse_mesh(path)
    notes = tuple(f"{path} names {name}, which is missing. It is tracked by shape." for name in missing)
    return MeshFile(path, mesh, tuple(found), notes)


def describe_size(mesh: Mesh) -> str:
    """The size that was taken, for a person to check."""
    scale, unit = (1, "m") if mesh.extents.max() >= 1 else (1000, "mm")
    return " × ".join(f"{side * scale:.3g}" for side in mesh.extents) + f" {unit}"
