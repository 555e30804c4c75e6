"""Estimates the camera from the mesh in the footage, for clips that have no calibration."""

import math
from collections.abc import Callable
from functools import partial

from rgbtrack.engine.target import Target
from rgbtrack.errors import RegistrationError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.checkers import Checkers
from rgbtrack.hypotheses.findings import Anchor, SeedKind, Stretch
from rgbtrack.hypotheses.key_frame import KeyFrame
from rgbtrack.inputs.camera import camera_from_fov
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project.assets import clip_of, target_of
from rgbtrack.project.document import Document
from rgbtrack.propose.registration import register
from rgbtrack.tracking.camera_fit import View, focal_factor
from rgbtrack.tracking.results import State
from rgbtrack.tracking.solution import Solution

_FIRST_GUESS = 65.0
"""Degrees: a phone's main camera."""
_ROUNDS, _FRAMES, _VIEWS = 4, 400, 30
_SETTLED, _VAGUE = 0.05, 0.15
"""Relative: a change that ends the rounds, and a spread past which the footage has not told."""
_ANY_DISTANCE = (0.5, 300.0)
"""Diameters. Distance follows the focal length, so the person's interval cannot be applied yet."""


def estimate_camera(
    document: Document, id: int, index: int, mask: Region, report: Callable[[int, int], None]
) -> Camera:
    """A pinhole camera, centred on the picture, from the object that `mask` marks on frame `index`."""
    clip = clip_of(document)
    camera, start = camera_from_fov(_FIRST_GUESS, clip.width, clip.height), read_frame(clip, index)
    frames = max(range(index + 1, len(clip.times)), range(index - 1, -1, -1), key=len)[:_FRAMES]
    for round in range(_ROUNDS):
        target = target_of(document.but(camera=camera), document.object(id))
        advance = partial(lambda before, done: report(before + done, _ROUNDS * len(frames)), round * len(frames))
        views = _views(target, start, mask, frames, document, advance)
        if len(views) < 5:
            break
        factor, spread = focal_factor(camera, views)
        camera = camera.with_focal(factor)
        if abs(math.log(factor)) < _SETTLED:
            if spread < _VAGUE:
                return camera
            break
    raise RegistrationError(
        "The footage does not tell the focal length: the object must be near, and be seen from several sides. "
        "Give the field of view, or calibrate."
    )


def _views(
    target: Target, start: Frame, mask: Region, frames: range, document: Document, report: Callable[[int], None]
) -> list[View]:
    """Of `tracking` frames, evenly spread."""
    low, high = (distance * target.model.diameter for distance in _ANY_DISTANCE)
    key = KeyFrame(target, start, mask, None)
    pose = register(key.target, start, mask, (low, high)).poses[0] @ target.model.model_from_object
    span = (
        range(min(start.index, *frames[-1:]), max(start.index, *frames[-1:]) + 1)
        if frames
        else range(start.index, start.index + 1)
    )
    stretch = Stretch(span, (Anchor(start.index, SeedKind.MARKED, pose, mask),), z_range=(low, high))
    solution = Solution(stretch, target, clip_of(document), Checkers.load(target.settings, target.mask_folder), {})
    for step in solution.grow():
        if step.findings:
            report(abs(step.index - start.index))
    held = [result for result in solution.results(span) if result.state is State.TRACKING and result.visible_mask]
    chosen = held[:: len(held) // _VIEWS + 1]
    views = (
        View.of(
            target, read_frame(clip_of(document), result.frame), result.pose @ target.model.object_from_model, shown
        )
        for result in chosen
        if result.pose is not None and (shown := result.visible_mask)
    )
    return [view for view in views if view]
