"""Triangle meshes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import fast_simplification
import numpy as np

from rgbtrack.arrays import Floats, Image, Integers
from rgbtrack.geometry.srgb import to_linear
from rgbtrack.geometry.transforms import sphere_directions

PLAIN_GREY = 190.0
"""What a surface is drawn in if its file gives no colour."""
_SEAM_CELLS = 32
"""A side of the texture. Vertices whose texture coordinates lie in different cells are kept apart."""


@dataclass(frozen=True, eq=False)
class Mesh:
    """A rigid surface in metres, with a texture, vertex colours or neither."""

    vertices: Floats
    """(V, 3) float64."""
    faces: Integers
    """(F, 3) int32."""
    colours: Floats | None = None
    """(V, 3) float32, 0 to 255."""
    uv: Floats | None = None
    """(V, 2) float32, with v rising from the texture's bottom row."""
    texture: Image | None = None

    @cached_property
    def extents(self) -> Floats:
        """The sides of the bounding box."""
        return np.ptp(self.vertices, axis=0)

    @cached_property
    def centre(self) -> Floats:
        """The middle of the bounding box."""
        return self.vertices.min(axis=0) + self.extents / 2

    @cached_property
    def extreme_points(self) -> Floats:
        """Vertices of the convex hull, enough of them to stand for it."""
        directions = sphere_directions(256)
        return self.vertices[np.unique([np.argmax(self.vertices @ direction) for direction in directions])]

    @cached_property
    def diameter(self) -> float:
        """The largest distance between two vertices, to within 1%."""
        return float(np.linalg.norm(self.extreme_points[:, None] - self.extreme_points, axis=2).max())

    @cached_property
    def face_vectors(self) -> Floats:
        """Each face's normal times its area."""
        a, b, c = self.vertices[self.faces.T]
        return np.cross(b - a, c - a) / 2

    @property
    def surface_centre(self) -> Floats:
        """The mean of the surface, by area."""
        return np.average(self.vertices[self.faces].mean(axis=1), 0, np.linalg.norm(self.face_vectors, axis=1))

    @property
    def is_patterned(self) -> bool:
        """Whether the file gives different places different colours."""
        corners = self.faces[self.sample_surface(2000)[1]]
        weights = np.random.default_rng(0).dirichlet(np.ones(3), len(corners))[..., None]
        if self.uv is not None:
            samples: Floats = self._texels((self.uv[corners] * weights).sum(axis=1))
        else:
            samples = np.zeros((1, 3)) if self.colours is None else (self.colours[corners] * weights).sum(axis=1)
        return bool(samples.std(axis=0).max() > 4)

    def vertex_colours(self) -> Image | None:
        """(V, 3), from the texture if there is one."""
        if self.uv is not None:
            return self._texels(self.uv)
        return None if self.colours is None else self.colours.astype(np.uint8)

    def to_trimesh(self) -> Any:
        """For trimesh's glTF exporter, which writes vertex colours as it finds them: they must be linear."""
        import PIL.Image
        import trimesh

        if self.texture is None:
            light = None if self.colours is None else np.rint(255 * to_linear(self.colours)).astype(np.uint8)
            return trimesh.Trimesh(self.vertices, self.faces, vertex_colors=light, process=False)
        material = trimesh.visual.material.PBRMaterial(
            baseColorTexture=PIL.Image.fromarray(self.texture), metallicFactor=0
        )
        return trimesh.Trimesh(
            self.vertices, self.faces, visual=trimesh.visual.TextureVisuals(self.uv, material), process=False
        )

    def _texels(self, uv: Floats) -> Image:
        assert self.texture is not None
        rows, columns = self.texture.shape[:2]
        u, v = np.where(uv == 1, 1, uv % 1).T
        return self.texture[((1 - v) * (rows - 1)).astype(int), (u * (columns - 1)).astype(int)]

    def scaled(self, factor: float) -> "Mesh":
        """The same surface, larger by a factor about its origin."""
        return self if factor == 1 else replace(self, vertices=self.vertices * factor)

    def centred(self, origin: Floats | None = None) -> "Mesh":
        """The same surface with a point, by default the middle of its bounding box, as its origin."""
        return replace(self, vertices=self.vertices - (self.centre if origin is None else origin))

    def coarsened(self, cells: int) -> "Mesh":
        """The vertices in each of `cells` steps to a diameter merged into one. It keeps colours and seams."""
        grid = np.floor((self.vertices - self.centre) / self.diameter * cells).astype(np.int64) + cells
        places = kept = np.unique(grid @ (2 * cells + 1) ** np.arange(3), return_inverse=True)[1]
        if self.uv is not None:
            islands = np.floor(self.uv * _SEAM_CELLS).astype(np.int64) % 2**10 @ (1, 2**10)
            kept = np.unique(places * 2**20 + islands, return_inverse=True)[1]

        def merged(values: Floats, groups: Integers) -> Floats:
            return np.column_stack([np.bincount(groups, column) for column in values.T]) / np.bincount(groups)[:, None]

        corners = places[self.faces]
        faces = kept[self.faces[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]].astype(np.int32)
        colours, uv = (
            None if values is None else merged(values, kept).astype(np.float32) for values in (self.colours, self.uv)
        )
        return Mesh(merged(merged(self.vertices, places)[places], kept), faces, colours, uv, self.texture)

    def simplified(self, most_faces: int) -> "Mesh":
        """The shape alone, with seams welded and about `most_faces` faces or fewer."""
        # The decimator's thresholds are absolute, so it is given a mesh of unit size.
        grid = np.round((self.vertices - self.centre) / self.diameter * 1e6).astype(np.int64)
        keys = (grid + 2**20) @ np.array([1, 2**21, 2**42])
        _, first, welded = np.unique(keys, return_index=True, return_inverse=True)
        vertices, faces = (self.vertices[first] - self.centre) / self.diameter, welded[self.faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
        if len(faces) > most_faces:
            # At its default pace the decimator is twice as far off the outline.
            vertices, faces = fast_simplification.simplify(vertices, faces, target_count=most_faces, agg=4)
        return Mesh(np.ascontiguousarray(vertices * self.diameter + self.centre), np.ascontiguousarray(faces, np.int32))

    def sample_surface(self, count: int) -> tuple[Floats, Integers]:
        """The same `count` points every time, spread evenly by area, and the face of each."""
        areas = np.cumsum(np.linalg.norm(self.face_vectors, axis=1))
        steps = np.arange(count) + 0.5
        faces = np.searchsorted(areas, steps / count * areas[-1])
        weights = steps[:, None] * (0.7548776662, 0.5698402910) % 1  # the R2 low-discrepancy sequence
        weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
        a, b, c = self.vertices[self.faces[faces].T]
        return a + weights[:, :1] * (b - a) + weights[:, 1:] * (c - a), faces
