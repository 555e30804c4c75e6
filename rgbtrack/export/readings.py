"""Reads all that a data set needs of each project and closes it again, so that there may be any number of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.export.omissions import Omission, omissions
from rgbtrack.export.selection import ExportOptions, Report, Selection, Trajectory, select
from rgbtrack.export.silhouettes import stored_masks
from rgbtrack.project.project import Project

Source = Project | Path


@dataclass(frozen=True, eq=False)
class Reading:
    """A project as it was at one moment. It may be closed."""

    project: Project
    frames: range
    selection: Selection | None
    """None if it has none of the chosen objects."""
    omissions: dict[int, dict[int, Omission]]
    """By object, then by frame."""
    masks: dict[int, dict[int, bytes | None]]
    """Each frame's `stored_masks`."""

    @property
    def trajectories(self) -> list[Trajectory]:
        """Those of the chosen objects."""
        return self.selection.trajectories if self.selection else []

    @property
    def clip_key(self) -> str:
        """The same for copies of one clip."""
        return self.project.document.clip.fingerprint


@contextmanager
def opened(source: Source) -> Iterator[Project]:
    """For reading. A project that was given open stays open."""
    if isinstance(source, Project):
        yield source
        return
    with Project.open(source, read_only=True) as project:
        project.check_media()
        yield project


def read_projects(sources: Sequence[Source], options: ExportOptions, report: Report, has_poses: bool) -> list[Reading]:
    """A chosen object need not be in every project."""
    if options.frames is not None and len(sources) > 1:
        raise InputError("A range of frames applies to one project. Mark the frames by approving them instead.")
    readings = []
    for done, source in enumerate(sources):
        report(done, len(sources))
        with opened(source) as project:
            readings.append(_read(project, options, report, has_poses))
    things = [trajectory.thing for reading in readings for trajectory in reading.trajectories]
    for key in (key for key in options.objects if not any(key in (thing.id, thing.name) for thing in things)):
        readings[0].project.document.object(key)  # which names those that there are
    return readings


def _read(project: Project, options: ExportOptions, report: Report, has_poses: bool) -> Reading:
    keys = {*options.objects}
    ids = tuple(thing.id for thing in project.document.objects if not keys or keys & {thing.id, thing.name})
    if not ids:
        return Reading(project, range(0, project.document.frame_count, options.stride), None, {}, {})
    selection = select(project, replace(options, objects=ids), report)
    frames = selection.frames[:: options.stride]
    spoiled = {own.thing.id: omissions(selection, own, frames, has_poses) for own in selection.trajectories}
    return Reading(project, frames, selection, spoiled, {frame: stored_masks(selection, frame) for frame in frames})
