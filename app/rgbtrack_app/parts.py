"""The working parts of one window, connected."""

from rgbtrack_app.views.viewer import Viewer
from rgbtrack_app.work.importing import Importing
from rgbtrack_app.work.marking import Marking
from rgbtrack_app.work.measuring import Measuring
from rgbtrack_app.work.navigation import Navigation
from rgbtrack_app.work.pictures import Pictures
from rgbtrack_app.work.posing import Posing
from rgbtrack_app.work.projects import Projects
from rgbtrack_app.work.tracking import Tracking
from rgbtrack_app.workspace import Workspace


class Parts:
    """What actions act on."""

    def __init__(self) -> None:
        self.workspace = workspace = Workspace()
        self.projects = Projects(workspace)
        self.pictures = Pictures(workspace)
        self.marking = Marking(workspace)
        self.posing = Posing(workspace)
        self.tracking = Tracking(workspace)
        self.navigation = Navigation(workspace)
        self.importing = Importing(workspace, self.marking)
        self.measuring = Measuring(workspace, self.marking)
        self.viewer = Viewer(workspace, self.pictures, self.marking, self.posing)
        self.projects.layout_found.connect(self.importing.take_layout)
        self.marking.seeded.connect(self.tracking.reseed)
        self.posing.seeded.connect(self.tracking.reseed)
        self.tracking.reached.connect(self.pictures.keep)
        workspace.touched.connect(self.navigation.stop)
        workspace.touched.connect(self.tracking.let_go)

    @property
    def busy(self) -> bool:
        """Whether any thread has work."""
        return self.tracking.running or any(part.worker.jobs for part in (self.workspace, self.pictures, self.tracking))

    def undo(self) -> None:
        """Take back a click or stroke of this frame's draft or, if there is none, the last edit or run."""
        if not self.marking.undo():
            self.tracking.pause()
            self.workspace.undo()

    def redo(self) -> None:
        """Do an edit or run again."""
        self.tracking.pause()
        self.workspace.redo()

    def clear(self) -> None:
        """Drop the draft, the pins and the selection."""
        self.marking.clear()
        self.posing.clear()
        self.workspace.select(None)

    def shut_down(self) -> None:
        """End every thread, and close the project."""
        self.tracking.stop()
        self.workspace.worker.stop()
        self.projects.close()
        self.pictures.worker.stop()
