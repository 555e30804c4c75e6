"""Checks the parts that a reader finds, and makes one rigid mesh of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import PIL.Image
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rgbtrack.arrays import Floats, Image, Integers
from rgbtrack.errors import InputError
from rgbtrack.geometry.mesh import PLAIN_GREY, Mesh
from rgbtrack.geometry.polygons import triangles_of
from rgbtrack.inputs.meshes.source import LARGEST_TEXTURE, Source, bounded

_SWATCH, _OVERHANG = 32, 0.01
"""The pixels a side that one colour gets, and the share of a texture that coordinates may overshoot it by."""
_SPECK, _FAR = 0.002, 0.25
"""Loose pieces with less than this share of the surface, and this many diagonals off the rest, are no part of it."""


def part(
    source: Source,
    vertices: Floats,
    faces: Integers,
    colours: Floats | None = None,
    uv: Floats | None = None,
    texture: Image | None = None,
) -> Mesh:
    """Without its unused vertices. `colours`, 0 to 255, are one for all, one for each vertex, or (F, 3, 3)."""
    vertices, faces = np.asarray(vertices, np.float64), np.asarray(faces)
    if faces.ndim != 2 or faces.shape[1] != 3 or faces.min(initial=0) < 0 or faces.max(initial=-1) >= len(vertices):
        raise InputError(f"{source.path} has faces that refer to vertices which are not there.")
    source.count(len(faces))
    if colours is not None and colours.ndim == 3 and texture is None:
        corners = np.arange(faces.size).reshape(-1, 3)
        vertices, faces, colours = vertices[faces.ravel()], corners, colours.reshape(-1, 3)
    used = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
    if vertices.shape[1] != 3 or not (abs(vertices[used]) < 1e12).all():
        raise InputError(f"{source.path} has coordinates that are missing or not finite.")
    mesh = Mesh(vertices[used], np.ascontiguousarray((np.cumsum(used) - 1)[faces], np.int32))
    if texture is not None and uv is not None and len(uv) == len(used):
        return replace(mesh, uv=np.nan_to_num(np.array(uv[used, :2], np.float32), posinf=0, neginf=0), texture=texture)
    if texture is not None:
        source.lacks("its texture, for which it has no coordinates")
    if colours is None or colours.ndim == 3:
        return mesh
    values = np.nan_to_num(np.broadcast_to(colours, (len(used), 3))[used]).clip(0, 255)
    return replace(mesh, colours=np.rint(values).astype(np.float32))


def moved(vertices: Floats, faces: Integers, matrix: Floats) -> tuple[Floats, Integers]:
    """Under a 4×4 matrix. If that mirrors them, the faces are wound the other way, so that they still face out."""
    return vertices @ matrix[:3, :3].T + matrix[:3, 3], faces[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else faces


def levels(colours: Any) -> Floats | None:
    """RGB from 0 to 255. Text formats do not say whether theirs end at 1, at 255 or at 65535."""
    if colours is None:
        return None
    values = np.asarray(colours)[..., :3]
    highest = np.nanmax(values, initial=0)
    return values * (255.0 if highest <= 1.5 and values.dtype.kind == "f" else 1.0 if highest <= 255 else 1 / 257)


def triangulated(vertices: Floats, polygons: Sequence[Any]) -> tuple[Integers, Integers]:
    """Triangles that leave each notch open, and the polygon that each is of."""
    found = []
    for n, polygon in enumerate(polygons):
        if len(polygon) == 3:
            found.append((*polygon, n))
        else:
            found += [(*np.take(polygon, corners), n) for corners in triangles_of(vertices[polygon])]
    table = np.array(found, int).reshape(-1, 4)
    return table[:, :3], table[:, 3]


def joined(source: Source, parts: Sequence[Mesh]) -> Mesh:
    """Several textures are packed into one."""
    parts = [mesh for mesh in parts if len(mesh.faces)]
    if not parts:
        raise InputError(f"{source.path} has no faces: it is damaged, of another format, or a point cloud.")
    mesh = parts[0] if len(parts) == 1 else _concatenated(parts)
    if not mesh.face_vectors.any():
        raise InputError(f"{source.path} has no surface: all its faces are degenerate.")
    return _without_specks(source, mesh)


def _concatenated(parts: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in parts)])
    faces = np.vstack([mesh.faces + start for mesh, start in zip(parts, starts, strict=False)]).astype(np.int32)
    whole = Mesh(np.vstack([mesh.vertices for mesh in parts]), faces)
    if all(mesh.texture is None and mesh.colours is None for mesh in parts):
        return whole
    colours = [np.full(mesh.vertices.shape, PLAIN_GREY) if mesh.colours is None else mesh.colours for mesh in parts]
    if all(mesh.texture is None for mesh in parts):
        return replace(whole, colours=np.vstack(colours).astype(np.float32))
    if all(mesh.texture is parts[0].texture for mesh in parts):
        return replace(
            whole, uv=np.vstack([mesh.uv for mesh in parts if mesh.uv is not None]), texture=parts[0].texture
        )
    tiles = [_as_tile(mesh, own) for mesh, own in zip(parts, colours, strict=True)]
    material, uv = trimesh.visual.material.pack(*zip(*tiles, strict=True))
    return replace(whole, uv=np.array(uv, np.float32), texture=bounded(material.image))


def _as_tile(mesh: Mesh, colours: Floats) -> tuple[Any, Floats]:
    """A material, and coordinates within its picture. Once packed, a texture can no longer repeat."""
    if mesh.texture is None or mesh.uv is None:
        if np.ptp(colours, axis=0).any():
            return trimesh.visual.color.color_to_uv(trimesh.visual.color.to_rgba(colours.astype(np.uint8)))
        picture, uv = np.full((_SWATCH, _SWATCH, 3), colours[0], np.uint8), np.full((len(colours), 2), 0.5)
    else:
        first = np.floor(mesh.uv.min(axis=0) + _OVERHANG)
        across, down = repeats = np.ceil(mesh.uv.max(axis=0) - first - _OVERHANG).clip(1, LARGEST_TEXTURE).astype(int)
        small = PIL.Image.fromarray(mesh.texture).reduce((int(across), int(down)))
        picture, uv = np.tile(np.array(small), (down, across, 1)), ((mesh.uv - first) / repeats).clip(0, 1)
    return trimesh.visual.material.SimpleMaterial(image=PIL.Image.fromarray(picture)), uv


def _without_specks(source: Source, mesh: Mesh) -> Mesh:
    """Scanners leave them. One would move the mesh's centre and stretch its diameter, by which all is measured."""

    def near(box: Floats) -> Any:
        reach = _FAR * np.linalg.norm(box[1] - box[0])
        return ((mesh.vertices >= box[0] - reach) & (mesh.vertices <= box[1] + reach)).all(axis=1)

    kept = near(np.quantile(mesh.sample_surface(10_000)[0], (_SPECK, 1 - _SPECK), axis=0))
    if kept.all():
        return mesh
    places = np.unique(mesh.vertices, axis=0, return_inverse=True)[1]
    corners, count = places[mesh.faces], places.max() + 1
    edges = coo_array((np.ones(corners.size, bool), (corners.ravel(), np.roll(corners, 1, 1).ravel())), (count, count))
    pieces = connected_components(edges, directed=False)[1][places]
    while True:  # a thin part may lead out to more
        kept = np.isin(pieces, pieces[kept])
        if ((wider := near(np.quantile(mesh.vertices[kept], (0, 1), axis=0))) <= kept).all():
            break
        kept |= wider
    if kept.all():
        return mesh
    specks = len(np.unique(pieces[~kept]))
    source.notes.append(f"{source.path} has {specks} stray speck{'s' * (specks > 1)} far from the rest, left out.")
    source.reshaped, source.faces = True, 0
    return part(source, mesh.vertices, mesh.faces[kept[mesh.faces[:, 0]]], mesh.colours, mesh.uv, mesh.texture)
