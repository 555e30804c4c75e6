"""A row of the table, and the conditions under which rows apply."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from rgbtrack_app.parts import Parts
from rgbtrack_app.workspace import Page

Test = Callable[[], object]


@dataclass(frozen=True)
class Command:
    """A row of the table."""

    name: str
    title: str
    keys: str
    """Separated by spaces; the first is shown."""
    icon: str
    run: Callable[[], object]
    applies: Test = lambda: True
    checked: Test | None = None


Menu = list[Command | None]
"""None is a separator."""


class Context:
    """What commands act on, and the conditions that several menus share."""

    def __init__(self, window: QWidget, parts: Parts) -> None:
        self.window, self.parts, self.workspace = window, parts, parts.workspace

    def is_open(self) -> bool:
        return self.workspace.project is not None

    def has_object(self) -> bool:
        return self.workspace.thing is not None

    def can_place(self) -> bool:
        return self.has_object() and self.workspace.document.camera is not None

    def has_seed(self) -> bool:
        return bool(self.workspace.thing and self.workspace.thing.seeds)

    def has_pose(self) -> bool:
        return (track := self.workspace.track) is not None and track.pose(self.workspace.frame) is not None

    def on_picture(self) -> bool:
        return self.workspace.page is Page.PICTURE

    def can_correct(self) -> bool:
        """Under a preview or another page, the pose that would be changed is not the one that shows."""
        return self.on_picture() and self.shows_what_is_saved()

    def shows_what_is_saved(self) -> bool:
        return self.has_seed() and not self.parts.previewing.preview and self.workspace.page is not Page.RIVALS

    def on_object(self, edit: Callable[..., object], *arguments: object) -> None:
        assert self.workspace.thing
        self.workspace.edit(edit, self.workspace.thing.id, *arguments)  # type: ignore[arg-type]
