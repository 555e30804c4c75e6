"""Takes more clips, or projects, into the list of clips, and leads the person through them."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

from rgbtrack.errors import InputError
from rgbtrack.files import check_writable
from rgbtrack.geometry.lens import Lens
from rgbtrack.inputs.camera import ShapeMismatchError
from rgbtrack.inputs.collection import clips_in, is_of_frames
from rgbtrack.inputs.folders import list_files
from rgbtrack.inputs.intrinsics import AmbiguousLensError
from rgbtrack.inputs.layout import find_layout
from rgbtrack.names import harmless
from rgbtrack.project.camera_choice import CameraChoice
from rgbtrack.project.new_clip import project_files
from rgbtrack.project.review import Reason
from rgbtrack.project.store import SUFFIX
from rgbtrack_app.work.clip_lists import Entry
from rgbtrack_app.work.clips import Clips
from rgbtrack_app.work.projects import Projects
from rgbtrack_app.work.reviewing import Reviewing
from rgbtrack_app.workspace import Workspace


def projects_in(path: Path) -> list[Path]:
    """A project's file, or those of a folder."""
    if not path.is_dir():
        return [path] * (path.suffix.lower() == SUFFIX)
    projects = list_files(path, {SUFFIX})
    return [] if (path / "rgb").is_dir() or is_of_frames(path, len(projects)) else projects


def are_many(paths: Sequence[Path]) -> bool:
    """Whether they are for the list of clips, and not one clip or project to open."""
    return len(paths) > 1 or any(path.is_dir() and (projects_in(path) or clips_in(path) != [path]) for path in paths)


