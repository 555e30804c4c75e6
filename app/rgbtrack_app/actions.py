"""Makes the table of commands into actions, menus and a toolbar, and keeps them up to date."""

from functools import partial
from typing import get_args

from PySide6.QtCore import QObject, QSettings, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QSlider, QToolButton

from rgbtrack_app.commands.command import Command
from rgbtrack_app.commands.table import menus
from rgbtrack_app.dialogs.shortcuts import show_shortcuts
from rgbtrack_app.parts import Parts
from rgbtrack_app.theme import Theme, apply_theme, icon
from rgbtrack_app.views.welcome import describe_project
from rgbtrack_app.views.widgets import Refresher

_TOOLBAR = (
    "open_video open_mesh open_camera save | undo redo | mark brush eraser pins | register snap | "
    "track pause_on_loss still | worst sheet rivals | approve absent | export | "
    "outline shaded textured opacity axes box mask | lock fit"
)
_WITH_TEXT = ("register", "track", "export")
_WHEN_CHECKED = {"track": ("Pause", "pause"), "play": ("Stop", "pause"), "track_clips": ("Pause the list", "pause")}


class Actions(QObject):
    """`by_name` has every command's action."""

    def __init__(self, window: QMainWindow, parts: Parts) -> None:
        super().__init__(window)
        self._window, self._parts = window, parts
        self.by_name: dict[str, QAction] = {}
        self.menus: dict[str, QMenu] = {}
        self._commands: list[Command] = []
        self._icons: dict[str, str] = {}
        table = menus(window, parts)
        table["&Help"].insert(0, Command("keys", "Keys and mouse", "F1", "keyboard-outline", self._show_keys))
        for path, commands in table.items():
            parent, _, title = path.rpartition("/")
            self.menus[path] = menu = (self.menus[parent] if parent else window.menuBar()).addMenu(title)
            for command in commands:
                menu.addAction(self._make(command)) if command else menu.addSeparator()
        self._recent = QMenu("Open recent", window)
        self._recent.aboutToShow.connect(self._list_recent)
        self.menus["&File"].insertMenu(self.by_name["demo"], self._recent)
        self._add_themes()
        self._add_toolbar()
        workspace = parts.workspace
        for part in (workspace, parts.marking, parts.navigation, parts.viewer, parts.previewing, parts.rivalry):
            part.changed.connect(self._refresh)
        workspace.paged.connect(self._refresh)
        often = workspace.moved, parts.tracking.changed, parts.clips.changed, parts.collecting.changed
        Refresher(window.menuBar(), self._refresh, 150, *often, always=True)
        self._refresh()

    def _make(self, command: Command) -> QAction:
        self.by_name[command.name] = action = QAction(command.title, self._window)
        self._commands.append(command)
        action.setShortcuts([QKeySequence(key) for key in command.keys.split()])
        action.setCheckable(command.checked is not None)
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(command.title.rstrip("…") + f" ({key})" * bool(key))
        action.triggered.connect(lambda: self._run(command))
        return action

    def _run(self, command: Command) -> None:
        command.run()
        self._refresh()

    def _refresh(self) -> None:
        project = self._parts.workspace.project
        undone = dict(zip(("undo", "redo"), project.history_labels() if project else (None, None), strict=True))
        for command in self._commands:
            action, title, picture = self.by_name[command.name], command.title, command.icon
            action.setEnabled(bool(command.applies()))
            action.setChecked(bool(command.checked and command.checked()))
            if action.isChecked():
                title, picture = _WHEN_CHECKED.get(command.name, (title, picture))
            label = (undone.get(command.name) or "").replace("set ", "change ")  # `set_seed` also removes one
            action.setText(f"{title} {label}" if label and not self._parts.marking.draft else title)
            if picture and self._icons.get(command.name) != picture:
                self._icons[command.name] = picture
                action.setIcon(icon(picture))

    def _show_keys(self) -> None:
        show_shortcuts(self._window, self.by_name.values())

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in self._parts.projects.recent()[:20]:
            self._recent.addAction(describe_project(path).replace("&", "&&"), partial(self._parts.projects.open, path))

    def _add_themes(self) -> None:
        menu, group = self.menus["&View"].addMenu("Theme"), QActionGroup(self)
        for theme in get_args(Theme):
            self.by_name[theme] = action = group.addAction(
                menu.addAction(theme.capitalize(), partial(self._set_theme, theme))
            )
            action.setCheckable(True)
            action.setChecked(theme == QSettings().value("theme", "system"))

    def _set_theme(self, theme: Theme) -> None:
        QSettings().setValue("theme", theme)
        apply_theme(theme)
        self._icons.clear()
        self._refresh()

    def _add_toolbar(self) -> None:
        bar, viewer = self._window.addToolBar("Toolbar"), self._parts.viewer
        bar.setObjectName("toolbar")
        bar.setMovable(False)
        bar.setIconSize(QSize(20, 20))
        opacity = QSlider(Qt.Orientation.Horizontal, maximum=100, value=round(100 * viewer.overlay.opacity))
        opacity.setToolTip("Opacity of the shaded or textured mesh")
        opacity.setFixedWidth(70)
        opacity.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        opacity.valueChanged.connect(lambda value: viewer.restyle(opacity=value / 100))
        for name in _TOOLBAR.split():
            if name in self.by_name:
                bar.addAction(self.by_name[name])
            else:
                bar.addSeparator() if name == "|" else bar.addWidget(opacity)
        for name in _WITH_TEXT:
            if isinstance(made := bar.widgetForAction(self.by_name[name]), QToolButton):
                made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
