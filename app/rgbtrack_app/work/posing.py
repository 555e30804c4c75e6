"""Corrects the pose on the current frame by hand: pins, nudges and snapping."""

import math

import numpy as np
from PySide6.QtCore import QObject, Signal

from rgbtrack.arrays import Floats, Pose
from rgbtrack.geometry.pins import nudged, pose_through_pins
from rgbtrack.geometry.transforms import transform
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project import edits
from rgbtrack.project.document import Seed
from rgbtrack.project.project import Project
from rgbtrack.project.seeding import judge_pose, placed_seed, snap
from rgbtrack.render.picture import point_under
from rgbtrack.segment.sam2 import Point
from rgbtrack_app.workspace import Workspace


class Posing(QObject):
    """Every finished change is a seed on the current frame, and one step of undo."""

    changed = Signal()
    seeded = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._place: object = None
        self._points: list[Floats] = []
        self._pixels: Floats = np.empty((0, 2))
        self._held: int | None = None
        self._start: Pose | None = None
        self.live: Pose | None = None
        """The pose during a drag."""
        for signal in (workspace.opened, workspace.changed, workspace.moved):
            signal.connect(self._drop_pins_of_elsewhere)

    @property
    def pose(self) -> Pose | None:
        """What there is to correct: this frame's pose or, where the object is lost, the nearest one."""
        track = self._workspace.track
        if self.live is not None or track is None:
            return self.live
        return (
            pose
            if (pose := track.pose(self._workspace.frame)) is not None
            else track.nearest_pose(self._workspace.frame)
        )

    @property
    def pins(self) -> Floats:
        """(N, 2): where the pinned points are in the picture."""
        if not self._points or (pose := self.pose) is None:
            return np.empty((0, 2))
        return self._workspace.document.required_camera().project(transform(pose, np.array(self._points)))

    def grab(self, pixel: Point, reach: float) -> None:
        """Take hold of the pin within `reach` pixels, or put a new one on the mesh."""
        workspace, pose = self._workspace, self.pose
        if pose is None or not workspace.thing or not (model := workspace.model(workspace.thing)):
            return
        self._held = self._pin_at(pixel, reach)
        if (
            self._held is None
            and (point := point_under(model, workspace.document.required_camera(), pose, pixel)) is not None
        ):
            self._held = len(self._points)
            self._points.append(point)
        self._start, self._pixels = pose, self.pins
        self.changed.emit()

    def drag(self, pixel: Point) -> None:
        """Move the held pin; the others stay where they are."""
        if self._held is not None and self._start is not None:
            self._pixels[self._held] = pixel
            camera = self._workspace.document.required_camera()
            self.live = pose_through_pins(camera, self._start, np.array(self._points), self._pixels)
            self.changed.emit()

    def release(self) -> None:
        """Keep the pose that the drag ended on."""
        pose, self.live, self._held = self.live, None, None
        self._keep(pose)

    def remove_pin(self, pixel: Point, reach: float) -> None:
        """Pull out the pin within `reach` pixels."""
        if (index := self._pin_at(pixel, reach)) is not None:
            del self._points[index]
            self._held = None
            self.changed.emit()

    def clear(self) -> None:
        """Pull out every pin."""
        self._points, self._held, self.live = [], None, None
        self.changed.emit()

    def nudge(self, axis: int, sign: int) -> None:
        """A small step along (0 to 2) or about (3 to 5) one of the camera's axes."""
        thing = self._workspace.thing
        if thing and (pose := self.pose) is not None and (model := self._workspace.model(thing)):
            self._keep(nudged(pose, model.object_from_model[:3, 3], model.diameter, axis, sign))

    def confirm(self) -> None:
        """Vouch for the pose that this frame has."""
        if (track := self._workspace.track) is not None:
            self._keep(track.pose(self._workspace.frame), vouched=True)

    def snap(self) -> None:
        """Move the pose onto the picture's edges and pattern."""
        workspace, pose, place = self._workspace, self.pose, self._place
        if pose is None or not workspace.thing or not workspace.project:
            return
        document, clip, id, frame = workspace.document, workspace.project.clip, workspace.thing.id, workspace.frame

        def done(snapped: Pose) -> None:
            if self._place == place:
                self._keep(snapped)

        workspace.worker.submit(
            "Snapping", lambda _: snap(document, id, read_frame(clip, frame), pose), done, key="snap"
        )

    def _keep(self, pose: Pose | None, vouched: bool = False) -> None:
        """Unless it is vouched for, the seed is saved in doubt, and stays so until the picture has borne it out."""
        workspace = self._workspace
        if pose is not None and workspace.thing and workspace.project:
            workspace.worker.cancel("snap")
            id, frame = workspace.thing.id, workspace.frame
            old = workspace.thing.seeds.get(frame)
            mask = workspace.project.result(id, frame).visible_mask if vouched else old.mask if old else None
            seed = Seed.of(pose, mask, kind=SeedKind.CONFIRMED) if vouched else placed_seed(pose, mask, 0.0)
            if workspace.edit(edits.set_seed, id, frame, seed):
                self.seeded.emit() if vouched else self._judge(workspace.project, id, frame, seed)
        self.changed.emit()

    def _judge(self, project: Project, id: int, frame: int, seed: Seed) -> None:
        workspace, document, clip = self._workspace, project.document, project.clip

        def done(confidence: float | None) -> None:
            if id in project.tracks and project.tracks[id].thing.seeds.get(frame) == seed:
                with workspace.guarded():
                    project.amend(edits.set_seed, id, frame, placed_seed(seed.pose, seed.mask, confidence or 0))
                workspace.refresh()
                self.seeded.emit()

        workspace.worker.submit(
            "Checking the pose",
            lambda _: judge_pose(document, id, read_frame(clip, frame), seed.pose),
            done,
            key=f"judge {id} {frame}",
        )

    def _pin_at(self, pixel: Point, reach: float) -> int | None:
        distances = [math.dist(pixel, pin) for pin in self.pins]
        return int(np.argmin(distances)) if distances and min(distances) <= reach else None

    def _drop_pins_of_elsewhere(self) -> None:
        thing = self._workspace.thing
        place = (self._workspace.project, thing and (thing.id, thing.units, thing.scale), self._workspace.frame)
        if place != self._place:
            self._place = place
            self.clear()
