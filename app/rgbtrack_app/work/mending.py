"""Carries out a choice that mends many frames: in the worker first, and then as one edit."""

from collections.abc import Callable, Generator
from functools import partial

from PySide6.QtCore import QObject, Signal

from rgbtrack.inputs.clip import finished
from rgbtrack.project.choosing import Mending
from rgbtrack.project.excerpt import Excerpt
from rgbtrack_app.worker import Job
from rgbtrack_app.workspace import Workspace

_KEY = "mend"


class Mender(QObject):
    """The window waits for it, and tracking pauses, so that the choice is taken before anything else is done."""

    starting = Signal()
    submitted = Signal(str)
    """With the key of the job."""
    mended = Signal()
    doubted = Signal(object, object)
    """The `Spans` whose pictures speak against the poses. The answer, if they are to be taken, has no argument."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace

    def submit(self, frames: range, mend: Callable[[Excerpt], Generator[int, None, Mending]]) -> None:
        """For the chosen object. `mend` yields each frame that it reaches."""
        workspace = self._workspace
        assert workspace.project and workspace.thing
        self.starting.emit()
        excerpt = workspace.project.excerpt(workspace.thing.id, frames)

        def work(job: Job) -> Mending:
            return finished(mend(excerpt), lambda frame: job.report(frame - frames.start, len(frames)))

        def done(mending: Mending) -> None:
            apply = partial(self._apply, excerpt, mending)
            self.doubted.emit(mending.contradicted, apply) if mending.contradicted else apply()

        workspace.worker.submit("Taking the poses", work, done, key=_KEY)
        self.submitted.emit(_KEY)

    def _apply(self, excerpt: Excerpt, mending: Mending) -> None:
        """A run's last results, or a registration, may have been under way."""
        workspace, then, id = self._workspace, excerpt.track, excerpt.track.thing.id
        assert workspace.project
        now = workspace.project.tracks[id]
        if now.thing.stated != then.thing.stated or (now.open_frames() != then.open_frames())[excerpt.frames].any():
            workspace.tell("The frames changed before the poses were taken. Choose them again.")
        elif workspace.attempt(lambda project: project.overwrite(mending.label, id, mending.results, mending.change)):
            self.mended.emit()
