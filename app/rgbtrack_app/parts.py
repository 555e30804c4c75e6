"""The working parts of one window, connected."""

from rgbtrack_app.views.sheet import ContactSheet
from rgbtrack_app.views.viewer import Viewer
from rgbtrack_app.work.clips import Clips
from rgbtrack_app.work.collecting import Collecting
from rgbtrack_app.work.comparing import Comparing
from rgbtrack_app.work.importing import Importing
from rgbtrack_app.work.marking import Marking
from rgbtrack_app.work.measuring import Measuring
from rgbtrack_app.work.mending import Mender
from rgbtrack_app.work.navigation import Navigation
from rgbtrack_app.work.pictures import Pictures
from rgbtrack_app.work.posing import Posing
from rgbtrack_app.work.previewing import Previewing
from rgbtrack_app.work.projects import Projects
from rgbtrack_app.work.reusing import Reusing
from rgbtrack_app.work.reviewing import Reviewing
from rgbtrack_app.work.rivalry import Rivalry
from rgbtrack_app.work.tiles import SheetTiles
from rgbtrack_app.work.tracking import Tracking
from rgbtrack_app.workspace import Page, Workspace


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
        self.reviewing, self.comparing, self.mender = Reviewing(workspace), Comparing(workspace), Mender(workspace)
        self.rivalry = Rivalry(workspace, self.navigation, self.reviewing, self.mender)
        self.previewing = Previewing(workspace, self.posing, self.mender)
        self.clips, self.reusing = Clips(workspace), Reusing(workspace, self.importing)
        self.collecting = Collecting(workspace, self.projects, self.reviewing, self.clips)
        self.tiles = SheetTiles(workspace)
        self.viewer = Viewer(workspace, self.pictures, self.marking, self.posing, self.previewing)
        self.sheet = ContactSheet(workspace, self.viewer, self.tiles)
        self.projects.layout_found.connect(self.importing.take_layout)
        for corrected in (self.marking.seeded, self.posing.seeded, self.mender.mended, self.navigation.freed):
            corrected.connect(self.tracking.reseed)
        self.mender.starting.connect(self.tracking.pause)
        self.mender.starting.connect(self.comparing.note_choice)
        self.tracking.reached.connect(self.pictures.keep)
        workspace.touched.connect(self.navigation.stop)
        workspace.touched.connect(self.tracking.let_go)

    @property
    def busy(self) -> bool:
        """Whether any thread has work."""
        return self.tracking.running or any(
            part.worker.jobs for part in (self.workspace, self.pictures, self.tiles, self.tracking, self.clips)
        )

    def undo(self) -> None:
        """Take back a preview, or else a click or stroke of this frame's draft, or else the last edit or run."""
        if self.previewing.preview:
            self.previewing.drop()
        elif not self.marking.undo():
            self.tracking.pause()
            self.comparing.forget()
            self.workspace.undo()

    def redo(self) -> None:
        """Do an edit or run again."""
        self.tracking.pause()
        self.comparing.forget()
        self.workspace.redo()

    def clear(self) -> None:
        """Drop a preview, or else leave the rivals, or else drop the draft, the pins and the selection."""
        if self.previewing.preview:
            self.previewing.drop()
        elif self.workspace.page is Page.RIVALS or (self.workspace.page is Page.SHEET and not self.workspace.selection):
            self.workspace.show(Page.PICTURE)
        else:
            self.marking.clear()
            self.posing.clear()
            self.workspace.select(None)

    def shut_down(self) -> None:
        """End every thread, and close the project."""
        self.tracking.stop()
        self.clips.stop()
        self.workspace.worker.stop()
        self.projects.close()
        self.pictures.worker.stop()
        self.tiles.worker.stop()
