"""What every panel shares: the open project, the playhead, the chosen object and the selected frames."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from functools import partial
from importlib import import_module
from typing import Concatenate, ParamSpec

from PySide6.QtCore import QObject, Signal

from rgbtrack.arrays import Pose
from rgbtrack.errors import FileLostError, RGBTrackError
from rgbtrack.log import start_log
from rgbtrack.project.assets import model_of
from rgbtrack.project.document import Document, TrackedObject
from rgbtrack.project.project import Project
from rgbtrack.project.track import Track
from rgbtrack.render.model import Model
from rgbtrack_app.worker import Job, Worker

Arguments = ParamSpec("Arguments")


class Page(IntEnum):
    """What the middle of the window shows."""

    PICTURE, SHEET, RIVALS = range(3)


class Workspace(QObject):
    """Owns the project. Panels read it, and change it only through `edit`."""

    opened = Signal()
    """Another project, or none."""
    changed = Signal()
    """The document, the chosen object, or which models are ready."""
    tracked = Signal()
    """New results."""
    moved = Signal()
    """The playhead or the selection."""
    paged = Signal()
    touched = Signal()
    """The person has taken hold of the picture or the timeline."""
    told = Signal(str, bool)
    """A message, and whether it is of a failure."""
    file_lost = Signal(object)
    """A `FileLostError`. The answer is to save the project under a name."""

    def __init__(self) -> None:
        super().__init__()
        self.project: Project | None = None
        self.frame = 0
        self.selection: range | None = None
        self.page = Page.PICTURE
        self._references: dict[object, dict[int, Pose]] = {}
        """Someone else's poses of the chosen object, for comparison."""
        self.worker = Worker(self.fail)
        """For all that is slow, except tracking and pictures."""
        self._chosen: int | None = None
        self._models: dict[object, Model | None] = {}

    @property
    def document(self) -> Document:
        """The open project's document."""
        assert self.project
        return self.project.document

    @property
    def objects(self) -> tuple[TrackedObject, ...]:
        """The project's objects, if there is a project."""
        return self.project.document.objects if self.project else ()

    @property
    def thing(self) -> TrackedObject | None:
        """The chosen object."""
        return next(
            (thing for thing in self.objects if thing.id == self._chosen), self.objects[0] if self.objects else None
        )

    @property
    def track(self) -> Track | None:
        """The chosen object's trajectory."""
        return self.project.tracks[self.thing.id] if self.project and self.thing else None

    @property
    def reference(self) -> dict[int, Pose]:
        """Someone else's poses of the chosen object."""
        return self._references.get((self.thing.id, self.thing.mesh), {}) if self.thing else {}

    def compare_with(self, poses: dict[int, Pose]) -> None:
        """Show these beside the chosen object's own."""
        assert self.thing
        self._references[self.thing.id, self.thing.mesh] = poses
        self.changed.emit()

    @property
    def frames_in_hand(self) -> range:
        """The selection, or else the current frame."""
        return self.selection or range(self.frame, self.frame + 1)

    def model(self, thing: TrackedObject) -> Model | None:
        """An object's prepared mesh, or None while that is being made."""
        return self._models.get(thing.mesh_choice)

    def set_project(self, project: Project | None) -> None:
        """Close the open project, and show another or none."""
        self.worker.cancel()
        self.show(Page.PICTURE)
        old, self.project = self.project, project
        self.frame, self.selection, self._references, self._chosen, self._models = 0, None, {}, None, {}
        if old:
            with self.guarded():
                old.close()
        self.opened.emit()
        self.refresh()
        self.moved.emit()

    def edit(
        self,
        change: Callable[Concatenate[Document, Arguments], Document],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> bool:
        """Apply an edit, or say why it cannot be done."""
        return self.attempt(lambda project: project.edit(change, *args, **kwargs))

    def attempt(self, change: Callable[[Project], object]) -> bool:
        """The same for any change to the project."""
        assert self.project
        succeeded = False
        with self.guarded():
            change(self.project)
            succeeded = True
        self.refresh()
        return succeeded

    def undo(self) -> None:
        """Take back the last edit or run."""
        self.attempt(Project.undo)

    def redo(self) -> None:
        """Do it again."""
        self.attempt(Project.redo)

    def refresh(self) -> None:
        """Tell the panels, and prepare any mesh that is new."""
        for thing in self.objects:
            key = thing.mesh_choice
            if self.model(thing) is None and not any(
                job.key == str(key) and not job.cancelled for job in self.worker.jobs
            ):
                work = partial(_prepare, self.document, thing)
                self.worker.submit(f"Preparing {thing.name}", work, partial(self._prepared, key), key=str(key))
        self.changed.emit()

    def choose(self, id: int) -> None:
        """Make an object the one that tools and panels work on."""
        if self.thing and id != self.thing.id:
            self._chosen = id
            self.changed.emit()

    def go_to(self, frame: int) -> None:
        """Move the playhead."""
        if self.project and (frame := min(max(int(frame), 0), self.document.frame_count - 1)) != self.frame:
            self.frame = frame
            self.moved.emit()

    def select(self, frames: range | None) -> None:
        """Choose the frames that approving, marking absent and exporting apply to."""
        self.selection = frames
        self.moved.emit()

    def show(self, page: Page) -> None:
        """Turn to a page."""
        if page is not self.page:
            self.page = page
            self.paged.emit()

    def tell(self, message: str) -> None:
        """Show something that the person should know."""
        self.told.emit(message, False)

    def fail(self, error: BaseException) -> None:
        """Show a failure. One that we did not expect also goes to the log."""
        if isinstance(error, FileLostError):
            self.file_lost.emit(error)
        if isinstance(error, RGBTrackError):
            self.told.emit(str(error), True)
            return
        logging.getLogger("rgbtrack.window").error("Unexpected error", exc_info=error)
        self.told.emit(
            f"Unexpected error: {error!r}. Your edits are saved. Please report it, with {start_log()}.", True
        )

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Show an expected failure, and carry on after the block."""
        try:
            yield
        except RGBTrackError as error:
            self.fail(error)

    def _prepared(self, key: object, model: Model) -> None:
        self._models[key] = model
        self.changed.emit()


def _prepare(document: Document, thing: TrackedObject, _: Job) -> Model:
    model = model_of(document, thing)
    model.symmetry  # noqa: B018 - found here, so that the panel which shows it need not wait
    import_module("filterpy.kalman")  # loading its libraries holds up every thread, so not during a run
    return model
