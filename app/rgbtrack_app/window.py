"""The main window. It lays the panels out and wires them together."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QObject, QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QStackedWidget, QTabWidget, QVBoxLayout, QWidget

from rgbtrack_app.actions import Actions
from rgbtrack_app.dialogs.questions import ask_id, ask_lens, ask_relink, ask_units, offer_crop, offer_save_as
from rgbtrack_app.dropping import Dropping
from rgbtrack_app.parts import Parts
from rgbtrack_app.views.events import Events
from rgbtrack_app.views.guidance import Activity, Banner, NextStep
from rgbtrack_app.views.objects import Objects
from rgbtrack_app.views.plots import Plots
from rgbtrack_app.views.registration import RegistrationPanel
from rgbtrack_app.views.space import Space
from rgbtrack_app.views.transport import Transport
from rgbtrack_app.views.welcome import Welcome

_Area = Qt.DockWidgetArea
_PANEL_WIDTH = 336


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
        self.registration = RegistrationPanel(workspace, parts.pictures, parts.marking)
        self.events, self.plots, self.space = Events(workspace, parts.pictures), Plots(workspace), Space(workspace)
        self.transport = Transport(
            workspace, [commands[name] for name in ("first", "previous", "play", "next", "last")]
        )
        self.activity = Activity(parts)
        self._lay_out()
        self.banner = Banner(parts, self._pages)

        parts.importing.units_needed.connect(partial(ask_units, self))
        parts.importing.id_needed.connect(partial(ask_id, self))
        parts.importing.lens_needed.connect(partial(ask_lens, self))
        parts.importing.crop_offered.connect(partial(offer_crop, self))
        parts.projects.media_missing.connect(partial(ask_relink, self, parts.projects))
        parts.marking.seeded.connect(self.docks["Registration"].raise_)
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
        layout.addWidget(self.parts.viewer, 1)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(working)
        self._pages.installEventFilter(self)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.activity)
        self.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.docks: dict[str, QDockWidget] = {}
        self._dock("Objects", self.objects, _Area.LeftDockWidgetArea)
        self._dock("Timeline", self.transport, _Area.BottomDockWidgetArea).setTitleBarWidget(QWidget())
        first = self._dock("Registration", self.registration, _Area.RightDockWidgetArea)
        for title, panel in {"Events": self.events, "Plots": self.plots, "3D": self.space}.items():
            self.tabifyDockWidget(first, self._dock(title, panel, _Area.RightDockWidgetArea))
        first.raise_()
        for panel in (self.registration, self.events, self.plots, self.space):
            panel.setMinimumWidth(_PANEL_WIDTH)
        self.resize(1320, 700)
        self.resizeDocks([self.docks["Objects"], first], [230, _PANEL_WIDTH], Qt.Orientation.Horizontal)
        self.resizeDocks([self.docks["Timeline"]], [1], Qt.Orientation.Vertical)
        self.restoreGeometry(QSettings().value("geometry", QByteArray()))  # type: ignore[arg-type]
        self._layout = QSettings().value("layout", self.saveState())

    def _dock(self, title: str, panel: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        self.docks[title] = dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setWidget(panel)
        self.addDockWidget(area, dock)
        self._actions.menus["&View"].addAction(dock.toggleViewAction())
        return dock

    def _turn_page(self) -> None:
        if self._pages.currentIndex():
            self._layout = self.saveState()
        self._pages.setCurrentIndex(is_open := self.parts.workspace.project is not None)
        for dock in self.docks.values():
            dock.setVisible(is_open)
        if is_open and isinstance(self._layout, QByteArray):
            self.restoreState(self._layout)
            QTimer.singleShot(0, self, self.docks["Registration"].raise_)
            self.parts.viewer.canvas.setFocus()

    def _retitle(self) -> None:
        project = self.parts.workspace.project
        name = (
            f"{project.path.stem}{' (not named yet)' * self.parts.projects.is_unnamed} – "
            if project and project.path
            else ""
        )
        self.setWindowTitle(f"{name}RGBTrack".replace("[*]", "[*][*]"))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keep the banner on the picture."""
        if event.type() == QEvent.Type.Resize:
            self.banner.place()
        return False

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
        QSettings().setValue("geometry", self.saveGeometry())
        QSettings().setValue("layout", self.saveState() if self._pages.currentIndex() else self._layout)
        self.hide()
        self.parts.shut_down()
        QApplication.sendPostedEvents()
