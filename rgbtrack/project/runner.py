"""Carries out a plan: one sweep forwards through the clip and one backwards, all objects in step."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass

from rgbtrack.geometry.frame import Frame
from rgbtrack.inputs.clip import read_ahead
from rgbtrack.project.assets import clip_of, model_of
from rgbtrack.project.passes import Pass, Update
from rgbtrack.project.plan import Plan
from rgbtrack.project.spans import Spans
from rgbtrack.tracking.neighbours import Neighbour
from rgbtrack.tracking.results import State


@dataclass(frozen=True, eq=False)
class Progress:
    """Results stamped with the revision that they came from, for `Project.accept`."""

    revision: int
    updates: tuple[Update, ...]
    frame: Frame | None
    """The frame that was just tracked."""
    done: int
    total: int


def run_plan(plan: Plan) -> Generator[Progress]:
    """Track, yielding after each result. To cancel, close the generator."""
    clip, done, total = clip_of(plan.document), 0, plan.steps
    for direction in (1, -1):
        stretches = [stretch for stretch in plan.stretches if stretch.frames.step == direction]
        needed = Spans()
        for stretch in stretches:
            needed |= Spans.of(stretch.frames[::direction])
        starting = {(stretch.object_id, stretch.frames[0]): stretch for stretch in stretches}
        passes: dict[int, Pass] = {}
        for span in list(needed.ranges())[::direction]:
            with closing(read_ahead(clip, span[::direction])) as frames:
                for index, frame in frames:
                    for id in plan.tracks:
                        if (id, index) in starting:
                            passes[id] = Pass(plan, starting[id, index], clip)
                        if id not in passes:
                            continue
                        done += 1
                        for update in passes[id].step(index, frame, list(_neighbours(plan, id, index, direction))):
                            if update.result:
                                plan.tracks[id].put(1, update.result)
                            yield Progress(plan.revision, (update,), frame, done, total)
                        if index == passes[id].stretch.frames[-1]:
                            del passes[id]


def _neighbours(plan: Plan, id: int, index: int, direction: int) -> Iterator[Neighbour]:
    """The other objects on this frame or, if their turn is yet to come, on the one before."""
    for other, track in plan.tracks.items():
        if other == id:
            continue
        frame = index - direction if track.state(index) is State.PENDING else index
        if 0 <= frame < len(track) and track.state(frame) is State.TRACKING and (pose := track.pose(frame)) is not None:
            model = model_of(plan.document, track.thing)
            yield Neighbour(model, pose @ model.object_from_model)
