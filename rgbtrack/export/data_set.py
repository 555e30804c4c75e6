"""Many projects as one set of labelled pictures."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import PIL.Image

from rgbtrack.arrays import Pose
from rgbtrack.errors import InputError
from rgbtrack.export.classes import ObjectClass, classes_of
from rgbtrack.export.omissions import Omission
from rgbtrack.export.readings import Reading, Source, read_projects
from rgbtrack.export.selection import ExportOptions, Report, Trajectory
from rgbtrack.export.silhouettes import Silhouette, silhouettes
from rgbtrack.export.splitting import validation_clips
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import in_threads, sample
from rgbtrack.names import harmless, unused_name
from rgbtrack.tracking.results import State

TRAIN, VAL = "train", "val"

Made = TypeVar("Made")


@dataclass(frozen=True, eq=False)
class Label:
    """One object in one picture."""

    object_class: ObjectClass
    silhouette: Silhouette
    camera: Camera
    """That of its masks."""
    pose: Pose


@dataclass(frozen=True, eq=False)
class Picture:
    """A frame with a label for every object that shows in it. Under a format with poses, both are undistorted."""

    part: Part
    frame: Frame
    labels: list[Label]

    @property
    def name(self) -> str:
        """For its files, without a suffix."""
        return f"{self.part.name}_{self.frame.index:06d}"

    def save_jpeg(self, path: Path) -> None:
        """Well enough that no detector can tell."""
        PIL.Image.fromarray(self.frame.image).save(path, quality=95, subsampling=0)


@dataclass(eq=False)
class Part:
    """One project's pictures."""

    reading: Reading
    name: str
    """Harmless, and no other part's."""
    labelled: list[tuple[Reading, Trajectory]]
    frames: list[int]
    left_out: Counter[Omission]
    split: str = TRAIN


class DataSet:
    """What the writer of a data set is given."""

    def __init__(self, sources: Sequence[Source], options: ExportOptions, report: Report, has_poses: bool) -> None:
        """A format that `has_poses` keeps each project apart, and holds no picture without an object."""
        if options.stride < 1:
            raise InputError(f"The stride must be at least 1, not {options.stride}.")
        if not 0 <= options.val < 1:
            raise InputError(f"The share for validation must be from 0 to under 1, such as 0.2; it is {options.val:g}.")
        self._report, self._has_poses = report, has_poses
        self.splits = (TRAIN, VAL) if options.val else (TRAIN,)
        self.watch: Callable[[Picture], object] = lambda _: None
        """Is shown each picture that has been written."""
        readings = read_projects(sources, options, report, has_poses)
        self._classes = classes_of([reading.project.document for reading in readings])
        self.parts: list[Part] = []
        for reading in readings:
            self.parts.append(self._part(reading, [] if has_poses else readings))
        chosen = {self.class_of(own) for r in readings if r.project.document.camera for own in r.trajectories}
        self.classes = sorted(chosen, key=lambda object_class: object_class.id)
        counts, shown = Counter[str](), defaultdict[str, set[int]](set)
        for part in self.parts:
            counts[part.reading.clip_key] += len(part.frames)
            shown[part.reading.clip_key] |= {self.class_of(t).id for _, t in part.labelled if t.good[part.frames].any()}
        if not any(shown.values()):
            raise InputError(
                " ".join(["No picture has all its labels; there is nothing to export.", *self.why_left_out()])
            )
        for_validation = validation_clips(counts, shown, options.val) if options.val else set()
        for part in self.parts:
            part.split = VAL if part.reading.clip_key in for_validation else TRAIN

    @property
    def picture_count(self) -> int:
        """Of all parts."""
        return sum(len(part.frames) for part in self.parts)

    @property
    def description(self) -> str:
        """One line on what the numbers mean and which estimates they rest on."""
        estimates = (estimate for part in self.parts for estimate in part.reading.project.document.estimates())
        return "; ".join(["RGBTrack poses relative to the camera", *dict.fromkeys(estimates)])

    def class_of(self, trajectory: Trajectory) -> ObjectClass:
        """That of an object of any part."""
        return self._classes[trajectory.thing.mesh_choice]

    def why_left_out(self) -> list[str]:
        """A sentence for each reason."""
        counts = sum((part.left_out for part in self.parts), Counter[Omission]())
        return [f"{counts[reason]} left out: {reason}." for reason in Omission if counts[reason]]

    def pictures(self, write: Callable[[Picture], Made]) -> Generator[tuple[Picture, Made]]:
        """Each picture in order, with what `write` has made of it in one of several threads."""
        done, total = 0, self.picture_count
        for part in (part for part in self.parts if part.frames):
            written, frames = list[int](), sample(part.reading.project.clip, part.frames)
            with closing(in_threads(partial(self._write, part, write), frames)) as made:
                for picture, value in made:
                    self._report(done + len(written), total)
                    written.append(picture.frame.index)
                    self.watch(picture)
                    yield picture, value
            done += len(part.frames)
            part.left_out[Omission.UNREADABLE], part.frames = len(part.frames) - len(written), written

    def _part(self, reading: Reading, others: Sequence[Reading]) -> Part:
        """Other projects of the same clip supply the objects that it lacks, and then add no pictures of their own."""
        labelled = [(reading, trajectory) for trajectory in reading.trajectories]
        for other in (other for other in others if other.clip_key == reading.clip_key and labelled):
            known = {self.class_of(trajectory) for _, trajectory in labelled}
            labelled += [(other, theirs) for theirs in other.trajectories if self.class_of(theirs) not in known]
        frames, left_out = [], Counter[Omission]()
        is_merged = bool(labelled) and any({*labelled} == {*part.labelled} for part in self.parts)
        for frame in () if is_merged else reading.frames:
            reasons = {source.omissions[t.thing.id].get(frame) for source, t in labelled} or {Omission.PENDING}
            if self._has_poses and not any(trajectory.good[frame] for _, trajectory in labelled):
                reasons.add(Omission.EMPTY)
            if reason := next((reason for reason in Omission if reason in reasons), None):
                left_out[reason] += 1
            else:
                frames.append(frame)
        name = harmless((reading.project.path or reading.project.document.clip.path).stem) or "clip"
        return Part(reading, unused_name(name, (part.name for part in self.parts), "_"), labelled, frames, left_out)

    def _write(self, part: Part, write: Callable[[Picture], Made], frame: Frame) -> tuple[Picture, Made]:
        labels, wanted = [], {trajectory for _, trajectory in part.labelled if trajectory.good[frame.index]}
        for reading in dict.fromkeys(reading for reading, trajectory in part.labelled if trajectory in wanted):
            assert reading.selection
            lens = reading.project.document.required_camera()
            camera = lens.without_distortion if self._has_poses else lens
            frame = replace(frame, image=lens.undistorted(frame.image)) if self._has_poses else frame
            for found in silhouettes(reading.selection, frame.index, camera, reading.masks[frame.index]):
                shows = found.trajectory.states[frame.index] is State.TRACKING and found.visible.any()
                if found.trajectory in wanted and (shows or self._has_poses):
                    labels.append(
                        Label(self.class_of(found.trajectory), found, camera, found.trajectory.poses[frame.index])
                    )
        return (picture := Picture(part, frame, labels)), write(picture)
