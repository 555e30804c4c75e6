"""What a list of clips holds, and the last few lists, so that each comes back with any of its projects."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from PySide6.QtCore import QSettings

from rgbtrack.geometry.lens import Lens
from rgbtrack.project.camera_choice import CameraChoice
from rgbtrack.project.new_clip import NewClip
from rgbtrack.project.template import Template
from rgbtrack.settings import Strict

_KEPT = 8


class Entry(Strict):
    """A project's file. Until that has been tracked once, also what it is made from: see `NewClip`."""

    path: Path
    video: Path | None = None
    like: Path | None = None
    camera: CameraChoice | None = None
    lens: Lens | None = None
    centre_crop: bool = False

    def new_clip(self, template_of: Callable[[Path], Template]) -> NewClip | None:
        """What a job makes it from."""
        if self.video is None or self.like is None:
            return None
        return NewClip(self.video, template_of(self.like), self.camera, self.lens, self.centre_crop)

    def moved(self, old: Path, new: Path) -> "Entry":
        """After a project has been saved under another name."""
        return self.but(**{key: new for key in ("path", "like") if getattr(self, key) == old})


_LISTS = TypeAdapter(list[list[Entry]])


def recall_list(project: Path) -> list[Entry]:
    """The list that a project was last in, less those that have been deleted since."""
    entries = next((own for own in _lists() if any(entry.path == project for entry in own)), [])
    return [entry for entry in entries if entry.video or entry.path.exists()]


def remember_list(entries: Sequence[Entry], instead_of: Collection[Path]) -> None:
    """Any list with one of those projects is forgotten."""
    others = [own for own in _lists() if own and not any(entry.path in instead_of for entry in own)]
    QSettings().setValue("clip_lists", _LISTS.dump_json([list(entries), *others][:_KEPT]).decode())


def _lists() -> list[list[Entry]]:
    try:
        return _LISTS.validate_json(str(QSettings().value("clip_lists", "[]")))
    except ValidationError:  # another release's
        return []
