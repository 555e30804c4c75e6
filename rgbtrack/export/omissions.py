"""Which pictures a data set must do without: a missing label would teach a detector that nothing is there."""

from enum import StrEnum

from rgbtrack.export.selection import Selection, Trajectory
from rgbtrack.inputs.mask import MaskFolder
from rgbtrack.tracking.results import State

_SHOWS = 0.05
"""The share of a `placed` object from which it would need a label."""


class Omission(StrEnum):
    """Why a picture is left out. Where there are several reasons, the first counts."""

    PENDING = "an object is still to be tracked"
    UNAPPROVED = "an object's pose is not approved"
    RECOVERING = "an object's pose is in doubt (recovering)"
    LOST = "an object is lost, and may show all the same. Mark it absent where it does not"
    PLACED = "an object is only placed, and a part of it shows"
    ANOTHER = "their clip shows one more thing like an object. Add a copy for it, or approve that frame"
    EMPTY = "no object is in them"
    UNREADABLE = "they cannot be decoded"


def omissions(selection: Selection, trajectory: Trajectory, frames: range, has_poses: bool) -> dict[int, Omission]:
    """The frames that one object spoils. A format that `has_poses` can label an object that is only placed.

    Even where the witness sees nothing, one `lost` frame in ten shows the object. Only a given mask can rule that out.
    """
    thing, project = trajectory.thing, selection.project
    track, found = project.tracks[thing.id], dict.fromkeys(() if thing.unclaimed is None else frames, Omission.ANOTHER)
    masks = thing.masks and MaskFolder(thing.masks.path, project.clip, thing.mask_id)
    for frame in frames:
        match trajectory.states[frame]:
            case State.PENDING:
                found[frame] = Omission.PENDING if track.state(frame) is State.PENDING else Omission.UNAPPROVED
            case State.RECOVERING:
                found[frame] = Omission.RECOVERING
            case State.LOST if not masks or masks.on(frame):
                found[frame] = Omission.LOST
            case State.PLACED if not has_poses and track.visible_shares[frame] >= _SHOWS:
                found[frame] = Omission.PLACED
    return found
