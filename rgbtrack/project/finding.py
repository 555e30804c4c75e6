"""Makes a project for another clip from a template, with seeds where the objects are found."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.find.search import Sought, search
from rgbtrack.geometry.lens import Lens
from rgbtrack.inputs.collection import distinct_stems
from rgbtrack.inputs.layout import find_layout
from rgbtrack.project import edits
from rgbtrack.project.assets import open_media, target_of
from rgbtrack.project.camera_choice import CameraChoice
from rgbtrack.project.document import CameraSource, Document, MeshChoice, Search, TrackedObject
from rgbtrack.project.media import Media
from rgbtrack.project.project import Project
from rgbtrack.project.seeding import proposal_of
from rgbtrack.project.store import SUFFIX
from rgbtrack.project.template import Template
from rgbtrack.tracking.results import Result, State


@dataclass(frozen=True, eq=False)
class NewClip:
    """A clip whose objects are a template's."""

    video: Path
    template: Template
    camera: CameraChoice | None = None
    """Without one, it has that of its own folder in FoundationPose's layout, or else the template's."""
    lens: Lens | None = None
    centre_crop: bool = False
    fps: float | None = None

    def project(self, report: Callable[[int, int], None] = lambda *_: None) -> Project:
        """In memory, and ready to track. An object that is not found is `lost` throughout."""
        layout = find_layout(self.video)
        project = Project.create(layout.clip, self.fps or self.template.document.fps)
        project.amend(edits.set_settings, self.template.document.settings)
        project.amend(edits.take_objects, self.template.document.objects)
        project.amend(edits.note_inputs, *layout.folders)
        self._camera().apply(project)
        kinds: dict[MeshChoice, list[TrackedObject]] = {}
        for thing in project.document.objects:
            kinds.setdefault(thing.mesh_choice, []).append(thing)
        sought = [
            Sought(target_of(project.document, first), self.template.examples[first.id], first.z_range, 1 + len(copies))
            for first, *copies in kinds.values()
        ]
        searched = search(project.clip, sought, report)
        for own, things in zip(sought, kinds.values(), strict=True):
            _take_finds(project, things, own, searched)
        return project

    @property
    def is_the_templates(self) -> bool:
        """Then the person's own project serves for it, with all their corrections."""
        clip, document = Media.of(find_layout(self.video).clip), self.template.document
        return clip.fingerprint == document.clip.fingerprint and self._has_camera_of(document)

    def check_is_of(self, project: Project) -> None:
        """Refuse to go on with a project that an earlier run did not make for this clip."""
        document, meshes = project.document, {thing.mesh.fingerprint for thing in self.template.document.objects}
        if Media.of(find_layout(self.video).clip).fingerprint != document.clip.fingerprint:
            fault = f"is of another clip than {self.video}"
        elif meshes.isdisjoint(thing.mesh.fingerprint for thing in document.objects):
            fault = "has other objects"
        elif document.camera_source is CameraSource.CALIBRATION and not self._has_camera_of(document):
            fault = "has another camera"
        else:
            return
        raise InputError(
            f"{project.path} exists and {fault}. It was left as it is: remove it, or choose another folder."
        )

    def _has_camera_of(self, document: Document) -> bool:
        if self.camera is None:
            return True
        shape = open_media(document.clip, document.fps).presentation
        readings = [self._camera(), *[replace(self._camera(), lens=Lens.RECTIFIED)] * bool(document.rectified_camera)]
        return document.camera in [reading.fitted(shape) for reading in readings]

    def _camera(self) -> CameraChoice:
        own = find_layout(self.video).camera
        choice = self.camera or (own and CameraChoice.of_file(own)) or self.template.camera
        return replace(choice, lens=self.lens, centre_crop=self.centre_crop)


def project_files(videos: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """The project's file for each clip. One that is given twice counts once."""
    clips = list({video.resolve(): Path(os.path.abspath(video)) for video in videos}.values())  # noqa: PTH100
    return {clip: folder / f"{stem}{SUFFIX}" for clip, stem in zip(clips, distinct_stems(clips), strict=True)}


def _take_finds(project: Project, things: Sequence[TrackedObject], own: Sought, searched: int) -> None:
    """Copies can be told apart only within one frame, so all are taken from the frame that shows most of them."""
    finds = max(own.finds.values(), key=lambda finds: (min(len(finds), own.count), finds[0].odds), default=[])
    another = next((frame for frame, shown in own.finds.items() if len(shown) > own.count), None)
    for thing, find in zip(things, finds, strict=False):
        seed, outcome = proposal_of(own.target, find.registered).seed, Search(frames=searched, found=find.frame)
        project.edit(edits.take_find, thing.id, outcome.but(another=another if thing is things[0] else None), seed)
    for thing in things[len(finds) :]:
        outcome = Search(frames=searched, remark=f"Something like it shows. {own.missed}" if own.missed else "")
        lost = [Result(frame, State.LOST) for frame in range(project.document.frame_count)]
        project.overwrite("search", thing.id, lost, partial(edits.take_find, id=thing.id, search=outcome))
