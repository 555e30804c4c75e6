"""A further clip of a template's objects, before it has a project."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.geometry.lens import Lens
from rgbtrack.inputs.collection import distinct_stems
from rgbtrack.inputs.layout import find_layout
from rgbtrack.project import edits
from rgbtrack.project.assets import open_media
from rgbtrack.project.camera_choice import CameraChoice
from rgbtrack.project.document import CameraSource, Document
from rgbtrack.project.media import Media
from rgbtrack.project.project import Project
from rgbtrack.project.store import SUFFIX
from rgbtrack.project.template import Template


@dataclass(frozen=True, eq=False)
class NewClip:
    """It can be sent to another process."""

    video: Path
    template: Template
    camera: CameraChoice | None = None
    """Without one, it has that of its own folder in FoundationPose's layout, or else the template's."""
    lens: Lens | None = None
    centre_crop: bool = False
    fps: float | None = None

    def project(self) -> Project:
        """In memory, with the objects, the settings and the camera, and no seed."""
        layout, document = find_layout(self.video), self.template.document
        project = Project.create(layout.clip, self.fps or document.fps)
        project.amend(edits.set_settings, document.settings)
        project.amend(edits.take_objects, document.objects)
        project.amend(edits.note_inputs, *layout.folders)
        self._camera().apply(project)
        return project

    @property
    def is_the_templates(self) -> bool:
        """Then the person's own project serves for it, with all their corrections."""
        return self._is_clip_of(self.template.document) and self._has_camera_of(self.template.document)

    def check_is_of(self, project: Project) -> None:
        """Refuse to go on with a project that an earlier run did not make for this clip."""
        document, meshes = project.document, {thing.mesh.fingerprint for thing in self.template.document.objects}
        if not self._is_clip_of(document):
            fault = f"is of another clip than {self.video}"
        elif meshes.isdisjoint(thing.mesh.fingerprint for thing in document.objects):
            fault = "has other objects"
        elif document.camera_source is CameraSource.CALIBRATION and not self._has_camera_of(document):
            fault = "has another camera"
        else:
            return
        raise InputError(f"{project.path} exists and {fault}. Remove it, or choose another folder.")

    def _is_clip_of(self, document: Document) -> bool:
        return Media.of(find_layout(self.video).clip).fingerprint == document.clip.fingerprint

    def _has_camera_of(self, document: Document) -> bool:
        """A run may have found that the footage is rectified."""
        if self.camera is None:
            return True
        readings = [self._camera(), *[replace(self._camera(), lens=Lens.RECTIFIED)] * bool(document.rectified_camera)]
        shape = open_media(Media.of(find_layout(self.video).clip), document.fps).presentation
        return document.camera in [reading.fitted(shape) for reading in readings]

    def _camera(self) -> CameraChoice:
        own = find_layout(self.video).camera
        choice = self.camera or (CameraChoice.of_file(own) if own else self.template.camera)
        return replace(choice, lens=self.lens, centre_crop=self.centre_crop)


def project_files(videos: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """The project's file for each clip. One that is given twice counts once."""
    clips = list(dict.fromkeys(Path(os.path.abspath(video)) for video in videos))  # noqa: PTH100 - links keep their names
    return {clip: folder / f"{stem}{SUFFIX}" for clip, stem in zip(clips, distinct_stems(clips), strict=True)}
