"""Estimates the camera from the mesh in the footage, for clips that have no calibration."""

import math
from collections.abc import Callable
from itertools import count

from rgbtrack.arrays import Pose
from rgbtrack.errors import RegistrationError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.camera import camera_from_fov
from rgbtrack.inputs.clip import read_frame, walk
from rgbtrack.project.assets import clip_of, target_of
from rgbtrack.project.document import Document
from rgbtrack.tracking.focal import focal_factor, with_focal
from rgbtrack.tracking.registration import register
from rgbtrack.tracking.results import State
from rgbtrack.tracking.target import Target
from rgbtrack.tracking.tracker import Tracker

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
    steps = count()
    for _ in range(_ROUNDS):
        target = target_of(document.but(camera=camera), document.object(id))
        views = _views(target, start, mask, frames, document, lambda: report(next(steps), _ROUNDS * len(frames)))
        factor, spread = focal_factor(target, views)
        camera = with_focal(camera, factor)
        if abs(math.log(factor)) < _SETTLED:
            if len(views) >= 5 and spread < _VAGUE:
                return camera
            break
    raise RegistrationError(
        "The footage does not tell the focal length: the object must be near, and be seen from several sides. "
        "Give the field of view, or calibrate."
    )


def _views(
    target: Target, start: Frame, mask: Region, frames: range, document: Document, report: Callable[[], None]
) -> list[tuple[Frame, Pose]]:
    """Confidently tracked frames, evenly spread, each with its `camera_from_model`."""
    model = target.model
    low, high = (distance * model.diameter for distance in _ANY_DISTANCE)
    pose = register(target, start, mask, (low, high)).candidates[0].pose
    tracker, views = Tracker(target, start, pose, mask), [(start, pose @ model.object_from_model)]
    for frame in walk(clip_of(document), frames):
        report()
        result = tracker.step(frame)
        sure = result.state is State.TRACKING and result.confidence >= document.settings.confirm_confidence
        if sure and result.pose is not None and abs(frame.index - views[-1][0].index) >= len(frames) / _VIEWS:
            views.append((frame, result.pose @ model.object_from_model))
    return views
