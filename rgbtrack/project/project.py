"""An open project: the one owner of the document, its history and its results."""

import math
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Concatenate, ParamSpec, Self

from rgbtrack.errors import FileLostError, ProjectError, RGBTrackError
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.clip import Clip
from rgbtrack.inputs.folders import refuse_interleaved
from rgbtrack.inputs.image_sequence import ImageSequence
from rgbtrack.project import edits
from rgbtrack.project.assets import clip_of, open_media
from rgbtrack.project.document import CameraSource, Document
from rgbtrack.project.excerpt import Excerpt
from rgbtrack.project.media import Media
from rgbtrack.project.plan import Plan, plan_tasks
from rgbtrack.project.replacement import check_replacement
from rgbtrack.project.rereading import Rereading
from rgbtrack.project.runner import Progress, run_plan
from rgbtrack.project.spans import Spans
from rgbtrack.project.store import Store
from rgbtrack.project.track import Track
from rgbtrack.tracking.results import Result, State

Arguments = ParamSpec("Arguments")

_FLUSH_INTERVAL = 0.4
"""Seconds of tracking that a crash may lose."""
_FAR_OFF = 0.08
"""Of the focal length's logarithm. Hypotheses that were grown under such a guess are not worth keeping."""
_UNDO_STEPS = 200
"""Kept when a project is closed."""


