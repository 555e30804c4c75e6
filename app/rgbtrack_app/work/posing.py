"""Corrects the pose on the current frame by hand: pins, nudges and snapping."""

import math

import numpy as np
from PySide6.QtCore import QObject, Signal

from rgbtrack.arrays import Floats, Pose
from rgbtrack.geometry.pins import Pins, nudged, pose_through_pins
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
    """Every finished change is a seed on the current frame, and one step of undo. So is a run of nudges."""

    changed = Signal()
    grabbed = Signal()
    seeded = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._place: object = None
        self._points: list[Floats] = []
        self._pixels: Floats = np.empty((0, 2))
        self._held: int | None = None
        self._start: Pose | None = None
        self._nudged: int | None = None
        """The `Project.step` of the last nudge on this frame."""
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
        self.grabbed.emit()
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
        self.place(pose)

    def remove_pin(self, pixel: Point, reach: float) -> None:
        """Pull out the pin within `reach` pixels."""
        if (index := self._pin_at(pixel, reach)) is not None:
            del self._points[index]
            self._held = None
            self.changed.emit()

    def clear(self) -> None:
        """Pull out every pin."""
        self._points, self._held, self.live, self._nudged = [], None, None, None
        self.changed.emit()

    def nudge(self, axis: int, steps: int) -> None:
        """Small steps along (0 to 2) or about (3 to 5) one of the camera's axes."""
        project, thing = self._workspace.project, self._workspace.thing
        if project and thing and (pose := self.pose) is not None and (model := self._workspace.model(thing)):
            pose = nudged(pose, model.object_from_model[:3, 3], model.diameter, axis, steps)
            if self.place(pose, amends=self._nudged == project.step):
                self._nudged = project.step

    def place(self, pose: Pose | None, amends: bool = False) -> bool:
        """The seed is saved in doubt, and stays so until the picture has borne it out."""
        workspace, is_placed = self._workspace, False
        if pose is not None and workspace.thing and workspace.project:
            old = workspace.thing.seeds.get(workspace.frame)
            if is_placed := self._keep(seed := placed_seed(pose, old.mask if old else None, 0.0), amends):
                self._judge(workspace.project, workspace.thing.id, workspace.frame, seed)
        self.changed.emit()
        return is_placed

    def confirm(self) -> None:
        """Vouch for the pose that this frame has."""
        workspace, track = self._workspace, self._workspace.track
        if workspace.project and track is not None and (pose := track.pose(workspace.frame)) is not None:
            mask = workspace.project.result(track.thing.id, workspace.frame).visible_mask
            if self._keep(Seed.of(pose, mask, kind=SeedKind.CONFIRMED)):
                self.seeded.emit()

    def remove_seed(self) -> None:
        """Take back the word on this frame."""
        if self._keep(None):
            self.seeded.emit()

    def snap(self) -> None:
        """Move the pose onto the picture's edges and pattern. Pins hold it, and stay on their pixels."""
        workspace, pose, place = self._workspace, self.pose, self._place
        if pose is None or not workspace.thing or not workspace.project:
            return
        document, clip, id, frame = workspace.document, workspace.project.clip, workspace.thing.id, workspace.frame
        pins = Pins(np.array(self._points), self.pins) if self._points else None

        def done(snapped: Pose) -> None:
            if self._place == place and self.live is None and self.place(snapped) and pins and self._points:
                self._points = list(pins.points_under(document.required_camera(), snapped))
                self.changed.emit()

        workspace.worker.submit(
            "Snapping", lambda _: snap(document, id, read_frame(clip, frame), pose, pins), done, key="snap"
        )

    def _keep(self, seed: Seed | None, amends: bool = False) -> bool:
        workspace, apply = self._workspace, Project.amend if amends else Project.edit
        thing = workspace.thing
        assert thing
        workspace.worker.cancel("snap")
        return workspace.attempt(lambda project: apply(project, edits.set_seed, thing.id, workspace.frame, seed))

    def _judge(self, project: Project, id: int, frame: int, seed: Seed) -> None:
        workspace, document, clip = self._workspace, project.document, project.clip

        def done(confidence: float | None) -> None:
            if id in project.tracks and project.tracks[id].thing.seeds.get(frame) == seed:
                judged = placed_seed(seed.pose, seed.mask, confidence or 0)
                workspace.attempt(lambda project: project.amend(edits.set_seed, id, frame, judged))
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
