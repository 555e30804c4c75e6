"""Carries out a plan, one stretch after another."""

import math
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from rgbtrack.engine.target import Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.hypotheses.checkers import Checkers
from rgbtrack.hypotheses.neighbours import Neighbour
from rgbtrack.inputs.clip import Clip, reporting
from rgbtrack.project.assets import clip_of, model_of, target_of
from rgbtrack.project.edits import refined_focal
from rgbtrack.project.finishing import Solved, finish
from rgbtrack.project.objections import Examination, examine
from rgbtrack.project.plan import Plan, Task
from rgbtrack.project.rows import finding_from_text, finding_to_text
from rgbtrack.project.spans import Spans
from rgbtrack.refine.focal import Focal
from rgbtrack.tracking.preview import preview
from rgbtrack.tracking.results import Origin, Result, State
from rgbtrack.tracking.solution import Solution


@dataclass(frozen=True, eq=False)
class Update:
    """What a run has to say about one object."""

    object_id: int
    results: Sequence[Result]
    findings: Sequence[tuple[str, int, str]] = ()
    """Rows for the project file: a key, a frame and a finding."""
    notes: tuple[str, ...] | None = None
    """Given with the final results: what the person should know of them."""


@dataclass(frozen=True, eq=False)
class Progress:
    """Results stamped with the revision that they came from, for `Project.accept`."""

    revision: int
    updates: tuple[Update, ...]
    index: int
    frame: Frame | None
    """The frame that was just reached, if it can be decoded."""
    done: int
    total: int
    examination: Examination | None = None
    focal: Focal | None = None
    """These two come with a run's last results, the second if it has held a guess against the footage."""
    activity: str | None = None
    """Once every frame is `done`: a few words on what is being done with the whole clip."""


def run_plan(plan: Plan, watched: bool = False) -> Generator[Progress]:
    """Track, yielding after each frame. To cancel, close the generator.

    If it is `watched`, each stretch is first followed without any check, so that there is something to see at once.
    No frame is settled before the end, so a run that is stopped while it refines does that again when it resumes.
    """
    if not plan.tasks:
        return
    done, solved = 0, []
    for task in plan.tasks:
        solved.append((yield from _solve(plan, task, done, watched)))
        done += len(task.stretch.frames)
    idle = (Update(plan.tasks[-1].object_id, ()),)
    finished = yield from reporting(
        finish(plan, solved),
        lambda step: Progress(plan.revision, idle, step[1], None, done, done, activity="{}, frame {}".format(*step)),
    )
    document, updates = plan.document, []
    if finished.focal:
        document = refined_focal(document, math.exp(finished.focal.change), finished.focal.spread)
    # The camera check's thresholds are for selected poses, so it sees those unless they no longer stand.
    are_replaced = document.settings.still or document.camera != plan.document.camera
    for id, results in finished.results.items():
        for result in results if are_replaced else ():
            plan.tracks[id].put(1, result, settled=True)
        updates.append(Update(id, results, notes=finished.notes[id]))
    last, examination = plan.tasks[-1].stretch.frames[-1], examine(document, plan.tracks)
    yield Progress(plan.revision, tuple(updates), last, None, done, done, examination, finished.focal)


def _solve(plan: Plan, task: Task, done: int, watched: bool) -> Generator[Progress, None, Solved]:
    clip, stretch, id = clip_of(plan.document), task.stretch, task.object_id
    target = target_of(plan.document, plan.document.object(id))
    with ThreadPoolExecutor(1, "loader") as loader:
        loading = loader.submit(Checkers.load, target.settings, target.mask_folder)
        if watched and not task.stored:
            with closing(preview(stretch, target, clip)) as glimpses:
                for frame, result in glimpses:
                    update = Update(id, [result] * (frame.index not in task.kept))
                    yield Progress(plan.revision, (update,), frame.index, frame, done, plan.steps)
    checkers = loading.result()
    key = f"{task.key} {checkers.grade}"
    findings = {frame: finding_from_text(text) for under, frame, text in task.stored if under == key}
    solution = Solution(stretch, target, clip, checkers, findings, partial(_neighbours, plan, id))
    reached = set(findings)
    with closing(solution.grow()) as steps:
        for step in steps:
            reached.add(step.index)
            results = [r for r in step.results if r.frame not in task.kept and r.frame not in task.shared]
            rows = [(key, finding.sighting.frame, finding_to_text(finding)) for finding in step.findings]
            update = Update(id, results, rows)
            yield Progress(plan.revision, (update,), step.index, step.frame, done + len(reached), plan.steps)
    results = solution.results(stretch.frames)
    for result in results:
        if result.frame not in task.kept:
            plan.tracks[id].put(1, result, settled=True)
    notes = checkers.note, solution.note, _left_out(clip, solution.unreadable), _free_choice(task, target)
    return Solved(task, results, findings, Origin(key, target.camera.fx), solution.judge, tuple(filter(None, notes)))


def _left_out(clip: Clip, frames: list[int]) -> str | None:
    if clip.fault or not frames:
        return clip.fault
    return f"{clip.path.name}: frames {Spans.of_frames(frames)} cannot be decoded."


def _free_choice(task: Task, target: Target) -> str | None:
    if target.like_poses.is_trivial or any(anchor.is_persons for anchor in task.stretch.anchors):
        return None
    return (
        f"The mesh is symmetric ({target.like_poses.describe()}), and its file does not say which side is which, "
        "so that was a free choice."
    )


def _neighbours(plan: Plan, id: int, frame: int) -> list[Neighbour]:
    """The other objects that are settled on this frame, which they are or are not whether or not a run was stopped."""
    return list(_settled(plan, id, frame))


def _settled(plan: Plan, id: int, frame: int) -> Iterator[Neighbour]:
    for other, track in plan.tracks.items():
        if other != id and track.is_settled(frame) and track.state(frame) is State.TRACKING:
            model, pose = model_of(plan.document, track.thing), track.pose(frame)
            assert pose is not None
            yield Neighbour(model, pose @ model.object_from_model)
