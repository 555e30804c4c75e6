"""A made-up picture of a thing: any material and light, among fingers and other things, through a poor camera."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.comparer.things import piece_of, random_colour, random_rotation
from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.crop import square_pinhole
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.transforms import make_pose, rotation_facing, transform, unit
from rgbtrack.render.raster import rasterise
from rgbtrack.render.renderer import NumbaRenderer

SIZE = 160
_SHADOW_SIZE = 80
_LINEAR = ((np.arange(256) / 255) ** 2.2).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Body:
    """A mesh in the scene."""

    mesh: Mesh
    pose: Pose
    colour: Floats
    metal: bool = False
    roughness: float = 0.5


def random_camera(rng: Generator) -> tuple[Camera, float]:
    """With the distance at which a thing of unit size fills two thirds of it."""
    distance = math.exp(rng.uniform(math.log(1.2), math.log(12)))
    return square_pinhole(distance * SIZE * rng.uniform(0.62, 0.72), SIZE), distance


def random_bodies(rng: Generator, mesh: Mesh, pose: Pose, others: Sequence[Mesh], ball: Mesh) -> list[Body]:
    """The thing, and then whatever holds it, touches it or hides it."""
    metal, roughness = mesh.texture is None and rng.random() < 0.3, math.exp(rng.uniform(-3, -0.5))
    colour = rng.uniform(0.9, 1, 3).astype("f4") * rng.uniform(0.45, 0.9) if metal else random_colour(rng)
    bodies, centre = [Body(mesh, pose, colour, metal, roughness)], pose[:3, 3]
    if rng.random() < 0.55:
        skin = np.array([0.6, 0.35, 0.25], "f4") * rng.uniform(0.25, 1.2) * rng.uniform(0.85, 1.15, 3).astype("f4")
        skin = skin if rng.random() < 0.8 else random_colour(rng)
        side, thickness = unit(rng.normal(size=3) * (1, 1, 0.3)), rng.uniform(0.04, 0.13)
        palm, hull = centre + side * rng.uniform(0.55, 0.85), mesh.extreme_points @ pose[:3, :3].T
        bodies.append(_limb(ball, palm, palm + 0.5 * side, 3 * thickness, skin))
        for _ in range(rng.integers(2, 6)):
            grip = unit(rng.normal(size=3) + 0.5 * side)
            bodies.append(_limb(ball, palm, centre + grip * (hull @ grip).max(), thickness, skin))
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
        other = others[int(rng.integers(len(others)))].scaled(rng.uniform(0.5, 1.6))
        place = make_pose(random_rotation(rng), centre + unit(rng.normal(size=3)) * rng.uniform(0.6, 1.0) * (1, 1, 0.7))
        if rng.random() < 0.35:  # stacked, so that the edges of the two run on
            other, way = other if rng.random() < 0.6 else mesh, np.eye(3)[rng.integers(3)] * rng.choice([-1, 1])
            apart = (mesh.vertices @ way).max() - (other.vertices @ way).min()
            place = pose @ make_pose(np.eye(3), way * apart + np.cross(way, rng.normal(0, 0.1, 3)))
        alike = rng.random() < 0.35
        bodies.append(Body(other, place, colour if alike else random_colour(rng), alike and metal, roughness))
    return bodies


def _limb(ball: Mesh, start: Floats, end: Floats, radius: float, colour: Floats) -> Body:
    mesh = Mesh(ball.vertices * (radius, radius, math.dist(start, end) / 2 + radius), ball.faces)
    return Body(mesh, make_pose(rotation_facing(end - start).T, (start + end) / 2), colour)


def photograph_of(
    rng: Generator, bodies: Sequence[Body], camera: Camera, photographs: Sequence[Image]
) -> tuple[Image, Mask, Mask]:
    """The picture, the first body's visible pixels, and the pixels where another is in front."""
    centre, rays = bodies[0].pose[:3, 3], camera.ray_map().astype(np.float32)
    rays = np.dstack([rays, np.ones((SIZE, SIZE), np.float32)])
    wall = unit(np.array([*rng.normal(0, 0.4, 2), -1]))
    depth = ((centre @ wall - rng.uniform(0.4, 0.8)) / np.minimum(rays @ wall, -0.1)).astype(np.float32)
    ids, normals, albedo = np.full(depth.shape, -1), np.zeros_like(rays), np.zeros_like(rays)
    for n, body in enumerate(bodies):
        drawn = NumbaRenderer(body.mesh).render(camera, [body.pose])[0]
        front = np.nonzero(drawn.silhouette & ((drawn.depth < depth) | (ids < 0)))
        smooth = cv2.GaussianBlur(drawn.normals, (5, 5), rng.uniform(0.4, 1.3))
        ids[front], depth[front], normals[front] = n, drawn.depth[front], smooth[front]
        albedo[front] = body.colour if body.mesh.texture is None else _LINEAR[drawn.colour[front]]

    lamp = unit(rng.normal(size=3) * 0.7 + (0, 0, -0.7)).astype(np.float32)
    lit, power = _lit(bodies, rays * depth[..., None], lamp), rng.uniform(0, 1.2)
    ground = piece_of(rng, photographs, SIZE)[..., rng.permutation(3) if rng.random() < 0.4 else np.arange(3)]
    ground = _LINEAR[ground] + rng.choice([0, 0, 0, 0.8]) * (random_colour(rng) - _LINEAR[ground])
    light = ground * (1 - rng.choice([0, rng.uniform(0, 0.7)]) * (1 - lit[..., None])).astype(np.float32)

    on = np.nonzero(ids >= 0)
    covered = (ids >= 0).astype(np.float32)
    level = cv2.blur(depth * covered, (17, 17))[on] / cv2.blur(covered, (17, 17))[on]
    open_sky = np.exp(-rng.uniform(0, 12) * np.clip(depth[on] - level, 0, 0.1))[:, None]
    normal, ray = (v / (np.linalg.norm(v, axis=1, keepdims=True) + 1e-6) for v in (normals[on], rays[on]))
    facing = np.clip(-(normal * ray).sum(axis=1, keepdims=True), 0, 1)
    mirrored, room = ray + 2 * facing * normal, _LINEAR[piece_of(rng, photographs, 48)]
    room = rng.uniform(0.03, 0.25) + rng.uniform(0.1, 0.5) * room / (room.mean() + 0.01)
    metal, roughness = (np.array([getattr(b, name) for b in bodies])[ids[on], None] for name in ("metal", "roughness"))
    direct = power * lit[on][:, None]
    diffuse = _look(room, normal, 0.5) * open_sky + direct * np.maximum(normal @ lamp, 0)[:, None]
    gleam = np.exp(((mirrored @ lamp)[:, None] - 1) / (2 * roughness**2)) * np.minimum(0.25 / roughness**2, 30)
    shine = _look(room, mirrored, bodies[0].roughness) * open_sky + direct * gleam
    light[on] = np.where(metal, albedo[on] * shine, albedo[on] * diffuse + (0.04 + 0.3 * (1 - facing) ** 5) * shine)
    return _through_camera(rng, np.minimum(light, 3), covered), ids == 0, ids > 0


