"""Carries out a choice that mends many frames: in the worker first, and then as one edit."""

from collections.abc import Callable, Generator
from functools import partial

from PySide6.QtCore import QObject, Signal

from rgbtrack.inputs.clip import finished
from rgbtrack.project.choosing import Mending
from rgbtrack.project.document import Coverage, TrackedObject
from rgbtrack.project.excerpt import Excerpt
from rgbtrack_app.worker import Job
from rgbtrack_app.workspace import Workspace


class Mender(QObject):
    """A choice is dropped, and the person told, if the object has changed since it was made."""

    mended = Signal()
    doubted = Signal(object)
    """The pictures speak against the poses. The answer, if they are to be taken all the same, has no argument."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace

    def submit(self, excerpt: Excerpt, mend: Callable[[Excerpt], Generator[int, None, Mending]]) -> None:
        """`mend` yields each frame that it reaches."""

        def work(job: Job) -> Mending:
            return finished(mend(excerpt), lambda frame: job.report(frame - excerpt.frames.start, len(excerpt.frames)))

        def done(mending: Mending) -> None:
            apply = partial(self._apply, excerpt, mending)
            apply() if mending.is_plausible else self.doubted.emit(apply)

        self._workspace.worker.submit("Taking the poses", work, done, key="mend")

    def _apply(self, excerpt: Excerpt, mending: Mending) -> None:
        workspace, thing = self._workspace, excerpt.track.thing
        now = next((other for other in workspace.objects if other.id == thing.id), None)
        if (
            not (workspace.project and now)
            or _stated(now) != _stated(thing)
            or workspace.document.but(objects=()) != excerpt.document.but(objects=())
        ):
            workspace.tell("The project changed before the poses were taken. Choose them again.")
            return
        if workspace.attempt(
            lambda project: project.overwrite(mending.label, thing.id, mending.results, mending.change)
        ):
            self.mended.emit()


def _stated(thing: TrackedObject) -> TrackedObject:
    return thing.but(coverage=Coverage(), name="", colour="")
