"""Finds a mesh's symmetries by testing which rotations map its surface onto itself."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from rgbtrack.arrays import Floats, Mask
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.symmetry import Symmetry
from rgbtrack.geometry.transforms import angle_between, rotation_facing, rotation_from_vector

_TOLERANCE = 0.015
"""Diameters by which a turned surface may miss itself. A smaller feature is about two pixels of a crop."""

_ROUGH_SHARE = 0.02
"""Of the surface, that may miss by up to three times as much: a scan's dents."""

_SAME_ROTATION = math.radians(9)
_UNRELATED_ANGLES = (0.7, 1.9, 2.6)
"""Radians. No small discrete group holds all of these, so a shape that allows them is round."""

_MOST_CANDIDATES = 3000


class _Surface:
    """A mesh's surface at unit diameter around its centroid, as points that can be searched."""

    def __init__(self, mesh: Mesh, shows: Callable[[Floats], Mask]) -> None:
        points, faces = mesh.sample_surface(20_000)
        shown = shows(points)
        areas = np.linalg.norm(mesh.face_vectors, axis=1)
        self.centroid = (mesh.surface_centre - points[~shown].sum(axis=0) / len(points)) / shown.mean()
        self.points = (points - self.centroid) / mesh.diameter
        self.outer_points = self.points[shown]
        self.corners = (mesh.extreme_points - self.centroid) / mesh.diameter
        self._normals = mesh.face_vectors[faces] / areas[faces, None]
        self._tree = KDTree(self.points, balanced_tree=False)
        self._probes = np.vstack([self.outer_points[:: len(self.outer_points) // 870 + 1], self.corners])
        self._few = self._probes[::17]

    def nearly_allows(self, rotation: Floats) -> bool:
        return all(np.isfinite(self._gaps(points, rotation)).all() for points in (self._few[::8], self._few))

    def allows(self, rotation: Floats) -> bool:
        gaps = self._gaps(self._probes, rotation)
        return bool(np.isfinite(gaps).all() and np.mean(gaps > _TOLERANCE) < _ROUGH_SHARE)

    def polish(self, rotation: Floats) -> Floats:
        """Point-to-plane ICP over rotation alone."""
        for _ in range(3):
            moved = self._probes[::4] @ rotation.T
            nearest = self._tree.query(moved)[1]
            normals = self._normals[nearest]
            gaps = ((self.points[nearest] - moved) * normals).sum(axis=1)
            rotation = rotation_from_vector(np.linalg.lstsq(np.cross(moved, normals), gaps, rcond=1e-2)[0]) @ rotation
        return rotation

    def _gaps(self, points: Floats, rotation: Floats) -> Floats:
        return self._tree.query(points @ rotation.T, distance_upper_bound=3 * _TOLERANCE)[0]


def detect_symmetry(mesh: Mesh, shows: Callable[[Floats], Mask]) -> Symmetry:
    """The symmetries of the shape alone. Colour plays no part, nor do points that are not among those that `shows`."""
    surface = _Surface(mesh, shows)
    principal_axes = np.linalg.eigh(np.cov(surface.outer_points.T))[1].T
    round_axes = [
        axis
        for axis in principal_axes
        if all(surface.allows(rotation_from_vector(axis * angle)) for angle in _UNRELATED_ANGLES)
    ]
    if round_axes:
        axis = np.ascontiguousarray(round_axes[0])
        flip = rotation_from_vector(rotation_facing(axis)[0] * math.pi)
        rotations = [np.eye(3), flip] if surface.allows(flip) else [np.eye(3)]
        return Symmetry(surface.centroid, np.array(rotations), axis, spherical=len(round_axes) > 1)

    found, tried = [np.eye(3)], [np.eye(3)]
    for _, candidate in zip(range(_MOST_CANDIDATES), _candidates(surface.corners, principal_axes), strict=False):
        if _among(candidate, tried) or not surface.nearly_allows(candidate):
            continue
        rotation = surface.polish(candidate)
        tried.append(candidate)
        if not _among(rotation, found) and surface.allows(rotation):
            found.append(rotation)
    return Symmetry(surface.centroid, np.array(found))


def _among(rotation: Floats, others: list[Floats]) -> bool:
    return any(angle_between(rotation, other) < _SAME_ROTATION for other in others)


def _candidates(corners: Floats, principal_axes: Floats) -> Iterator[Floats]:
    """Half turns about the principal axes, then rotations that take two outermost points to two like them."""
    for axis in principal_axes:
        yield rotation_from_vector(axis * math.pi)
    corners = corners[np.unique(np.round(corners / _TOLERANCE / 2), axis=0, return_index=True)[1]]
    radii = np.linalg.norm(corners, axis=1)
    first = corners[np.argmax(radii)]
    second = corners[np.argmax(np.linalg.norm(np.cross(corners, first), axis=1))]
    seconds = corners[abs(radii - np.linalg.norm(second)) < 2 * _TOLERANCE]
    firsts = corners[radii > radii.max() - 2 * _TOLERANCE]
    rows, columns = np.nonzero(abs(cdist(firsts, seconds) - math.dist(first, second)) < 3 * _TOLERANCE)
    a, b = firsts[rows], seconds[columns]
    apart = np.linalg.norm(np.cross(a, b), axis=1) > 1e-6
    yield from _axes(a[apart], b[apart]).transpose(0, 2, 1) @ _axes(first[None], second[None])


def _axes(a: Floats, b: Floats) -> Floats:
    """(N, 3, 3): for each pair of vectors, orthonormal rows of which the first lies along `a`."""
    rows = np.stack([a, np.cross(a, b), np.cross(a, np.cross(a, b))], axis=1)
    return rows / np.linalg.norm(rows, axis=2, keepdims=True)
