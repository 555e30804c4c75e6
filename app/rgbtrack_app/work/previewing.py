"""Poses that are shown in place of the tracked ones, and change nothing until they are taken."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from rgbtrack.arrays import Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.project.assets import target_of
from rgbtrack.project.choosing import as_like_turn, axis_turn, like_turns, take_turn
from rgbtrack.project.edits import refuse_if_approved
from rgbtrack.project.review import unbroken_around
from rgbtrack.project.spans import Spans
from rgbtrack_app.work.mending import Mender
from rgbtrack_app.work.posing import Posing
from rgbtrack_app.workspace import Workspace


class Scope(Enum):
    """The frames that a turn is taken for."""

    IN_HAND = auto()
    STRETCH = auto()
    CLIP = auto()


@dataclass(frozen=True, eq=False)
class Preview:
    """One pose on one frame, or else a turn of every frame's pose."""

    title: str
    matrix: Pose
    """`camera_from_object`, or `object_from_turned`."""
    frame: int | None = None


class Previewing(QObject):
    """Another correction drops the preview, as does turning to another object or page."""

    changed = Signal()

    def __init__(self, workspace: Workspace, posing: Posing, mender: Mender) -> None:
        super().__init__()
        self._workspace, self._posing, self._mender = workspace, posing, mender
        self.preview: Preview | None = None
        self._place: object = None
        for signal in (workspace.changed, workspace.moved):
            signal.connect(self._drop_if_outdated)
        posing.grabbed.connect(self.drop)
        workspace.paged.connect(self.drop)

    @property
    def has_like_poses(self) -> bool:
        """Whether the chosen object, whose model must be ready, is symmetric."""
        thing = self._workspace.thing
        model = thing and self._workspace.model(thing)
        assert thing and model
        return not model.symmetry.is_trivial if thing.symmetry == "auto" else thing.symmetry != "none"

    def pose_on(self, frame: int) -> Pose | None:
        """The chosen object's `camera_from_object` in the preview."""
        if (preview := self.preview) is None or (track := self._workspace.track) is None:
            return None
        if preview.frame is not None:
            return preview.matrix if frame == preview.frame else None
        return None if (pose := track.pose(frame)) is None else pose @ preview.matrix

    def show_pose(self, title: str, frame: int, pose: Pose) -> None:
        """Go to a frame, and show another pose on it."""
        self._workspace.go_to(frame)
        self._show(Preview(title, pose, frame))

    def next_like_pose(self, step: int) -> None:
        """Go through the poses in which the mesh has the same shape."""
        turns, now = like_turns(self._target()), self._turn()
        place = (int(np.argmin([angle_between(turn, now) for turn in turns])) + step) % len(turns)
        self._show(Preview(f"Like pose {place + 1} of {len(turns)}", turns[place]) if place else None)

    def turn(self, axis: int, quarters: int) -> None:
        """Turn further, about one of the axes that are drawn."""
        turn = self._turn() @ axis_turn(self._target(), axis, quarters)
        degrees = round(np.degrees(angle_between(turn, np.eye(4))))
        self._show(Preview(f"Turned by {degrees}°", turn) if degrees else None)

    def frames_of(self, scope: Scope) -> range:
        """The selection counts only while the playhead is in it."""
        workspace, here = self._workspace, range(self._workspace.frame, self._workspace.frame + 1)
        assert workspace.track is not None
        if scope is Scope.IN_HAND:
            return workspace.frames_in_hand if workspace.frame in workspace.frames_in_hand else here
        return (
            unbroken_around(workspace.track, workspace.frame) if scope is Scope.STRETCH else range(len(workspace.track))
        )

    def take(self, scope: Scope) -> None:
        """On one frame any but a like pose is a pose placed by hand, which the picture may put in doubt."""
        workspace, preview, pose = self._workspace, self.preview, self.pose_on(self._workspace.frame)
        assert workspace.thing and preview
        frames = self.frames_of(scope) if preview.frame is None else range(preview.frame, preview.frame + 1)
        with workspace.guarded():
            refuse_if_approved(workspace.thing, Spans.of(frames))
            self.drop()
            if preview.frame is None and (len(frames) > 1 or as_like_turn(self._target(), preview.matrix) is not None):
                self._mender.submit(frames, partial(take_turn, turn=preview.matrix, watched=workspace.frame))
            else:
                self._posing.place(pose)

    def drop(self) -> None:
        """Show the tracked poses again."""
        if self.preview:
            self._show(None)

    def _target(self) -> Target:
        assert self._workspace.thing
        return target_of(self._workspace.document, self._workspace.thing)

    def _turn(self) -> Pose:
        return self.preview.matrix if self.preview and self.preview.frame is None else np.eye(4)

    def _show(self, preview: Preview | None) -> None:
        self.preview, self._place = preview, self._where()
        if preview:
            self._workspace.touched.emit()
        self.changed.emit()

    def _where(self) -> object:
        project, thing = self._workspace.project, self._workspace.thing
        return project and thing and (project, thing.id, thing.seeds, thing.approved, project.document.camera)

    def _drop_if_outdated(self) -> None:
        if self.preview and (self._place != self._where() or self.preview.frame not in (None, self._workspace.frame)):
            self.drop()
