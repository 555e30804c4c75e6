"""The models of a BOP data set, in millimetres."""

from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.transforms import make_pose
from rgbtrack.project.assets import mesh_of, target_of
from rgbtrack.project.document import Document, TrackedObject

MM = 1000.0


def write_model(document: Document, thing: TrackedObject, path: Path) -> dict[str, Any]:
    """Write an ASCII PLY with normals and vertex colours, and return its entry for `models_info.json`."""
    mesh = mesh_of(thing).scaled(MM)
    surface = trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=mesh.vertex_colours(), process=False)
    path.write_bytes(trimesh.exchange.ply.export_ply(surface, encoding="ascii", vertex_normal=True))

    info: dict[str, Any] = {"diameter": _exact_diameter(mesh)}
    for axis, low, size in zip("xyz", mesh.vertices.min(axis=0).tolist(), mesh.extents.tolist(), strict=True):
        info |= {f"min_{axis}": low, f"size_{axis}": size}
    target = target_of(document, thing)
    if thing.symmetry == "auto" and target.model.is_patterned:
        return info  # in BOP a symmetry is one that the picture cannot resolve
    symmetry, pivot = target.symmetry, target.symmetry.pivot * MM + mesh.centre
    if discrete := [make_pose(turn, pivot - turn @ pivot).ravel().tolist() for turn in symmetry.rotations[1:]]:
        info["symmetries_discrete"] = discrete
    if symmetry.axis is not None:
        axes = np.eye(3) if symmetry.spherical else [symmetry.axis]
        info["symmetries_continuous"] = [{"axis": axis.tolist(), "offset": pivot.tolist()} for axis in axes]
    return info


def _exact_diameter(mesh: Mesh) -> float:
    hull = mesh.vertices[ConvexHull(mesh.vertices, qhull_options="QJ").vertices]
    # Only a vertex that is nearly a diameter from some extreme point can be an end of the longest chord.
    ends = np.vstack(
        [part[cdist(part, mesh.extreme_points).max(axis=1) > 0.97 * mesh.diameter] for part in _parts(hull)]
    )
    return float(max(cdist(part, ends).max() for part in _parts(ends)))


def _parts(points: Any) -> list[Any]:
    return np.array_split(points, len(points) // 500 + 1)