class Project:
    """Each edit is committed before it takes effect. Use a project from one thread at a time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.document: Document
        self._labels: tuple[str | None, str | None]
        self.revision = 0
        """Changes with every edit and plan. Results of an older revision are dropped."""
        self.step = 0
        """Changes whenever a step of undo is added, undone or redone."""
        self.tracks: dict[int, Track] = {}
        self._run: int | None = None
        self._unsaved: dict[tuple[int, int], Result] = {}
        self._unsaved_findings: list[tuple[str, int, str]] = []
        self._dirty = self._run_has_entry = self._run_amends = self._changed = False
        self._flushed_at = 0.0
        self._load()
        self._finish_migration()

    @classmethod
    def create(cls, video: Path, fps: float | None = None) -> Self:
        """A project in memory for a video, a folder of images or one image. `save_as` gives it a file."""
        clip = open_media(media := Media.of(video), fps)
        if isinstance(clip, ImageSequence):
            refuse_interleaved(clip.files)
        document = Document(identity=secrets.token_hex(8), clip=media, frame_count=len(clip.times), fps=fps)
        store = Store(None)
        with store.transaction():
            store.push("New project", document)
        return cls(store)

    @classmethod
    def open(cls, path: Path, read_only: bool = False) -> Self:
        """A saved project. Its media may be missing; `check_media` tells."""
        store = Store(path, read_only)
        try:
            return cls(store)
        except ProjectError:
            store.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def path(self) -> Path | None:
        """The project's file, if it has one."""
        return self._store.path

    @property
    def clip(self) -> Clip:
        """The frames."""
        return clip_of(self.document)

    def check_file(self) -> None:
        """Raise `FileLostError` if the file was moved, deleted or replaced. So does every edit, until `save_as`."""
        self._store.check_file()

    def check_media(self) -> None:
        """Raise `MediaError` for the first file that is missing or has changed."""
        for media in self.document.media():
            media.check()
        self._finish_migration(must=True)

    def relink(self, old: Media, path: Path) -> None:
        """Point the whole history at another file, so that undo never returns to one that is gone."""
        check_replacement(self.document, old, new := Media.of(path))

        def rewrite_history() -> None:
            for entry in self._store.entries():
                self._store.rewrite(entry.step, edits.relink(entry.document, old, new))

        self._change(rewrite_history)
        self._finish_migration()

    def edit(
        self,
        change: Callable[Concatenate[Document, Arguments], Document],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> None:
        """Apply a function of `rgbtrack.project.edits` as one step that can be undone."""
        self.flush()
        document = change(self.document, *args, **kwargs)
        if document != self.document:
            self._change(partial(self._push, change.__name__.strip("_").replace("_", " "), document))

    def amend(
        self,
        change: Callable[Concatenate[Document, Arguments], Document],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> None:
        """Apply an edit as part of the last step of undo."""
        self.flush()
        document = change(self.document, *args, **kwargs)
        self._change(lambda: self._store.rewrite(self._store.current().step, document))

    def overwrite(self, label: str, id: int, results: Sequence[Result], change: Callable[[Document], Document]) -> None:
        """Put other results in the place of an object's, and then apply an edit, as one step that can be undone."""
        self.flush()
        run, frames = self._store.unused_run(), Spans.of_frames(result.frame for result in results)
        document = change(edits.supply(self.document, id, run, frames) if results else self.document)

        def write() -> None:
            self._store.write_results(run, [(id, result) for result in results])
            self._push(label, document)

        self._change(write)

    def history_labels(self) -> tuple[str | None, str | None]:
        """The names of the edits that undo and redo would act on."""
        return self._labels

    def undo(self) -> None:
        """Take back the last edit or run, if there is one."""
        self.flush()
        if self.history_labels()[0]:
            self.step += 1
            self._change(self._store.undo)

    def redo(self) -> None:
        """Do again what was undone."""
        self.step += 1
        self._change(self._store.redo)

    def result(self, id: int, frame: int) -> Result:
        """Everything that is known of one object on one frame."""
        track, stored = self.tracks[id], self._unsaved.get((id, frame))
        if stored is None:
            stored = next(self._store.read_results(int(track.runs[frame]), id, range(frame, frame + 1)), None)
        if stored and not track.error(frame):
            stored = replace(stored, error_mm=None, error_deg=None)
        if seed := track.thing.seeds.get(frame):
            fresh = stored if stored and not track.stale[frame] else Result(frame, State.PENDING)
            return replace(
                fresh,
                state=track.state(frame),
                confidence=track.confidence(frame),
                pose=track.pose(frame),
                visible_share=fresh.visible_share or float(fresh.state is not State.PLACED),
                packed_mask=seed.packed_mask if seed.mask else fresh.packed_mask,
            )
        if stored is None or frame in track.thing.absent:
            return Result(frame, track.state(frame))
        return replace(stored, state=track.state(frame), confidence=track.confidence(frame))

    def excerpt(self, id: int, frames: range) -> Excerpt:
        """An object's stored results on some frames, and the hypotheses that they were chosen from."""
        self.flush()
        track, wanted = self.tracks[id], Spans.of(frames)
        parts = [(run, part) for run, spans in track.thing.coverage.runs.items() for part in (spans & wanted).ranges()]
        results = {result.frame: result for run, part in parts for result in self._store.read_results(run, id, part)}
        findings = {
            frame: text
            for frame, result in results.items()
            if result.origin and (text := self._store.read_finding(result.origin.key, frame))
        }
        return Excerpt(self.document, track.snapshot(), frames, results, findings)

    def plan(self, amends: bool = False) -> Plan:
        """What needs tracking now, for `run_plan`. Any earlier plan is void.

        A run that `amends` becomes part of the last step of undo, such as the correction that called for it.
        """
        self._finish_migration(must=True)
        self.flush()
        self.revision, self._run, self._run_amends = self.revision + 1, None, amends
        tasks = [
            task
            for id, track in self.tracks.items()
            for task in plan_tasks(self.document, track, partial(self._mask, id), self._store.read_findings)
        ]
        return Plan(self.revision, self.document, {id: t.snapshot() for id, t in self.tracks.items()}, tuple(tasks))

    def accept(self, progress: Progress) -> bool:
        """Take in results, unless the project has changed since their plan. A whole run is one step of undo.

        The last may change the camera. All is then stale again if the footage is rectified, or if a stated field of
        view was far off.
        """
        if progress.revision != self.revision:
            return False
        if self._run is None:
            self._run, self._run_has_entry = self._store.unused_run(), self._run_amends
        for update in progress.updates:
            track = self.tracks[update.object_id]
            for result in update.results:
                track.put(self._run, result, settled=update.notes is not None)
                self._unsaved[update.object_id, result.frame] = result
            track.notes = track.notes if update.notes is None else update.notes
            self._unsaved_findings += update.findings
            self._dirty = True
        was_stated = self.document.camera_source is CameraSource.FIELD_OF_VIEW
        if focal := progress.focal:  # in the transaction of the poses that rest on it
            self.document = edits.refined_focal(self.document, math.exp(focal.change), focal.spread)
            for thing in self.document.objects:
                self.tracks[thing.id].thing = thing
        if examination := progress.examination:
            for id, verdict in examination.verdicts.items():
                self.tracks[id].judge(verdict)
            if examination.is_rectified and (camera := self.document.rectified_camera):
                self.amend(edits.set_camera, camera, rectified=camera)
        if focal and was_stated and abs(focal.change) > _FAR_OFF:
            self.amend(edits.retrack_all)
        if time.monotonic() - self._flushed_at > _FLUSH_INTERVAL:
            self.flush()
        return True

    def track(self, report: Callable[[Progress], None] = lambda _: None) -> None:
        """Track whatever is pending or stale, in this thread."""
        camera = self.document.camera
        with closing(run_plan(self.plan())) as run:
            for progress in run:
                self.accept(progress)
                report(progress)
        self.flush()
        if self.document.camera != camera:
            self.track(report)

    def flush(self) -> None:
        """Commit the results that have been accepted."""
        if not self._dirty or self._run is None:
            return
        objects = tuple(track.thing.but(coverage=track.coverage()) for track in self.tracks.values())
        document = self.document.but(objects=objects)
        with self._store.transaction():
            self._store.write_results(self._run, [(id, result) for (id, _), result in self._unsaved.items()])
            self._store.write_findings(self._run, self._unsaved_findings)
            if self._run_has_entry:
                self._store.rewrite(self._store.current().step, document)
            else:
                self._push("tracking", document)
        self.document, self._unsaved, self._unsaved_findings, self._dirty = document, {}, [], False
        self._run_has_entry = self._changed = True
        self._flushed_at, self._labels = time.monotonic(), self._store.labels()
        for thing in objects:
            self.tracks[thing.id].thing = thing

    def save_as(self, path: Path) -> None:
        """Continue in another file, with the whole history."""
        if self.has_lost_its_file() or path.resolve() != self.path:
            old, self._store = self._store, self._store.copy_to(path)
            old.close()
        self.flush()

    def close(self) -> None:
        """Commit and release the file. If that is gone, changes are saved beside its place, and an error says so."""
        lost = self.path if (self._changed or self._dirty) and self.has_lost_its_file() else None
        try:
            if lost:
                options = (lost.with_stem(f"{lost.stem} (recovered {n})") for n in count(1))
                self.save_as(next(path for path in options if not path.exists()))
            self.flush()
            if self._changed and self.path:
                with suppress(ProjectError), self._store.transaction():  # tidying up can wait for a day with disk space
                    self._store.forget_all_but(_UNDO_STEPS)
        finally:
            self._changed = self._dirty = False
            self._store.close()
        if lost:
            raise ProjectError(f"{lost} was moved, deleted or replaced while it was open. It is saved as {self.path}.")

    def _finish_migration(self, must: bool = False) -> None:
        """Once the files are there. Until then the project is as it was saved."""
        if not (document := self.document).is_read_the_old_way:
            return
        try:
            for media in (document.clip, *(thing.mesh for thing in document.objects)):
                media.check()
            rereading = Rereading(document)
            entries = [replace(entry, document=rereading.document(entry.document)) for entry in self._store.entries()]
        except RGBTrackError:
            if must:
                raise
            return
        self._store.upgrade(entries, rereading.result if rereading.moves_results else None)
        self.revision, self.tracks = self.revision + 1, {}
        self._load()

    def has_lost_its_file(self) -> bool:
        """See `check_file`."""
        try:
            self.check_file()
        except FileLostError:
            return True
        return False

    def _mask(self, id: int, frame: int) -> Region | None:
        return self.result(id, frame).visible_mask

    def _push(self, label: str, document: Document) -> None:
        self.step += 1
        self._store.push(label, document)

    def _change(self, write: Callable[[], object]) -> None:
        self.flush()
        with self._store.transaction():
            write()
        self.revision, self._run, self._changed = self.revision + 1, None, True
        self._load()

    def _load(self) -> None:
        self.document = document = self._store.current().document
        self._labels = self._store.labels()
        known, self.tracks = self.tracks, {}
        for thing in document.objects:
            if any(frame >= document.frame_count for frame in thing.seeds):
                raise ProjectError(f"{self.path} is damaged: it has a seed beyond its last frame.")
            self.tracks[thing.id] = track = known.get(thing.id) or Track(thing, document.frame_count)
            for run, spans in track.adopt(thing).items():
                for frames in spans.ranges():
                    track.fill(self._store.read_results(run, thing.id, frames))
