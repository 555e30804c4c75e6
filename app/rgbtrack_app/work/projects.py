"""Opens, makes and saves projects. A project has a file from its first moment, named or not."""

import time
from collections.abc import Callable
from pathlib import Path

import platformdirs
from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from rgbtrack.errors import FileLostError, RGBTrackError
from rgbtrack.inputs.layout import Layout, find_layout
from rgbtrack.project.media import MediaError
from rgbtrack.project.project import Project
from rgbtrack.project.store import SUFFIX
from rgbtrack_app.worker import Job
from rgbtrack_app.workspace import Workspace

_RECENT = 8
_WATCH_MS = 1000


def unnamed_folder() -> Path:
    """Where projects live until they are given a name."""
    return (platformdirs.user_data_path("rgbtrack") / "unnamed").resolve()


class Projects(QObject):
    """Files are read in the worker."""

    media_missing = Signal(object)
    """A `MediaError`. The answer is `relink` or `give_up`."""
    layout_found = Signal(object)
    """The `Layout` of a new project's folder, whose other parts are still to be taken in."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._waiting: Project | None = None
        self._watch = QTimer(self, interval=_WATCH_MS)
        self._watch.timeout.connect(self._check_file)
        workspace.opened.connect(self._watch.start)

    @property
    def is_unnamed(self) -> bool:
        """Whether the open project is still in the folder of unnamed ones."""
        project = self._workspace.project
        return bool(project and project.path and project.path.parent == unnamed_folder())

    def recent(self) -> list[Path]:
        """Named projects that were open lately, and every unnamed one; the newest first."""
        named = [Path(str(path)) for path in QSettings().value("recent", [], list)]  # type: ignore[attr-defined]
        paths = {path for path in (*named, *unnamed_folder().glob(f"*{SUFFIX}")) if path.is_file()}
        return sorted(paths, key=lambda path: -path.stat().st_mtime)

    def open(self, path: Path) -> None:
        """Open a project, or make one for a video or a folder."""
        if (old := self._workspace.project) and old.path == path.resolve() and not old.has_lost_its_file():
            return
        if path.suffix.lower() == SUFFIX:
            self._load(f"Opening {path.name}", lambda: Project.open(path))
        else:
            self._load(f"Reading {path.name}", lambda: _given_a_file(Project.create(find_layout(path).clip)), path)

    def open_demo(self) -> None:
        """Make the demo's project."""

        def make() -> Project:
            from rgbtrack.demo.clip import demo_project

            return _given_a_file(demo_project())

        self._load("Making the demo (the first time, the tracker is also compiled)", make)

    def relink(self, error: MediaError, path: Path) -> None:
        """Go on opening a project, with one of its files at another place."""
        project, self._waiting = self._waiting, None
        assert project

        def relinked() -> Project:
            try:
                project.relink(error.media, path)
            except RGBTrackError:
                project.close()
                raise
            return project

        self._load(f"Relinking {path.name}", relinked)

    def give_up(self) -> None:
        """Leave a project whose media is missing as it is."""
        if self._waiting:
            self._waiting.close()
        self._waiting = None

    def save_as(self, path: Path) -> None:
        """Continue in another file."""
        project = self._workspace.project
        assert project
        unnamed = project.path if self.is_unnamed else None
        with self._workspace.guarded():
            project.save_as(path if path.suffix.lower() == SUFFIX else path.with_name(path.name + SUFFIX))
            if unnamed and unnamed != project.path:
                unnamed.unlink(missing_ok=True)
            self._watch.start()
            self._remember()
        self._workspace.refresh()

    def keep_if_lost(self) -> bool:
        """A project whose file is gone becomes an unnamed one, which the start page lists. False if that fails."""
        try:
            if (project := self._workspace.project) and project.has_lost_its_file():
                _given_a_file(project)
        except RGBTrackError as error:
            self._workspace.fail(error)
            return False
        return True

    def close(self, following: Project | None = None) -> None:
        """Close the open project. An unnamed one is kept, unless nothing was ever done to it."""
        old = self._workspace.project
        if not self.keep_if_lost():
            if following:
                following.close()
            return
        untouched = (
            old.path if old and self.is_unnamed and not old.document.objects and not old.history_labels()[1] else None
        )
        untouched = untouched if old and old.history_labels()[0] in (None, "set camera") else None
        self.give_up()
        self._workspace.set_project(following)
        if untouched:
            untouched.unlink(missing_ok=True)

    def _check_file(self) -> None:
        """Says so once. An export may be reading the project in the worker, so not then."""
        try:
            if self._workspace.project and not self._workspace.worker.jobs:
                self._workspace.project.check_file()
        except FileLostError as error:
            self._watch.stop()
            self._workspace.fail(error)

    def _load(self, label: str, make: Callable[[], Project], source: Path | None = None) -> None:
        def work(_: Job) -> tuple[Project, MediaError | None]:
            project = make()
            try:
                project.check_media()
                project.clip  # noqa: B018 - indexed here, off the window's thread
            except MediaError as error:
                return project, error
            except RGBTrackError:
                project.close()
                raise
            return project, None

        def done(loaded: tuple[Project, MediaError | None]) -> None:
            if loaded[1]:
                self.give_up()
                self._waiting = loaded[0]
                self.media_missing.emit(loaded[1])
                return
            self.close(loaded[0])
            self._remember()
            if source and loaded[0].clip.notes:
                self._workspace.tell(" ".join(loaded[0].clip.notes))
            if source and (layout := find_layout(source)) != Layout(source):
                self.layout_found.emit(layout)

        self._workspace.worker.submit(label, work, done, key="project", discard=lambda loaded: loaded[0].close())

    def _remember(self) -> None:
        if self._workspace.project and not self.is_unnamed:
            named = [path for path in self.recent() if path.parent != unnamed_folder()]
            settings = QSettings()
            settings.setValue(
                "recent", [str(p) for p in dict.fromkeys([self._workspace.project.path, *named])][:_RECENT]
            )
            settings.sync()


def _given_a_file(project: Project) -> Project:
    clip = project.document.clip.path
    stem = clip.parent.name if clip.stem in ("rgb", "video") else clip.stem
    options = (
        unnamed_folder() / f"{stem[:60]} {time.strftime('%Y-%m-%d %H.%M.%S')}{'+' * n}{SUFFIX}" for n in range(99)
    )
    project.save_as(next(path for path in options if not path.exists()))
    return project
