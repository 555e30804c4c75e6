"""The part of a project that is exported, with its poses smoothed and in the chosen frame of reference."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rgbtrack.arrays import Floats, Integers, Mask
from rgbtrack.errors import InputError
from rgbtrack.export.smoothing import smooth_poses
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.names import harmless
from rgbtrack.project.assets import mesh_of
from rgbtrack.project.document import TrackedObject
from rgbtrack.project.edits import fixed_frames
from rgbtrack.project.project import Project
from rgbtrack.project.track import STATES
from rgbtrack.tracking.results import VOUCHED, State

CAMERA, FIRST_FRAME = "camera", "first-frame"

Report = Callable[[int, int], None]
"""Called with the steps done and their total. It may raise to cancel."""


@dataclass(frozen=True)
class ExportOptions:
    """What to export."""

    relative_to: str | int = CAMERA
    """`camera`; `first-frame`, each object's own first exported pose; or another object's name or id."""
    frames: range | None = None
    smoothing: float | None = None
    """Seconds to either side; None takes the project's setting."""
    approved_only: bool = False
    objects: tuple[str | int, ...] = ()
    """Names or ids; none means all."""
    stride: int = 1
    """A data set takes one frame in so many."""
    val: float = 0.0
    """The share of a data set's pictures that is set aside for validation, in whole clips."""


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One object. Arrays have an entry for every frame of the clip."""

    thing: TrackedObject
    states: list[State]
    confidences: Floats
    poses: Floats
    """`reference_from_object`; NaN where there is none."""
    errors: Floats
    """(N, 2): `Result.error_mm` and `error_deg` for those poses; NaN where there are none."""
    approved: Mask
    good: Mask
    """Chosen, and `tracking` or `placed`: the only frames that a format without a state may hold."""
    reference_from_camera: Floats

    @property
    def file_name(self) -> str:
        """The object's id and the harmless part of its name."""
        return f"{self.thing.id}_{harmless(self.thing.name)}"


@dataclass(frozen=True, eq=False)
class Selection:
    """What an exporter is given."""

    project: Project
    frames: range
    trajectories: list[Trajectory]
    reference: str
    """What the poses are relative to, in words."""
    report: Report

    @property
    def description(self) -> str:
        """One line on what the numbers mean and which estimates they rest on."""
        return "; ".join([f"RGBTrack poses relative to {self.reference}", *self.project.document.estimates()])

    def file_for(self, trajectory: Trajectory, frame: int, folder: Path, suffix: str) -> Path:
        """Where a frame's own file goes: in `folder` or, with several objects, in one for each, which is made."""
        if len(self.trajectories) > 1:
            (folder := folder / trajectory.file_name).mkdir(exist_ok=True)
        return folder / f"{self.project.clip.name(frame)}{suffix}"

    def walk(self) -> Iterator[int]:
        """The chosen frames, reporting progress."""
        for done, frame in enumerate(self.frames):
            self.report(done, len(self.frames))
            yield frame


def select(project: Project, options: ExportOptions, report: Report) -> Selection:
    """Apply the options."""
    document = project.document
    frames = range(document.frame_count) if options.frames is None else options.frames
    if not frames or frames[0] < 0 or frames[-1] >= document.frame_count:
        raise InputError(f"The range of frames must rise, and lie within 0 to {document.frame_count - 1}.")
    things = [document.object(key) for key in options.objects] or list(document.objects)
    trajectories = [_in_camera(project, thing, frames, options) for thing in things]
    if options.relative_to == CAMERA:
        reference = "the camera"
    elif options.relative_to == FIRST_FRAME:
        reference, trajectories = "the object's first pose", [_from_first(trajectory) for trajectory in trajectories]
    else:
        base = _in_camera(project, document.object(options.relative_to), frames, options)
        reference = f"the object {base.thing.name}"
        trajectories = [_from_other(entry, base) for entry in trajectories if entry.thing.id != base.thing.id]
    if not trajectories:
        raise InputError("There is no object to export, other than any that the poses are to be relative to.")
    return Selection(project, frames, trajectories, reference, report)


def _in_camera(project: Project, thing: TrackedObject, frames: range, options: ExportOptions) -> Trajectory:
    track = project.tracks[thing.id]
    poses, held, approved = track.poses(), track.where(*VOUCHED), thing.approved.flags(len(track))
    seconds = project.document.settings.smoothing if options.smoothing is None else options.smoothing
    if not 0 <= seconds <= 5:
        raise InputError(f"Smoothing must be between 0 and 5 seconds, not {seconds:g}.")
    errors = track.errors()
    if seconds:
        raw, free = poses.copy(), ~fixed_frames(thing, len(track))
        poses[free] = smooth_poses(poses, project.clip.times, held, mesh_of(thing).centre, seconds)[free]
        errors[:, 0] += 1000 * np.linalg.norm(_centres(thing, poses) - _centres(thing, raw), axis=1)
        errors[held, 1] += np.degrees([angle_between(a, b) for a, b in zip(poses[held], raw[held], strict=True)])
    states, good = [STATES[code] for code in track.codes()], np.zeros(len(track), bool)
    good[frames] = held[frames]
    confidences = track.confidences()
    if options.approved_only:
        withheld = ~approved & ~np.isnan(poses[:, 0, 0])
        states = [State.PENDING if hide else state for state, hide in zip(states, withheld, strict=True)]
        poses[withheld], errors[withheld], good[withheld], confidences[withheld] = np.nan, np.nan, False, 0
    return Trajectory(
        thing, states, confidences, poses, errors, approved, good, np.broadcast_to(np.eye(4), poses.shape)
    )


def _from_first(trajectory: Trajectory) -> Trajectory:
    if not trajectory.good.any():
        raise InputError(f"{trajectory.thing.name} has no tracking frame among the chosen frames to be the first.")
    first = np.linalg.inv(trajectory.poses[start := np.argmax(trajectory.good)])
    return replace(
        trajectory,
        poses=first @ trajectory.poses,
        errors=_relative_errors(trajectory, trajectory, np.full(len(trajectory.poses), start)),
        reference_from_camera=first @ trajectory.reference_from_camera,
    )


def _from_other(trajectory: Trajectory, base: Trajectory) -> Trajectory:
    """A relative pose is only as good as the worse of the two."""
    base_from_camera = np.linalg.inv(np.where(np.isnan(base.poses), np.eye(4), base.poses))
    base_from_camera[np.isnan(base.poses[:, 0, 0])] = np.nan
    theirs = [State.LOST if state is State.ABSENT else state for state in base.states]
    return Trajectory(
        trajectory.thing,
        [max(pair, key=STATES.index) for pair in zip(trajectory.states, theirs, strict=True)],
        np.minimum(trajectory.confidences, base.confidences),
        base_from_camera @ trajectory.poses,
        _relative_errors(trajectory, base, np.arange(len(base.poses))),
        trajectory.approved & base.approved,
        trajectory.good & base.good,
        base_from_camera,
    )


def _relative_errors(trajectory: Trajectory, base: Trajectory, frames: Integers) -> Floats:
    """Against the base on those frames. Its errors add, and its turn swings whatever lies away from its centre."""
    arms = _centres(trajectory.thing, trajectory.poses) - _centres(base.thing, base.poses[frames])
    errors = trajectory.errors + base.errors[frames]
    errors[:, 0] += 1000 * np.linalg.norm(arms, axis=1) * np.radians(base.errors[frames, 1])
    return errors


def _centres(thing: TrackedObject, poses: Floats) -> Floats:
    return poses[:, :3] @ np.append(mesh_of(thing).centre, 1)
