"""Random objects: solids joined and cut, with a print that their file may or may not have."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from manifold3d import CrossSection, Manifold
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from rgbtrack.arrays import Floats, Image
from rgbtrack.geometry.mesh import Mesh

_SIDES, _TEXELS = 32, 256
_CARTONS = 0.2


@dataclass(frozen=True, eq=False)
class Thing:
    """Both meshes are centred, and about one unit across."""

    real: Mesh
    filed: Mesh
    """As a user would have it: not quite the real shape, and often without the colours."""


def random_thing(rng: Generator, photographs: Sequence[Image]) -> Thing:
    """Cartons are mostly printed, and their files seldom show it."""
    is_carton = rng.random() < _CARTONS
    solid = (_block(rng) if is_carton else _solid(rng)).to_mesh()
    shape = Mesh(np.array(solid.vert_properties[:, :3], float), np.array(solid.tri_verts, np.int32))
    shape = shape.centred().scaled(1 / shape.diameter)
    error = rng.choice([0, 0.01, 0.02, 0.04])
    bent = shape.vertices * rng.normal(1, error, 3) + error / 3 * np.sin(shape.vertices @ rng.normal(0, 6, (3, 3)))
    real = Mesh(bent, shape.faces)
    if rng.random() > (0.75 if is_carton else 0.36):
        return Thing(real, shape)
    uv, texture = _unwrap(rng, shape), _print(rng, photographs)
    faded = cv2.addWeighted(texture, 1 - (share := rng.uniform(0, 0.3)), _print(rng, photographs), share, 0)
    if rng.random() < 0.25:  # another label than the one that was scanned
        faded[: _TEXELS // 3] = _print(rng, photographs)[: _TEXELS // 3]
    faded = cv2.GaussianBlur(faded, (0, 0), rng.uniform(0.3, 2))
    is_filed = rng.random() < (0.2 if is_carton else 0.5)
    return Thing(_printed(real, uv, texture), _printed(shape, uv, faded) if is_filed else shape)


def _solid(rng: Generator) -> Manifold:
    solid = _primitive(rng)
    for _ in range(rng.choice([0, 0, 1, 1, 2, 2, 3, 4])):
        solid += _on(rng, solid, _primitive(rng), rng.uniform(0.25, 0.8))
    for _ in range(rng.choice([0, 0, 1, 2, 4])):
        drill = Manifold.cylinder(rng.uniform(0.5, 3), rng.uniform(0.15, 0.4), -1, _SIDES // 2, True)
        cut = solid - _on(rng, solid, drill if rng.random() < 0.6 else _block(rng), rng.uniform(0.2, 0.6))
        solid = cut if cut.volume() > 0.3 * solid.volume() else solid
    return solid


def _on(rng: Generator, solid: Manifold, part: Manifold, size: float) -> Manifold:
    """A part moved to somewhere on a solid, mostly square to it."""
    mesh = solid.to_mesh()
    place = rng.dirichlet(np.ones(3)) @ mesh.vert_properties[mesh.tri_verts[rng.integers(len(mesh.tri_verts))], :3]
    turn = rng.integers(0, 4, 3) * 90.0 if rng.random() < 0.85 else rng.uniform(0, 360, 3)
    return part.scale((size,) * 3).rotate(tuple(turn)).translate(tuple(place * rng.uniform(0.85, 1.1)))


def _block(rng: Generator) -> Manifold:
    return Manifold.cube((1, rng.uniform(0.3, 1), rng.uniform(0.06, 1)), True)


def _primitive(rng: Generator) -> Manifold:
    """About one unit across, around the origin."""
    u = rng.uniform
    match rng.choice(["block", "block", "rod", "vessel", "turned", "ring", "prism", "comb", "blob"]):
        case "block":
            return _block(rng)
        case "rod":
            return Manifold.cylinder(u(0.08, 1.2), u(0.12, 0.5), -1, _SIDES, True)
        case "vessel":
            outer = Manifold.cylinder(u(0.4, 1.1), radius := u(0.3, 0.5), radius * rng.choice([1, 1.2]), _SIDES, True)
            return outer - outer.scale((*(u(0.6, 0.93),) * 2, 1)).translate((0, 0, 0.08))
        case "turned":
            heights, radii = np.sort(u(-0.5, 0.5, 6)), np.repeat(u(0.1, 0.45, 3), 2)
            heights[[0, -1]] = -0.5, 0.5
            profile = np.array([(0, -0.5), *zip(radii, heights, strict=True), (0, 0.5)])
            return CrossSection([profile]).revolve(_SIDES).scale((1, rng.choice([1, u(0.5, 1)]), 1))
        case "ring":
            return CrossSection.circle(u(0.05, 0.14), 10).translate((0.4, 0)).revolve(_SIDES * 3 // 4)
        case "prism":
            angles = (np.arange(count := rng.integers(3, 9)) + u(0, 0.45, count)) * 2 * np.pi / count
            outline = np.column_stack([np.cos(angles), np.sin(angles)]) * u(0.2, 0.6, (count, 1))
            return CrossSection([outline]).extrude(height := u(0.08, 0.6)).translate((0, 0, -height / 2))
        case "comb":
            solid = Manifold.cube((1, width := u(0.3, 1), 0.1), True)
            tooth = Manifold.cube((u(0.03, 0.1), width * rng.choice([1, 0.3]), height := u(0.15, 0.6)), True)
            for x in np.linspace(-0.45, u(0, 0.45), rng.integers(1, 10)):
                solid += tooth.translate((x, 0, height / 2))
            return solid
        case _:
            waves, ball = rng.normal(0, 4, (3, 3)), Manifold.sphere(0.5, _SIDES)
            return ball.warp_batch(lambda p: p + 0.07 * np.sin(p @ waves)).scale((1, u(0.4, 1), u(0.3, 1)))


def _unwrap(rng: Generator, shape: Mesh) -> Floats:
    """For each corner of each face. Faces that look the same way share a part of the texture."""
    axis = abs(shape.face_vectors).argmax(axis=1)
    side = 2 * axis + (shape.face_vectors[np.arange(len(axis)), axis] > 0)
    across = np.take_along_axis(shape.vertices[shape.faces], ((axis[:, None] + (1, 2)) % 3)[:, None], axis=2)
    return (across * rng.uniform(0.4, 1) + rng.random((6, 2))[side, None]).reshape(-1, 2).astype(np.float32)


def _printed(shape: Mesh, uv: Floats, texture: Image) -> Mesh:
    corners = shape.vertices[shape.faces].reshape(-1, 3)
    return Mesh(corners, np.arange(len(corners), dtype=np.int32).reshape(-1, 3), uv=uv, texture=texture)


def _print(rng: Generator, photographs: Sequence[Image]) -> Image:
    """Panels, words and pieces of photographs on a plain ground."""
    inks = [(random_colour(rng) ** (1 / 2.2) * 255).tolist() for _ in range(4)]
    texture = np.full((_TEXELS, _TEXELS, 3), inks[0], np.uint8)
    for _ in range(rng.integers(4, 50)):
        (x, y), (width, height) = rng.integers(0, _TEXELS - 10, 2).tolist(), rng.integers(8, 110, 2).tolist()
        ink, panel, kind = inks[rng.integers(4)], texture[y : y + height, x : x + width], rng.random()
        if kind < 0.25:
            panel[:] = ink
        elif kind < 0.4:
            cv2.ellipse(texture, (x, y), (width // 3, height // 3), 0, 0, 360, ink, -1)
        elif kind < 0.6:
            panel[:] = piece_of(rng, photographs, 110)[: panel.shape[0], : panel.shape[1]]
        else:
            word = rng.integers(65, 91, 6, np.uint8).tobytes().decode()
            cv2.putText(texture, word, (x - 40, y), cv2.FONT_HERSHEY_DUPLEX, height / 80, ink, 1 + width // 40)
    return texture


def random_colour(rng: Generator) -> Floats:
    """Linear reflectances: as often black, grey or white as coloured."""
    grey = rng.choice([0.03, 0.8, rng.uniform(0.05, 0.7)])
    return (grey * rng.uniform(0.9, 1.1, 3) if rng.random() < 0.45 else rng.uniform(0.15, 0.95, 3) ** 2).astype("f4")


def random_rotation(rng: Generator) -> Floats:
    """Uniform."""
    return Rotation.random(rng=rng).as_matrix()


def piece_of(rng: Generator, photographs: Sequence[Image], size: int) -> Image:
    """A square of one, at any scale and in any of four turns."""
    photograph = photographs[int(rng.integers(len(photographs)))]
    side = rng.integers(size // 2, min(photograph.shape[:2]))
    y, x = (rng.integers(length - side + 1) for length in photograph.shape[:2])
    piece = cv2.resize(photograph[y : y + side, x : x + side], (size, size), interpolation=cv2.INTER_LINEAR)
    return np.ascontiguousarray(np.rot90(piece, int(rng.integers(4))))
