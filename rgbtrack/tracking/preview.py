"""Follows a seed at once, for a person to watch while the checks get ready. Nothing rests on it."""

from collections.abc import Generator
from contextlib import closing

from rgbtrack.engine.target import Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.hypotheses.findings import Stretch
from rgbtrack.hypotheses.following import Follower
from rgbtrack.hypotheses.key_frame import KeyFrame
from rgbtrack.inputs.clip import Clip, read_frame, walk
from rgbtrack.tracking.results import Result, provisional

_LONGEST = 300
"""Frames."""
_LEAST_OUTLINE = 0.3


def preview(stretch: Stretch, target: Target, clip: Clip) -> Generator[tuple[Frame, Result]]:
    """Forwards from the first anchor, until the outline no longer lies on edges."""
    anchor, *later = stretch.anchors
    if anchor.mask is None or not target.can_see(pose := anchor.pose @ target.model.object_from_model):
        return
    key = KeyFrame(target, read_frame(clip, anchor.frame), anchor.mask, None)
    start = key.evidence(pose)
    follower = Follower(target.knowing(key.target.appearance.colours, [start.as_key_view]), start, [key.colours])
    stop = min(later[0].frame if later else stretch.frames.stop, anchor.frame + _LONGEST)
    with closing(walk(clip, range(anchor.frame + 1, stop))) as frames:
        for frame in frames:
            evidence = None if frame.index in stretch.absent else follower.step(frame)
            if evidence is None or evidence.outline < _LEAST_OUTLINE:
                return
            yield frame, provisional(frame.index, evidence.camera_from_model @ target.model.model_from_object)
