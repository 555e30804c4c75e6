"""The review list, and the person's way down it."""

from rgbtrack.project.review import Doubt, Reason, review
from rgbtrack_app.workspace import Page, Workspace


class Reviewing:
    """The list is made again only when it is asked for after a change."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._doubts: list[Doubt] | None = None
        for signal in (workspace.opened, workspace.changed, workspace.tracked):
            signal.connect(self._outdate)

    @property
    def doubts(self) -> list[Doubt]:
        """Worst first. What is merely still to be tracked is the tracker's to do."""
        if self._doubts is None:
            found = review(project.tracks) if (project := self._workspace.project) else []
            self._doubts = [doubt for doubt in found if doubt.reason is not Reason.OPEN]
        return self._doubts

    @property
    def here(self) -> Doubt | None:
        """The chosen object's entry at the playhead."""
        thing, frame = self._workspace.thing, self._workspace.frame
        return next((d for d in self.doubts if thing and d.object_id == thing.id and frame in d.frames), None)

    @property
    def has_more(self) -> bool:
        """Whether `visit_next` would go on, and not start over."""
        return self._next() < len(self.doubts)

    def visit(self, doubt: Doubt) -> None:
        """Select an entry's frames, and show the one that is best to mend."""
        workspace = self._workspace
        workspace.touched.emit()
        workspace.choose(doubt.object_id)
        workspace.go_to(doubt.frame)
        workspace.select(doubt.frames)
        workspace.show(Page.PICTURE)

    def visit_next(self) -> None:
        """The worst entry or, if one is being visited, the next."""
        if doubts := self.doubts:
            self.visit(doubts[self._next() % len(doubts)])
        else:
            self._workspace.tell("Nothing needs a look.")

    def _next(self) -> int:
        here = self.here
        return self.doubts.index(here) + 1 if here and here.frames == self._workspace.selection else 0

    def _outdate(self) -> None:
        self._doubts = None
