"""Finds a stretch's rivals, plays them in a loop, and takes one."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from rgbtrack.project.choosing import take_rival
from rgbtrack.project.excerpt import Excerpt
from rgbtrack.project.rivals import LONGEST, Rival, rivals_in
from rgbtrack.project.spans import Spans
from rgbtrack_app.work.mending import Mender
from rgbtrack_app.work.navigation import Navigation
from rgbtrack_app.work.reviewing import Reviewing
from rgbtrack_app.workspace import Page, Workspace


class Rivalry(QObject):
    """They are put away when their page is left, or on a correction."""

    changed = Signal()

    def __init__(self, workspace: Workspace, navigation: Navigation, reviewing: Reviewing, mender: Mender) -> None:
        super().__init__()
        self._workspace, self._navigation, self._reviewing, self._mender = workspace, navigation, reviewing, mender
        self._excerpt: Excerpt | None = None
        self.rivals: list[Rival] = []
        self.frames = range(0)
        for signal in (workspace.changed, workspace.paged):
            signal.connect(self._put_away_if_outdated)

    def toggle(self) -> None:
        """Show the rivals of the selection, or else of the review list's entry at the playhead, or of its first."""
        workspace, reviewing = self._workspace, self._reviewing
        if workspace.page is Page.RIVALS:
            workspace.show(Page.PICTURE)
            return
        if workspace.frame not in (workspace.selection or ()):
            if not reviewing.doubts:
                workspace.tell("No stretch is in doubt. Select the frames whose rivals you want to see.")
                return
            reviewing.visit(reviewing.here or reviewing.doubts[0])
        assert workspace.project and workspace.thing and workspace.selection
        frames = workspace.selection[max(workspace.frame - workspace.selection.start - LONGEST // 2, 0) :][:LONGEST]
        excerpt = workspace.project.excerpt(workspace.thing.id, frames)
        workspace.worker.submit(
            "Finding the rivals", lambda _: rivals_in(excerpt), partial(self._show, excerpt), key="rivals"
        )

    def take(self, place: int) -> None:
        """Take a rival for its whole stretch."""
        assert self._excerpt
        frames, rival = self._excerpt.frames, self.rivals[place]
        self._workspace.show(Page.PICTURE)
        self._workspace.select(None)
        self._mender.submit(frames, partial(take_rival, rival=rival))

    def _show(self, excerpt: Excerpt, rivals: list[Rival]) -> None:
        if not self._is_current(excerpt):
            return
        if not rivals:
            self._workspace.tell(
                f"No pose is on offer for frames {Spans.of(excerpt.frames)}: they do not show the object, "
                "are approved, or are still to be tracked. If it shows, click it and register."
            )
            return
        frames = [frame for rival in rivals for frame in rival.poses]
        self._excerpt, self.rivals, self.frames = excerpt, rivals, range(min(frames), max(frames) + 1)
        self._workspace.show(Page.RIVALS)
        self._navigation.loop = self.frames
        self._navigation.play()
        self.changed.emit()

    def _is_current(self, excerpt: Excerpt) -> bool:
        return (thing := self._workspace.thing) is not None and thing.stated == excerpt.track.thing.stated

    def _put_away_if_outdated(self) -> None:
        workspace = self._workspace
        if self._excerpt and (workspace.page is not Page.RIVALS or not self._is_current(self._excerpt)):
            self._excerpt, self.rivals, self._navigation.loop = None, [], None
            self._navigation.stop()
            if workspace.page is Page.RIVALS:
                workspace.show(Page.PICTURE)
            self.changed.emit()
