"""The mask that is being made on the current frame, and its registration."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from rgbtrack.geometry.region import Region
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project import edits
from rgbtrack.project.document import Document, Seed
from rgbtrack.project.seeding import Proposal, seed_from_masks
from rgbtrack.segment.brush import paint
from rgbtrack.segment.sam2 import Point, Prompt, Segmenter
from rgbtrack.tracking.results import State
from rgbtrack_app.worker import Job
from rgbtrack_app.workspace import Workspace

_SAME_OBJECT = 0.3
"""The overlap of two masks."""


@dataclass(frozen=True, eq=False)
class Draft:
    """A mask that is not yet a seed."""

    prompt: Prompt = field(default_factory=Prompt)
    candidates: tuple[Region, ...] = ()
    shown: int = 0
    chosen: bool = False
    """Whether the person has gone through the candidates. If not, all are rivals."""
    file: Path | None = None
    over: Seed | None = None
    """The frame's seed when this was drawn. Undo takes back a later one first."""

    @property
    def mask(self) -> Region | None:
        """The candidate that is shown."""
        return self.candidates[self.shown] if self.candidates else None


@dataclass(frozen=True, eq=False)
class Registered:
    """The last registration, for the panel that shows its steps and runners-up."""

    object_id: int
    frame: int
    proposal: Proposal


