"""Why the state changed between two frames."""

from dataclasses import dataclass

from rgbtrack.arrays import Pose
from rgbtrack.project.project import Project
from rgbtrack.tracking.results import Check, Event, State


@dataclass(frozen=True, eq=False)
class Change:
    """An event, the frame that shows its cause, and the pose that was judged there."""

    frame: int
    event: Event
    pose: Pose | None
    confidence: float


def change_at(project: Project, id: int, frame: int) -> Change:
    """For one of `Track.changes`."""
    result, before = project.result(id, frame), project.result(id, frame - 1)
    # A pass of format 1 that went backwards left its event on the earlier frame.
    owner = next((a for a, b in ((result, before), (before, result)) if a.event and a.event.previous is b.state), None)
    if owner is None or owner.event is None:
        owner, settings = min(result, before, key=lambda side: side.confidence), project.document.settings
        held = State.TRACKING in (result.state, before.state)
        check = Check(
            "confidence", owner.confidence, settings.keep_confidence if held else settings.candidate_confidence
        )
        if State.PLACED in (result.state, before.state) and held:
            owner = result if result.state is State.PLACED else before
            check = Check("visible share", owner.visible_share, settings.min_visible_share)
        if held and project.tracks[id].is_contradicted(owner.frame):
            check = Check("camera borne out by the footage", 0, 1)
        return Change(owner.frame, Event(before.state, check), owner.pose, owner.confidence)
    event = owner.event
    judged = owner if event.frame is None else project.result(id, event.frame)
    best = max(event.attempts, key=lambda attempt: attempt.confidence, default=None)
    return Change(judged.frame, event, best.pose if judged.pose is None and best else judged.pose, judged.confidence)
