"""Why the state changed between two frames."""

from dataclasses import dataclass

from rgbtrack.arrays import Pose
from rgbtrack.project.project import Project
from rgbtrack.tracking.results import Check, Event, State


@dataclass(frozen=True, eq=False)
class Change:
    """An event, the frame on which the tracker met it, and the pose that it was judging there."""

    frame: int
    event: Event
    pose: Pose | None
    confidence: float


def change_at(project: Project, id: int, frame: int) -> Change:
    """For one of `Track.changes`. Tracked backwards, the event lies on the frame before."""
    pair = [project.result(id, frame), project.result(id, frame - 1)]
    fitting = [ours for ours, other in (pair, pair[::-1]) if ours.event and ours.event.previous is other.state]
    result = next(iter(fitting or [result for result in pair if result.event]), pair[0])
    settings = project.document.settings
    threshold = (
        settings.confirm_confidence
        if State.TRACKING in (pair[0].state, pair[1].state)
        else settings.candidate_confidence
    )
    event = result.event or Event(pair[1].state, Check("confidence", result.confidence, threshold))
    best = max(event.attempts, key=lambda attempt: attempt.confidence, default=None)
    return Change(result.frame, event, best.pose if result.pose is None and best else result.pose, result.confidence)
