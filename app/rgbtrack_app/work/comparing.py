"""Remembers each track as it was before the last correction."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal

from rgbtrack.project import edits
from rgbtrack.project.changes import Changes
from rgbtrack.project.document import Coverage, Document
from rgbtrack.project.track import Track
from rgbtrack_app.workspace import Workspace


@dataclass(frozen=True, eq=False)
class _Settled:
    """A track with nothing left to do, the one before it, and its `Project.step`."""

    document: Document
    track: Track
    step: int
    before: "_Settled | None" = None
    may_return: bool = True
    """False once a rival or a turn has been taken since, whose frames must not go back to this."""


class Comparing(QObject):
    """A correction is all that lies between two settled tracks, or that is one step of undo."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._settled: dict[int, _Settled] = {}
        self.changes: Changes | None = None
        """Of the chosen object, once its correction has been tracked."""
        workspace.opened.connect(self.forget)
        workspace.changed.connect(self._refresh)

    @property
    def before(self) -> Track | None:
        """The chosen object's track before its last correction."""
        return earlier.track if (earlier := self._earlier()) else None

    def forget(self) -> None:
        """An undo is no correction, and what it took back must not return."""
        self._settled.clear()

    def note_choice(self) -> None:
        """A rival or a turn is about to be taken for the chosen object."""
        if (thing := self._workspace.thing) and (last := self._settled.get(thing.id)):
            self._settled[thing.id] = replace(last, may_return=False)

    def track_selection(self) -> bool:
        """Make the selection alone stale. If the last correction lies in it, the rest goes back to what it was."""
        workspace = self._workspace
        assert workspace.thing and workspace.selection
        return workspace.edit(
            edits.track_only, workspace.thing.id, workspace.selection, self._rest(workspace.selection)
        )

    def _rest(self, frames: range) -> Coverage | None:
        thing, earlier = self._workspace.thing, self._earlier()
        if not (thing and earlier and earlier.may_return):
            return None
        old, document = earlier.track.thing, self._workspace.document
        corrected = [n for n in {*thing.seeds, *old.seeds} if thing.seeds.get(n) != old.seeds.get(n)]
        is_all = (
            thing.but(seeds=old.seeds, coverage=old.coverage) == old and document.settings == earlier.document.settings
        )
        return old.coverage if is_all and corrected and all(n in frames for n in corrected) else None

    def _earlier(self) -> _Settled | None:
        track = self._workspace.track
        if track is None or not (last := self._settled.get(track.thing.id)):
            return None
        return last if track.open_frames().any() else last.before

    def _refresh(self) -> None:
        workspace, self.changes = self._workspace, None
        tracks = workspace.project.tracks if workspace.project else {}
        self._settled = {id: last for id, last in self._settled.items() if id in tracks}  # a new object may get the id
        for id, own in tracks.items():
            self._note(id, own)
        if (track := workspace.track) is not None and (before := self.before) and not track.open_frames().any():
            self.changes = Changes.between(before, track, model) if (model := workspace.model(track.thing)) else None
        self.changed.emit()

    def _note(self, id: int, track: Track) -> None:
        project = self._workspace.project
        assert project
        last, thing = self._settled.get(id), track.thing
        if last and _footing(last.document, id) != _footing(project.document, id):
            del self._settled[id]
            last = None
        if not thing.coverage.runs or track.open_frames().any():
            return
        is_same = last and (last.step == project.step or last.track.thing.coverage.runs == thing.coverage.runs)
        before = last.before if last and is_same else last and replace(last, before=None)
        copy = last.track if last and last.document is project.document else track.snapshot()
        self._settled[id] = _Settled(project.document, copy, project.step, before)


def _footing(document: Document, id: int) -> object:
    """Poses on another footing cannot be compared."""
    thing = document.object(id)
    return document.camera, document.clip, document.depth, thing.mesh, thing.units, thing.scale