class Collecting(QObject):
    """Where a question is open, a signal carries it with a function to call with the answer."""

    changed = Signal()
    folder_needed = Signal(object)
    """The clips' own folder cannot be written. The answer is another for their projects."""
    camera_doubted = Signal(str, bool, object)
    """A clip's failure, and whether it is one of shape. The answer is a `Lens`, or None for a centre crop."""

    def __init__(self, workspace: Workspace, projects: Projects, reviewing: Reviewing, clips: Clips) -> None:
        super().__init__()
        self._workspace, self._projects, self._reviewing, self._clips = workspace, projects, reviewing, clips
        self._held: tuple[list[Path], Path | None] = [], None
        """Clips that wait for the first project to be tracked, and any calibration that came with them."""
        self._held_for: Path | None = None
        self._visited: set[Path] = set()
        self._arriving: Path | None = None
        workspace.opened.connect(self._arrive, Qt.ConnectionType.QueuedConnection)  # once the panels have turned to it

    @property
    def is_finished(self) -> bool:
        """Whether the open project can show what each of its objects looks like."""
        things = self._workspace.objects
        return bool(things) and all(thing.seeds and thing.coverage.runs for thing in things)

    @property
    def waiting(self) -> list[Path]:
        """The clips that were given before the open project was tracked, but for its own."""
        own = self._workspace.project and self._workspace.document.clip.path
        return [clip for clip in self._held[0] if _place(clip) != own] if own and own == self._held_for else []

    def take(self, paths: Sequence[Path], camera: Path | None = None, afresh: bool = False) -> None:
        """Projects, videos and folders of either. With no project open, or `afresh`, the first clip gets one."""
        with self._workspace.guarded():
            videos = [clip for path in paths for clip in clips_in(path) if not projects_in(clip)]
            if not videos:
                self._list([project.resolve() for path in paths for project in projects_in(path)])
            elif afresh or not self._workspace.project:
                self._hold(videos, None, _place(videos[0]))
                self._projects.open(videos[0])
            elif self.is_finished:
                self._add(videos, camera)
            else:
                self._hold(videos, camera, self._workspace.document.clip.path)
                self._workspace.tell(
                    "Mark and track every object in this clip first. They are then found in the others."
                )

    def take_waiting(self) -> None:
        """Once the open project is tracked."""
        self.take(*self._held)

    def open(self, path: Path) -> None:
        """Go to a listed clip's worst stretch, or say why it cannot be opened."""
        clips, outcome = self._clips, self._clips.outcome(path)
        if path == clips.current:
            self._visit_worst()
        elif path in clips.steps:
            self._workspace.tell(f"{path.stem} opens when it has been tracked, or when the list is paused.")
        elif outcome and outcome.cause in (ShapeMismatchError, AmbiguousLensError):
            is_shape = outcome.cause is ShapeMismatchError
            self.camera_doubted.emit(outcome.failure, is_shape, partial(self._try_again, outcome.cause))
        elif path.exists() and not (outcome and outcome.failure and clips.entries[path].video):
            self._arriving = path
            self._projects.open(path)
        else:
            self._workspace.fail(InputError((outcome and outcome.failure) or f"{path.stem} has not been tracked yet."))

    def visit_next(self) -> None:
        """Down the open project's review list, and then on to the worst clip that has not had its turn."""
        clips = self._clips
        others = [path for path in clips.worst_first() if path != clips.current and self._needs_a_look(path)]
        if not (clips.current and others) or self._reviewing.has_more:
            self._reviewing.visit_next()
            return
        self._visited = self._visited | {clips.current} if set(others) - self._visited else {clips.current}
        self.open(next(path for path in others if path not in self._visited))

    def _needs_a_look(self, path: Path) -> bool:
        outcome = None if path in self._clips.steps else self._clips.outcome(path)
        return bool(outcome and any(doubt.reason is not Reason.OPEN for doubt in outcome.doubts))

    def _arrive(self) -> None:
        if self._workspace.project and self._workspace.project.path == self._arriving:
            self._visit_worst()
        self._arriving = None

    def _visit_worst(self) -> None:
        for doubt in self._reviewing.doubts[:1]:
            self._reviewing.visit(doubt)

    def _list(self, paths: list[Path]) -> None:
        if not self._clips.steps:
            self._clips.clear()
        self._clips.add([Entry(path=path) for path in paths])
        if not self._clips.current:
            self._projects.open(paths[0])

    def _hold(self, videos: list[Path], camera: Path | None, first: Path) -> None:
        self._held, self._held_for = (videos, camera), first
        self.changed.emit()

    def _add(self, videos: list[Path], camera: Path | None, folder: Path | None = None) -> None:
        project = self._workspace.project
        assert project
        document, choice = project.document, CameraChoice.of_file(camera) if camera else None
        beside = Path(os.path.commonpath([video.absolute().parent for video in videos]))
        place = (folder or beside / f"{harmless(document.objects[0].name) or 'rgbtrack'} projects").resolve()
        try:
            check_writable(place, place)
        except InputError:
            if folder:
                raise
            self.folder_needed.emit(partial(self._add_into, videos, camera))
            return
        files = project_files([*videos, *[document.clip.path] * (document.clip.path not in map(_place, videos))], place)
        own = next(files.pop(video) for video in list(files) if _place(video) == document.clip.path)
        if self._projects.is_unnamed and not own.exists():
            self._projects.save_as(own)
        project.flush()
        assert project.path
        new = [Entry(path=file, video=video, like=project.path, camera=choice) for video, file in files.items()]
        self._clips.add([Entry(path=project.path), *(entry for entry in new if entry.path != project.path)])
        self._held = [], None
        self._workspace.tell(f"Looking for the objects in {len(new)} clips. Their projects go into {place}.")
        self.changed.emit()

    def _add_into(self, videos: list[Path], camera: Path | None, folder: Path) -> None:
        with self._workspace.guarded():
            self._add(videos, camera, folder)

    def _try_again(self, cause: type[Exception], lens: Lens | None) -> None:
        """All the clips that have failed in that way."""
        clips, answer = self._clips, {"lens": lens} if lens else {"centre_crop": True}
        failed = (entry for path, entry in clips.entries.items() if (own := clips.outcome(path)) and own.cause is cause)
        clips.add([entry.but(**answer) for entry in failed])


def _place(video: Path) -> Path:
    """As a project refers to it."""
    clip = find_layout(video).clip
    return clip.resolve() if clip.is_dir() else clip.parent.resolve() / clip.name
