"""The main window. It lays the panels out and wires them together."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QStackedWidget, QTabWidget, QVBoxLayout, QWidget

from rgbtrack_app.actions import Actions
from rgbtrack_app.dialogs.files import choose_folder
from rgbtrack_app.dialogs.questions import (
    ask_about_camera,
    ask_id,
    ask_lens,
    ask_object,
    ask_relink,
    ask_to_overrule,
    ask_units,
    offer_crop,
    offer_save_as,
)
from rgbtrack_app.dialogs.waiting import wait_for
from rgbtrack_app.dropping import Dropping
from rgbtrack_app.parts import Parts
from rgbtrack_app.views.changes import ChangesPanel
from rgbtrack_app.views.clips import ClipsPanel
from rgbtrack_app.views.events import Events
from rgbtrack_app.views.guidance import NextStep
from rgbtrack_app.views.objects import Objects
from rgbtrack_app.views.plots import Plots
from rgbtrack_app.views.registration import RegistrationPanel
from rgbtrack_app.views.review import ReviewPanel
from rgbtrack_app.views.rivals import Rivals
from rgbtrack_app.views.space import Space
from rgbtrack_app.views.status import Activity, Banner
from rgbtrack_app.views.transport import Transport
from rgbtrack_app.views.welcome import Welcome
from rgbtrack_app.workspace import Page

_Area = Qt.DockWidgetArea
_PANEL_WIDTH = 336
_LAYOUT = 2
"""Raise it when a panel is added. A layout that was saved without the panel has no place for it."""


class MainWindow(QMainWindow):
    """Shows the welcome page until a project is open."""

    def __init__(self) -> None:
        super().__init__()
        self.parts = parts = Parts()
        workspace, self._actions = parts.workspace, Actions(self, parts)
        self.commands = commands = self._actions.by_name
        self.dropping = Dropping(parts)
        self.welcome, self.next_step = Welcome(parts.projects, commands), NextStep(parts, commands)
        self.objects = Objects(workspace, parts.pictures, commands)
        self.registration = RegistrationPanel(workspace, parts.pictures, parts.marking, parts.previewing)
        self.changes = ChangesPanel(workspace, parts.pictures, parts.comparing, commands["track_selection"])
        self.review = ReviewPanel(workspace, parts.reviewing, commands, self.changes)
        self.clips = ClipsPanel(parts.clips, parts.collecting, commands)
        self.rivals = Rivals(workspace, parts.pictures, parts.viewer, parts.rivalry)
        self.events, self.plots, self.space = Events(workspace, parts.pictures), Plots(workspace), Space(workspace)
        self.transport = Transport(
            workspace, parts.comparing, [commands[name] for name in ("first", "previous", "play", "next", "last")]
        )
        self.activity = Activity(parts)
        self._lay_out()
        self.banner = Banner(parts, self)

        parts.importing.units_needed.connect(partial(ask_units, self))
        parts.importing.id_needed.connect(partial(ask_id, self))
        parts.importing.lens_needed.connect(partial(ask_lens, self))
        parts.importing.crop_offered.connect(partial(offer_crop, self))
        parts.collecting.camera_doubted.connect(partial(ask_about_camera, self))
        parts.collecting.folder_needed.connect(partial(choose_folder, self, "Where the clips' projects go"))
        parts.clips.changed.connect(self._offer_clips)
        parts.projects.media_missing.connect(partial(ask_relink, self, parts.projects))
        parts.marking.seeded.connect(self.docks["Registration"].raise_)
        parts.marking.object_needed.connect(partial(ask_object, self, workspace))
        parts.mender.submitted.connect(partial(wait_for, self, workspace.worker))
        parts.mender.doubted.connect(partial(ask_to_overrule, self))
        parts.tracking.finished.connect(self._offer_review)
        commands["worst"].triggered.connect(self.docks["Review"].raise_)
        workspace.paged.connect(self._turn_middle)
        workspace.file_lost.connect(partial(offer_save_as, self, commands["save_as"].trigger))
        workspace.opened.connect(self._turn_page)
        workspace.changed.connect(self._retitle)
        self.setAcceptDrops(True)
        self._turn_page()
        self._retitle()

    def _lay_out(self) -> None:
        layout = QVBoxLayout(working := QWidget())
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.next_step)
        self._middle, self._with_panels = QStackedWidget(), QByteArray()
        for page in (self.parts.viewer, self.parts.sheet, self.rivals):
            self._middle.addWidget(page)
        layout.addWidget(self._middle, 1)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(working)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.activity)
        self.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.docks: dict[str, QDockWidget] = {}
        objects = self._dock("Objects", self.objects, _Area.LeftDockWidgetArea)
        self.tabifyDockWidget(objects, self._dock("Clips", self.clips, _Area.LeftDockWidgetArea))
        self._listed = 0
        self._dock("Timeline", self.transport, _Area.BottomDockWidgetArea).setTitleBarWidget(QWidget())
        first = self._dock("Registration", self.registration, _Area.RightDockWidgetArea)
        others = {"Review": self.review, "Events": self.events, "Plots": self.plots, "3D": self.space}
        for title, panel in others.items():
            self.tabifyDockWidget(first, self._dock(title, panel, _Area.RightDockWidgetArea))
        first.raise_()
        for panel in (self.registration, *others.values()):
            panel.setMinimumWidth(_PANEL_WIDTH)
        self.resize(1320, 700)
        self.resizeDocks([self.docks["Objects"], first], [230, _PANEL_WIDTH], Qt.Orientation.Horizontal)
        self.resizeDocks([self.docks["Timeline"]], [1], Qt.Orientation.Vertical)
        self.restoreGeometry(QSettings().value("geometry", QByteArray()))  # type: ignore[arg-type]
        self._layout = QSettings().value("layout", self.saveState(_LAYOUT))

    def _dock(self, title: str, panel: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        self.docks[title] = dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setWidget(panel)
        self.addDockWidget(area, dock)
        self._actions.menus["&View"].addAction(dock.toggleViewAction())
        return dock

    def _turn_page(self) -> None:
        if self._pages.currentIndex():
            self._layout = self.saveState(_LAYOUT)
        self._pages.setCurrentIndex(is_open := self.parts.workspace.project is not None)
        for dock in self.docks.values():
            dock.setVisible(is_open)
        if is_open and isinstance(self._layout, QByteArray):
            self.restoreState(self._layout, _LAYOUT)
            is_tracked = any(thing.coverage.runs for thing in self.parts.workspace.objects)
            QTimer.singleShot(0, self, self.docks["Review" if is_tracked else "Registration"].raise_)
            self.parts.viewer.canvas.setFocus()
        self._listed = -1
        self._offer_clips()

    def _offer_clips(self) -> None:
        """The panel is there while there is a list, and comes to the front when that grows."""
        clips, dock = self.parts.clips, self.docks["Clips"]
        if (listed := len(clips.entries) + bool(clips.current)) != self._listed:
            self._listed = listed
            dock.setVisible(bool(clips.entries and (self.parts.workspace.project or clips.steps)))
            QTimer.singleShot(0, self, (dock if clips.current else self.docks["Objects"]).raise_)

    def _turn_middle(self) -> None:
        """The rivals get the room of the panels at the sides."""
        if self._middle.currentIndex() == Page.RIVALS:
            self.restoreState(self._with_panels, _LAYOUT)
        self._with_panels, page = self.saveState(_LAYOUT), self.parts.workspace.page
        for dock in self.docks.values() if page is Page.RIVALS else ():
            dock.setVisible(dock.widget() is self.transport)
        self._middle.setCurrentIndex(page)
        (self.parts.viewer.canvas, self.parts.sheet, self.rivals)[page].setFocus()

    def _offer_review(self) -> None:
        """Unless the person has turned to another panel, or is trying the registration's poses."""
        if not self.registration.visibleRegion().isEmpty() and not self.parts.previewing.preview:
            self.docks["Review"].raise_()

    def _retitle(self) -> None:
        project = self.parts.workspace.project
        name = (
            f"{project.path.stem}{' (not named yet)' * self.parts.projects.is_unnamed} – "
            if project and project.path
            else ""
        )
        self.setWindowTitle(f"{name}RGBTrack".replace("[*]", "[*][*]"))

    def resizeEvent(self, event: QEvent) -> None:
        """Keep the banner at the bottom."""
        self.banner.place()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Hide the overlay while H is held."""
        if event.key() == Qt.Key.Key_H:
            self.parts.viewer.set_bare(True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        """Show it again."""
        if event.key() == Qt.Key.Key_H and not event.isAutoRepeat():
            self.parts.viewer.set_bare(False)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Accept local files."""
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        """Take them in."""
        self.dropping.drop([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        """Remember the layout, and end every thread. Nothing is unsaved, so nothing is asked."""
        if not self.parts.projects.keep_if_lost():
            event.ignore()
            return
        self.parts.workspace.show(Page.PICTURE)
        QSettings().setValue("geometry", self.saveGeometry())
        QSettings().setValue("layout", self.saveState(_LAYOUT) if self._pages.currentIndex() else self._layout)
        self.hide()
        self.parts.shut_down()
        QApplication.sendPostedEvents()
