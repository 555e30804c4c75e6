"""What is drawn over a frame to show a pose, as lines and layers that any painter can draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import product

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.crop import Crop, square_pinhole
from rgbtrack.geometry.region import Region, Window
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector, transform
from rgbtrack.render.model import Model
from rgbtrack.render.picture import render_in_window, window_of
from rgbtrack.render.raster import NEAR

Colour = tuple[int, int, int]

_AXIS_COLOURS: tuple[Colour, ...] = ((240, 60, 60), (60, 210, 60), (70, 120, 255))
_FILL_BLOCKS = 480
_OUTLINE_CROP = 384
_MOST_SAMPLES = 4
"""Along each side of a thumbnail's pixel."""
_PIECES = 8
"""Of a straight line, so that it bends with the lens."""


class Fill(StrEnum):
    """How the mesh's surface is drawn."""

    NONE = "none"
    SHADED = "shaded"
    TEXTURED = "textured"


@dataclass(frozen=True)
class Style:
    """Which parts of the overlay are drawn."""

    outline: bool = True
    fill: Fill = Fill.NONE
    opacity: float = 0.5
    axes: bool = True
    axis_weight: int = 1
    box: bool = False
    mask: bool = False


@dataclass(frozen=True, eq=False)
class Lines:
    """Segments (N, 2, 2) in the picture's pixels."""

    segments: Floats
    colour: Colour
    weight: int = 1
    """Times the usual width."""


@dataclass(frozen=True, eq=False)
class Layer:
    """RGBA pixels on a window of the picture."""

    window: Window
    pixels: Image


Shape = Lines | Layer


def parse_colour(colour: str) -> Colour:
    """From `#rrggbb`."""
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


def draw_pose(model: Model, camera: Camera, camera_from_object: Pose, colour: Colour, style: Style) -> list[Shape]:
    """The shapes of one object, the lowest first. The axes are the mesh file's own, as exported."""
    pose, shapes = camera_from_object @ model.object_from_model, list[Shape]()
    if style.fill is not Fill.NONE and (window := window_of(model.shape, camera, pose, _FILL_BLOCKS)):
        rendering = render_in_window(model.renderer, camera, pose, window)
        light = abs(rendering.normals[..., 2:])
        pixels = (
            rendering.colour * (0.75 + 0.25 * light) if style.fill is Fill.TEXTURED else (0.25 + 0.75 * light) * colour
        )
        shapes.append(Layer(window, np.dstack([pixels, rendering.silhouette * 255 * style.opacity]).astype(np.uint8)))
    if style.outline and pose[2, 3] > NEAR:
        shapes.append(Lines(_outline(model, camera, pose), colour))
    if style.box:
        corners = np.array(list(product((-0.5, 0.5), repeat=3))) * model.shape.extents
        pairs = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]
        shapes.append(Lines(_project_lines(camera, transform(pose, corners[pairs, :])), colour))
    if style.axes:
        for axis, axis_colour in zip(np.eye(3) * model.diameter / 2, _AXIS_COLOURS, strict=True):
            ends = transform(camera_from_object, np.array([[np.zeros(3), axis]]))
            shapes.append(Lines(_project_lines(camera, ends), axis_colour, style.axis_weight))
    return shapes


def draw_region(region: Region, colour: Colour, opacity: float = 0.45) -> Layer:
    """A mask as a tint."""
    return Layer(region.window, region.blocks[..., None].view(np.uint8) * np.array([*colour, 255 * opacity], np.uint8))


def burn_in(image: Image, shapes: Sequence[Shape]) -> Image:
    """A copy of the picture with the shapes painted on it."""
    image = image.copy()
    for shape in shapes:
        if isinstance(shape, Lines):
            sixteenths = np.rint(shape.segments.clip(-1e6, 1e6) * 16).astype(np.int32)
            cv2.polylines(
                image,
                list(sixteenths),
                False,
                shape.colour,
                shape.weight * max(1, round(len(image) / 500)),
                cv2.LINE_AA,
                4,
            )
        else:
            window = shape.window
            pixels = shape.pixels.repeat(window.step, axis=0).repeat(window.step, axis=1)
            part = image[window.top : window.top + len(pixels), window.left : window.left + pixels.shape[1]]
            part[:] = part + (pixels[..., :3] - part.astype(np.float32)) * (pixels[..., 3:] / 255)
    return image


def thumbnail(image: Image, shapes: list[Shape], square: tuple[float, float, float, float], side: int) -> Image:
    """A square of the picture, with the shapes on it, at `side` pixels."""
    left, top, width, _ = square
    scale = side / width
    filled = burn_in(image, layers) if (layers := [s for s in shapes if isinstance(s, Layer)]) else image
    finer = min(math.ceil(1 / scale), _MOST_SAMPLES)
    finer_from_picture = finer * np.array([[scale, 0, 0.5 - scale * left], [0, scale, 0.5 - scale * top]]) - (0, 0, 0.5)
    small = cv2.warpAffine(filled, finer_from_picture, (finer * side, finer * side))
    small = cv2.resize(small, (side, side), interpolation=cv2.INTER_AREA)
    return burn_in(
        small, [replace(s, segments=(s.segments - (left, top)) * scale) for s in shapes if isinstance(s, Lines)]
    )


def portrait(model: Model, side: int) -> Image:
    """The mesh alone, seen obliquely, as RGBA."""
    rotation = rotation_from_vector(np.array([0.45, 0, 0])) @ rotation_from_vector(np.array([0, 0.6, 0]))
    rendering = model.renderer.render(
        square_pinhole(3.6 * side, side), [make_pose(rotation, (0, 0, 4 * model.diameter))]
    )[0]
    lit = rendering.colour * (0.4 + 0.6 * abs(rendering.normals[..., 2:]))
    return np.dstack([lit, rendering.silhouette * 255]).astype(np.uint8)


def _outline(model: Model, camera: Camera, pose: Pose) -> Floats:
    """The silhouette's border, and short strokes along creases and depth steps."""
    crop = Crop.around(camera, pose[:3, 3], model.diameter, _OUTLINE_CROP)
    depth = model.depth(crop.into(pose), crop.focal, crop.size)
    contours = cv2.findContours((depth > 0).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    borders = [sum(np.roll(c[:, 0], shift, axis=0) for shift in (-1, 0, 1)) / 3 for c in contours if len(c) > 8]
    edges = model.edges.sample(crop.into(pose), crop.focal, depth, 5.0)
    inner = edges.lines[~edges.outer]
    along = inner[:, (3, 2)] * (-2.5, 2.5)
    segments = [np.stack([inner[:, :2] - along, inner[:, :2] + along], axis=1)]
    segments += [
        np.stack([border[::3], np.roll(border[::3], 1, axis=0)], axis=1) for border in map(np.asarray, borders)
    ]
    return crop.picture_pixels(np.concatenate(segments).reshape(-1, 2)).reshape(-1, 2, 2)


def _project_lines(camera: Camera, ends: Floats) -> Floats:
    """Straight lines (N, 2, 3) in the camera's frame as short segments, less those that are far out of view."""
    points = np.linspace(ends[:, 0], ends[:, 1], _PIECES + 1, axis=1)
    pieces = np.stack([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 2, 3)
    return camera.project(pieces[(pieces[..., 2] > NEAR).all(axis=1)].reshape(-1, 3)).reshape(-1, 2, 2)
