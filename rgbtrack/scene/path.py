"""The camera's path through a scene that does not move."""

import logging
import math
import subprocess
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import make_pose, nearest_rotation, rotation_from_vector, transform
from rgbtrack.inputs.clip import Clip
from rgbtrack.scene import colmap
from rgbtrack.scene.keypoints import LEAST_MATCHES, Keypoints

_INLIER = 2.0
"""Pixels."""
_MOSTLY = 0.6
"""The share of the matches that a turn alone must explain."""
_PATIENCE = 0.1
"""Seconds between chances to stop."""


FOCAL_SPREAD = 0.015
"""The standard deviation of the logarithm of a focal length that was found with the path."""


@dataclass(frozen=True, eq=False)
class CameraPath:
    """The world is the scene's own, and its unit of length is unknown."""

    camera_from_world: Floats
    """(N, 4, 4); NaN where the camera could not be placed."""
    points: dict[int, Floats] = field(default_factory=dict)
    """Those of the scene that each frame shows, in its camera's frame. There are none if the camera only turns."""
    focal_factor: float | None = None
    """On a focal length that was a guess."""
    fault: str | None = None
    """Why COLMAP did not finish."""

    @cached_property
    def known(self) -> Mask:
        """The frames on which the camera was placed."""
        return np.isfinite(self.camera_from_world[:, 0, 0])


def find_path(
    clip: Clip, camera: Camera, is_guess: bool, objects_on: Callable[[int], Sequence[Region]]
) -> Generator[int, None, CameraPath]:
    """Yields the frame that it has reached, often enough to be stopped. `is_guess` is said of the focal length."""
    keypoints = Keypoints(camera)
    yield from keypoints.gather(clip, objects_on)
    turning = _turning(keypoints, len(clip.times))
    if turning.known[keypoints.frames].all() and _only_turns(keypoints):
        return turning
    poses, shown = np.full((len(clip.times), 4, 4), np.nan), {}
    found = yield from _reconstruct(keypoints, is_guess, len(clip.times) - 1)
    if isinstance(found, str):
        return CameraPath(poses, fault=found)
    if not found:
        return CameraPath(poses) if turning.known[keypoints.frames].all() else turning
    factor = float(found["focal"]) / keypoints.pinhole.fx
    for frame, view in keypoints.views().items():
        if (points := found.get(f"points {view.key}")) is not None:
            poses[frame], shown[frame] = _located(
                keypoints.pinhole.with_focal(factor), points[view.indices], view.pixels
            )
            yield frame
    return CameraPath(poses, shown, factor if is_guess else None)


def _reconstruct(keypoints: Keypoints, is_guess: bool, reached: int) -> Generator[int, None, dict[str, Floats] | str]:
    """COLMAP's arrays, or why it did not finish."""
    lens = keypoints.pinhole
    arrays: dict[str, Any] = {f"pixels {n}": pixels for n, pixels in enumerate(keypoints.pixels)}
    arrays |= {f"matches {a} {b}": pairs for (a, b), pairs in keypoints.matches.items()}
    with TemporaryDirectory() as name, TemporaryFile() as said:
        folder = Path(name)
        camera = lens.fx, lens.fy, lens.cx, lens.cy, lens.width, lens.height
        np.savez(folder / colmap.GIVEN, camera=camera, is_guess=is_guess, **arrays)
        with subprocess.Popen(
            [sys.executable, colmap.FLAG, colmap.__file__, name], stdin=subprocess.PIPE, stdout=said, stderr=said
        ) as process:
            try:
                while process.returncode is None:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_PATIENCE)
                    yield reached
            finally:
                process.kill()
        if process.returncode:
            said.seek(0)
            logging.getLogger(__name__).info("COLMAP failed: %s", words := said.read().decode(errors="replace"))
            return f"COLMAP stopped with status {process.returncode} ({words.strip().rpartition(chr(10))[2][:200]})"
        if not (folder / colmap.FOUND).exists():
            return {}
        with np.load(folder / colmap.FOUND) as found:
            return dict(found)


def _located(pinhole: Camera, points: Floats, pixels: Floats) -> tuple[Pose, Floats]:
    """`camera_from_world`, and the points that bear it out in the camera's frame. Those that are NaN are unknown."""
    known = np.isfinite(points[:, 0])
    points, pixels = points[known], pixels[known].astype(float)
    if len(points) >= LEAST_MATCHES:
        found, turn, shift, inliers = cv2.solvePnPRansac(
            points, pixels, pinhole.matrix, None, reprojectionError=_INLIER, flags=cv2.SOLVEPNP_SQPNP
        )
        if found and len(inliers) >= LEAST_MATCHES:
            chosen = inliers.ravel()
            for _ in range(3):
                turn, shift = cv2.solvePnPRefineLM(points[chosen], pixels[chosen], pinhole.matrix, None, turn, shift)
                pose = make_pose(rotation_from_vector(turn.ravel()), shift.ravel())
                misses = np.linalg.norm(pinhole.project(transform(pose, points)) - pixels, axis=1)
                chosen = np.flatnonzero(misses <= 2.5 * np.median(misses[inliers.ravel()]))
            return pose, transform(pose, points[chosen]).astype(np.float32)
    return np.full((4, 4), np.nan), np.empty((0, 3))


def _turning(keypoints: Keypoints, count: int) -> CameraPath:
    """As far as a camera that stays in one place explains the pictures."""
    poses = np.full((count, 4, 4), np.nan)
    poses[keypoints.frames[:1]] = np.eye(4)
    for key, frame in enumerate(keypoints.frames[1:], 1):
        if (key - 1, key) in keypoints.matches:
            poses[frame] = _between_keys(keypoints, key - 1, key) @ poses[keypoints.frames[key - 1]]
    for frame, view in keypoints.between.items():
        if np.isfinite(start := poses[keypoints.frames[view.key]]).all():
            poses[frame] = _turn(keypoints.pinhole, keypoints.pixels[view.key][view.indices], view.pixels) @ start
    return CameraPath(poses)


def _only_turns(keypoints: Keypoints) -> bool:
    """A slow move looks like a turn from each key frame to the next, but not over several."""
    pairs = (pair for pair, matches in keypoints.matches.items() if len(matches) > 4 * LEAST_MATCHES)
    return all(math.isfinite(_between_keys(keypoints, *pair).sum()) for pair in pairs)


def _between_keys(keypoints: Keypoints, a: int, b: int) -> Pose:
    pairs = keypoints.matches[a, b]
    return _turn(keypoints.pinhole, keypoints.pixels[a][pairs[:, 0]], keypoints.pixels[b][pairs[:, 1]])


def _turn(pinhole: Camera, before: Floats, after: Floats) -> Pose:
    """NaN unless one explains most of the matches."""
    old, new = (rays / np.linalg.norm(rays, axis=1, keepdims=True) for rays in map(pinhole.rays, (before, after)))
    weights = np.ones(len(old))
    for scale in (30, 10, 3, 1, 0.5):
        rotation = nearest_rotation((new.T * weights) @ old)
        misses = np.linalg.norm(old @ rotation.T - new, axis=1) * pinhole.fx
        weights = 1 / (1 + (misses / scale) ** 2) ** 2
    return make_pose(rotation) if np.mean(misses < _INLIER / 2) > _MOSTLY else np.full((4, 4), np.nan)
