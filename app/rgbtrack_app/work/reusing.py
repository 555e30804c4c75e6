"""Remembers the last camera and meshes, and gives them to a project that has none."""

from dataclasses import replace
from functools import partial

from pydantic import ValidationError
from PySide6.QtCore import QSettings

from rgbtrack.inputs.camera import ShapeMismatchError
from rgbtrack.project import edits
from rgbtrack.project.camera_choice import CameraChoice
from rgbtrack.project.document import Document, TrackedObject
from rgbtrack.settings import Strict
from rgbtrack_app.work.importing import Importing
from rgbtrack_app.workspace import Workspace


class Setup(Strict):
    """Without anything that belongs to a clip."""

    camera: CameraChoice | None = None
    objects: tuple[TrackedObject, ...] = ()


class Reusing:
    """Each part is that of the last project that had it."""

    def __init__(self, workspace: Workspace, importing: Importing) -> None:
        self._workspace, self._importing = workspace, importing
        try:
            self._last = Setup.model_validate_json(str(QSettings().value("setup", "{}")))
        except ValidationError:  # another release's
            self._last = Setup()
        workspace.changed.connect(self._remember)

    @property
    def offer(self) -> Setup | None:
        """What the open project lacks, and could have."""
        if not self._workspace.project:
            return None
        document = self._workspace.document
        objects = () if document.objects else tuple(thing for thing in self._last.objects if thing.mesh.path.exists())
        camera = None if document.camera else self._last.camera
        return Setup(camera=camera, objects=objects) if camera or objects else None

    def take(self) -> None:
        """The camera gets the checks of any calibration."""
        workspace, offer = self._workspace, self.offer
        assert offer
        document = workspace.document
        if offer.camera:
            self._set_camera(offer.camera)

        def read(_: object) -> Document:
            for thing in offer.objects:
                thing.mesh.check()
            return edits.take_objects(document, offer.objects)

        def done(_: Document) -> None:
            if not workspace.objects:
                workspace.edit(edits.take_objects, offer.objects)

        if offer.objects:
            workspace.worker.submit("Reading the meshes", read, done)

    def _set_camera(self, choice: CameraChoice) -> None:
        assert self._workspace.project
        with self._workspace.guarded():
            try:
                choice.apply(self._workspace.project)
            except ShapeMismatchError as error:
                self._importing.crop_offered.emit(error, partial(self._set_camera, replace(choice, centre_crop=True)))
        self._workspace.refresh()

    def _remember(self) -> None:
        if not (project := self._workspace.project):
            return
        document = project.document
        camera = document.camera and CameraChoice.of_project(document, project.clip.presentation, "The last camera")
        objects = tuple(thing.for_another_clip for thing in document.objects)
        if (setup := Setup(camera=camera or self._last.camera, objects=objects or self._last.objects)) != self._last:
            self._last = setup
            QSettings().setValue("setup", setup.model_dump_json())