class Marking(QObject):
    """Each frame keeps its draft until that is registered or cleared. Each click or stroke can be undone."""

    changed = Signal()
    seeded = Signal()
    object_needed = Signal(object, object)
    """The id of the object that a mask most likely shows. The answer is an id, or None for a copy of the chosen one."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._drafts: dict[int, list[Draft]] = {}
        self._segmenter: tuple[object, Segmenter] | None = None
        self.registered: Registered | None = None
        self.brush_radius = 8.0
        workspace.opened.connect(self._forget)

    @property
    def draft(self) -> Draft | None:
        """The current frame's."""
        return drafts[-1] if (drafts := self._drafts.get(self._workspace.frame)) else None

    def click(self, pixel: Point, include: bool) -> None:
        """Add a point on the object, or off it."""
        prompt = (self.draft or Draft()).prompt
        self._segment(
            replace(prompt, include=(*prompt.include, pixel))
            if include
            else replace(prompt, exclude=(*prompt.exclude, pixel))
        )

    def box(self, a: Point, b: Point) -> None:
        """Draw a box around the object."""
        (x0, x1), (y0, y1) = sorted((a[0], b[0])), sorted((a[1], b[1]))
        self._segment(replace((self.draft or Draft()).prompt, box=(x0, y0, x1, y1)))

    def cycle(self) -> None:
        """Show SAM2's next candidate."""
        if (draft := self.draft) and draft.candidates:
            self._replace(
                self._workspace.frame, replace(draft, shown=(draft.shown + 1) % len(draft.candidates), chosen=True)
            )

    def stroke(self, start: Point, end: Point, erase: bool, begins: bool) -> None:
        """Paint or erase along a line. A frame without a draft starts from its tracked mask."""
        workspace = self._workspace
        assert workspace.project
        if begins or not self.draft:
            workspace.worker.cancel("segment")
            tracked = (
                workspace.project.result(workspace.thing.id, workspace.frame).visible_mask if workspace.thing else None
            )
            self._push(self.draft or Draft(candidates=(tracked,) if tracked else ()))
        clip, draft = workspace.project.clip, self.draft or Draft()
        mask = paint(draft.mask, start, end, self.brush_radius, erase, (clip.width, clip.height))
        self._replace(workspace.frame, Draft(candidates=(mask,) if mask else (), file=draft.file))

    def resize_brush(self, factor: float) -> None:
        """Make the brush larger or smaller."""
        self.brush_radius = min(max(self.brush_radius * factor, 1), 300)
        self.changed.emit()

    def set_mask(self, mask: Region, file: Path | None = None) -> None:
        """Take a finished mask."""
        self._push(Draft(candidates=(mask,), file=file))

    def undo(self) -> bool:
        """Take back the last click or stroke on this frame. False if there is none, or a seed came after it."""
        if not self.draft or self.draft.over != self._seed(self._workspace.frame):
            return False
        self._workspace.worker.cancel("segment")
        self._drafts[self._workspace.frame].pop()
        self.changed.emit()
        return True

    def clear(self) -> None:
        """Drop this frame's draft."""
        self._workspace.worker.cancel("segment")
        self._drafts.pop(self._workspace.frame, None)
        self.changed.emit()

    def register(self) -> None:
        """Find the pose that fits the mask, and make it a seed. If it may be of another object, ask first."""
        if self.draft and self.draft.mask and (likeliest := self._in_question(self.draft.mask)):
            self.object_needed.emit(likeliest, self._register_as)
        else:
            self._register()

    def _in_question(self, mask: Region) -> int | None:
        """The object to suggest, unless the chosen one has no seed yet, is under the mask, or has no rival for it."""
        project, thing, frame = self._workspace.project, self._workspace.thing, self._workspace.frame
        if not (project and thing and thing.seeds):
            return None
        shown = {id: project.result(id, frame).visible_mask for id in project.tracks}
        under = [id for id, own in shown.items() if own and own.overlap(mask) > _SAME_OBJECT]
        if thing.id in under:
            return None
        others = under + [other.id for other in project.document.objects if not other.seeds]
        is_held = frame in thing.seeds or (len(shown) > 1 and project.tracks[thing.id].state(frame) is State.TRACKING)
        return others[0] if others else thing.id if is_held and shown[thing.id] else None

    def _register_as(self, id: int | None) -> None:
        workspace = self._workspace
        if id is not None or (workspace.thing and workspace.edit(edits.copy_object, workspace.thing.id)):
            workspace.choose(workspace.objects[-1].id if id is None else id)
            self._register()

    def _register(self) -> None:
        workspace, draft, track = self._workspace, self.draft, self._workspace.track
        if not (draft and (mask := draft.mask) and track is not None and workspace.project):
            return
        document, clip, id, frame = workspace.document, workspace.project.clip, track.thing.id, workspace.frame
        near = track.nearest_pose(frame)

        def work(_: Job) -> Proposal:
            masks = [mask] if draft.chosen else draft.candidates
            return seed_from_masks(document, id, read_frame(clip, frame), masks, near)

        def done(proposal: Proposal) -> None:
            if not workspace.project or _geometry(workspace.document, id) != _geometry(document, id):
                workspace.tell("The camera or the object changed during registration. Register again.")
            elif workspace.edit(_add_seed, id, frame, proposal.seed, draft.file):
                self._drafts.pop(frame, None)
                self.registered = Registered(id, frame, proposal)
                self.changed.emit()
                self.seeded.emit()

        workspace.worker.submit("Registering", work, done, key="register")

    def _segment(self, prompt: Prompt) -> None:
        workspace = self._workspace
        assert workspace.project
        clip, frame, settings = workspace.project.clip, workspace.frame, workspace.document.settings
        key = (clip, frame, settings.sam2_model, settings.device)
        self._push(replace(self.draft or Draft(), prompt=prompt))

        def work(_: Job) -> list[Region]:
            if self._segmenter is None or self._segmenter[0] != key:
                self._segmenter = key, Segmenter(read_frame(clip, frame), settings)
            return self._segmenter[1].candidates(prompt)

        def failed(error: Exception) -> None:
            self._drafts[frame] = [draft for draft in self._drafts.get(frame, []) if draft.prompt is not prompt]
            self.changed.emit()
            workspace.fail(error)

        label = "Segmenting" if self._segmenter else "Loading SAM2 (the first time, it is downloaded)"
        workspace.worker.submit(
            label, work, lambda masks: self._replace(frame, Draft(prompt, tuple(masks))), failed, "segment"
        )

    def _push(self, draft: Draft) -> None:
        self._drafts.setdefault(self._workspace.frame, []).append(
            replace(draft, over=self._seed(self._workspace.frame))
        )
        self.changed.emit()

    def _replace(self, frame: int, draft: Draft) -> None:
        self._drafts[frame] = [*self._drafts.get(frame, [])[:-1], replace(draft, over=self._seed(frame))]
        self.changed.emit()

    def _seed(self, frame: int) -> Seed | None:
        return thing.seeds.get(frame) if (thing := self._workspace.thing) else None

    def _forget(self) -> None:
        self._drafts, self.registered = {}, None
        self.changed.emit()


def _add_seed(document: Document, id: int, frame: int, seed: Seed, file: Path | None = None) -> Document:
    return edits.set_seed(edits.note_inputs(document, file), id, frame, seed)


def _geometry(document: Document, id: int) -> object:
    return document.camera, [(thing.mesh, thing.units, thing.scale) for thing in document.objects if thing.id == id]