def _look(room: Floats, directions: Floats, roughness: float) -> Floats:
    """The light from each direction, with the room's picture wrapped round the scene."""
    place = directions[:, :2] / np.sqrt(2.001 - 2 * directions[:, 2:].clip(-1, 1))
    place = ((place + 1) * (len(room) - 1) / 2).astype(np.float32)
    blurred = cv2.GaussianBlur(room, (0, 0), 20 * roughness)
    return cv2.remap(blurred, place[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]


def _lit(bodies: Sequence[Body], points: Floats, lamp: Floats) -> Floats:
    """The share of the lamp that each point sees."""
    turn, pinhole = rotation_facing(-lamp.astype(float)), square_pinhole(_SHADOW_SIZE * 10, _SHADOW_SIZE)
    lamp_from_camera = make_pose(turn, (0, 0, 20) - turn @ bodies[0].pose[:3, 3])
    depths = np.array([rasterise(body.mesh, lamp_from_camera @ body.pose, pinhole)[0] for body in bodies])
    nearest = np.where(depths > 0, depths, np.float32(1e3)).min(axis=0)
    seen = transform(lamp_from_camera, points[::2, ::2].reshape(-1, 3)).reshape(SIZE // 2, -1, 3).astype(np.float32)
    place = seen[..., :2] / seen[..., 2:] * np.float32(pinhole.fx) + np.float32(pinhole.cx)
    blocker = cv2.remap(nearest, place, None, cv2.INTER_NEAREST, borderValue=1e3)
    return cv2.resize(cv2.blur((seen[..., 2] < blocker + 0.07).astype(np.float32), (3, 3)), (SIZE, SIZE))


def _through_camera(rng: Generator, light: Floats, moving: Floats) -> Image:
    """Motion, a soft lens, exposure, few pixels, noise, no colour, and compression."""
    if rng.random() < 0.45:
        streak, reach = np.zeros((15, 15), np.float32), np.rint(rng.normal(0, 2.5, 2)).clip(-7, 7).astype(int)
        cv2.line(streak, (7 - reach).tolist(), (7 + reach).tolist(), 1)
        streak /= streak.sum()
        moving = np.ones_like(moving) if rng.random() < 0.3 else moving
        share = cv2.filter2D(moving, -1, streak)[..., None]
        light = cv2.filter2D(light * moving[..., None], -1, streak) + (1 - share) * light
    light = cv2.GaussianBlur(light * np.float32(math.exp(rng.normal(0.1, 0.5))), (0, 0), rng.uniform(0.4, 1.1))
    side = rng.choice([SIZE, int(rng.integers(SIZE // 4, SIZE))])
    picture = 255 * cv2.resize(light, (side, side), interpolation=cv2.INTER_AREA).clip(0, 1) ** (1 / 2.2)
    picture += rng.uniform(0, 3.5) * rng.standard_normal(picture.shape, np.float32)
    if rng.random() < 0.06:
        picture[:] = picture.mean(axis=2, keepdims=True)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 98))]
    encoded = cv2.imencode(".jpg", picture.clip(0, 255).astype(np.uint8), quality)[1]
    return cv2.resize(cv2.imdecode(encoded, cv2.IMREAD_COLOR), (SIZE, SIZE))
