"""Everything that is computed once from a mesh and shared by all who track it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.geometry.crop import square_pinhole
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.symmetry import Symmetry
from rgbtrack.geometry.transforms import make_pose, rotation_facing, sphere_directions
from rgbtrack.render.edges import EdgeTable
from rgbtrack.render.raster import project_points, rasterise
from rgbtrack.render.renderer import NumbaRenderer, Renderer
from rgbtrack.render.views import Views, precompute_views

_SHAPE_FACES = 3000
"""Enough to keep an outline within a fraction of a crop's pixel."""
_DENSE_FACES, _CELLS = 100_000, 200
"""A denser mesh is coarsened to this many steps a diameter, which is still finer than a crop."""
_SIDES = 60
_OTHER_COLOUR, _SAME_COLOURS = 50, 0.03
"""Grey levels, and a share of the surface. The light that is baked into a scan stays below them."""


class Model:
    """A mesh prepared for tracking.

    Its frame is centred on the bounding box, so that nothing depends on where the file put its origin.
    Poses of this frame are called `camera_from_model`.
    """

    def __init__(self, mesh: Mesh, make_renderer: Callable[[Mesh], Renderer] = NumbaRenderer) -> None:
        self.mesh = (mesh.coarsened(_CELLS) if len(mesh.faces) > _DENSE_FACES else mesh).centred(mesh.centre)
        self.diameter = mesh.diameter
        self.shape = self.mesh.simplified(_SHAPE_FACES)
        self.edges = EdgeTable(self.shape)
        self.renderer = make_renderer(self.mesh)
        self.is_patterned = mesh.is_patterned
        self.object_from_model = make_pose(np.eye(3), mesh.centre)
        self.model_from_object = make_pose(np.eye(3), -mesh.centre)

    @cached_property
    def views(self) -> Views:
        """Silhouettes from all around."""
        return precompute_views(self.shape)

    @cached_property
    def symmetry(self) -> Symmetry:
        """The detected symmetries, in the model's frame."""
        from rgbtrack.geometry.symmetry_detection import detect_symmetry  # scipy would slow the window's start

        return detect_symmetry(self.shape, self._shows)

    @cached_property
    def like_poses(self) -> Symmetry:
        """The detected symmetries that change the file's colours too little for a picture to tell."""
        shape = self.symmetry
        if not self.is_patterned or shape.is_trivial:
            return shape
        quarters = [] if shape.axis is None else shape.equivalents(np.eye(4), 4)[1:4]
        is_round = bool(quarters) and all(self._recolouring(turn) < _SAME_COLOURS for turn in quarters)
        turns = replace(shape, axis=None).equivalents(np.eye(4))
        kept = shape.rotations[[self._recolouring(turn) < _SAME_COLOURS for turn in turns]]
        return Symmetry(shape.pivot, kept, shape.axis if is_round else None, shape.spherical and is_round)

    @cached_property
    def principal_axes(self) -> Floats:
        """(3, 3): one in each row."""
        return np.ascontiguousarray(np.linalg.eigh(np.cov(self.shape.sample_surface(4000)[0].T))[1].T)

    def depth(self, pose: Pose, focal: float, size: int) -> Floats:
        """The z-buffer of the simplified shape in a square crop."""
        return rasterise(self.shape, pose, square_pinhole(focal, size))[0]

    def _shows(self, points: Floats) -> Mask:
        """Which points of the shape can be seen from some side. An assembly's parts have faces inside it too."""
        size, distance = 160, 10 * self.diameter
        shown = np.zeros(len(points), bool)
        for side in sphere_directions(_SIDES):
            pose, focal = make_pose(rotation_facing(side), (0, 0, distance)), 9.0 * size
            depth = self.depth(pose, focal, size)
            # A point may lie just beside the pixel that it falls on.
            furthest = cv2.dilate(np.where(depth > 0, depth, np.float32(np.inf)), np.ones((2, 2), np.uint8))
            columns, rows = np.ceil(project_points(points, pose, focal, size)).astype(int).clip(0, size - 1).T
            shown |= points @ pose[2, :3] + distance < furthest[rows, columns] + 0.005 * self.diameter
        return shown

    def _recolouring(self, turn: Pose) -> float:
        """The share of the surface, seen from all around, that a symmetry of the shape gives a clearly other colour."""
        views = [make_pose(rotation_facing(side), (0, 0, 3 * self.diameter)) for side in sphere_directions(6)]
        before, after = (self.renderer.render(square_pinhole(140, 48), v) for v in (views, [v @ turn for v in views]))
        changes = [
            abs(a.colour.astype(int) - b.colour).max(axis=2)[a.silhouette & b.silhouette]
            for a, b in zip(before, after, strict=True)
        ]
        return float(np.mean(np.concatenate(changes) > _OTHER_COLOUR))
