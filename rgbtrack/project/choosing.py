"""Mends many frames at once by a person's choice: a rival path, or a turn of the tracked one."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from rgbtrack.arrays import Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.transforms import angle_between, make_pose, rotation_from_vector, transform
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.hypotheses.seeds import PLAUSIBLE
from rgbtrack.inputs.clip import sample, spread
from rgbtrack.project import edits
from rgbtrack.project.assets import clip_of
from rgbtrack.project.document import Document, Seed
from rgbtrack.project.excerpt import Excerpt
from rgbtrack.project.finishing import scale_spread, standing_focal
from rgbtrack.project.review import jumps
from rgbtrack.project.rivals import AS_TRACKED, Rival
from rgbtrack.project.seeding import judge_pose, placed_seed
from rgbtrack.project.spans import Spans
from rgbtrack.propose.search import SAME_POSE
from rgbtrack.refine.refinement import refine
from rgbtrack.refine.selected import Tracked
from rgbtrack.tracking.results import VOUCHED, Result, State

_STEPS_OF_A_ROUND_OBJECT = 8
_JUDGED = 24
"""Frames, besides those at jumps and gaps. Only a part of a clip may have been turned wrongly."""


@dataclass(frozen=True, eq=False)
class Mending:
    """The arguments of `Project.overwrite`."""

    label: str
    results: Sequence[Result]
    change: Callable[[Document], Document]
    contradicted: Spans = field(default_factory=Spans)
    """Frames whose pictures speak against poses that it would approve, and that nobody need have watched."""


def like_turns(target: Target) -> list[Pose]:
    """`object_from_turned` for each pose with the same shape, the identity first."""
    model = target.model
    turns = target.symmetry.equivalents(np.eye(4), _STEPS_OF_A_ROUND_OBJECT)
    return [model.object_from_model @ turn @ model.model_from_object for turn in turns]


def axis_turn(target: Target, axis: int, quarters: int) -> Pose:
    """The same for a turn about one of the mesh file's axes. It goes through the centre of the surface, which a handle
    moves less than that of the bounding box."""
    pivot = transform(target.model.object_from_model, target.model.shape.surface_centre)
    rotation = np.rint(rotation_from_vector(np.eye(3)[axis] * quarters * np.pi / 2))
    return make_pose(rotation, pivot - rotation @ pivot)


def as_like_turn(target: Target, turn: Pose) -> Pose | None:
    """The exact turn to a like pose, if that is what a turn comes to. No picture can tell those apart."""
    model = target.model
    own = model.model_from_object @ turn @ model.object_from_model
    like = target.like_poses.nearest(np.eye(4), own)
    is_like = (
        angle_between(like, own) < SAME_POSE / 2 and np.linalg.norm((like - own)[:3, 3]) < SAME_POSE * model.diameter
    )
    return model.object_from_model @ like @ model.model_from_object if is_like else None


def take_rival(excerpt: Excerpt, rival: Rival) -> Generator[int, None, Mending]:
    """Its frames are refined and approved. Yields the frame that it has reached."""
    results = yield from _vouched(excerpt, rival.poses, rival.masks)
    again = range(0) if rival.source == AS_TRACKED else excerpt.frames
    return Mending("take a rival", results, partial(_taking, excerpt.track.thing.id, results, again))


def take_turn(excerpt: Excerpt, turn: Pose, watched: int) -> Generator[int, None, Mending]:
    """A like pose changes no state. Any other turn is the person's word against the tracker's: held frames are turned
    and approved, and the rest is tracked again from them, from turned seeds, and from the frame `watched`."""
    if (like := as_like_turn(excerpt.target, turn)) is not None:
        return _like_turn(excerpt, like)
    track, id, frames = excerpt.track, excerpt.track.thing.id, excerpt.frames
    held, turned = track.where(State.TRACKING) & ~track.open_frames(), track.poses() @ turn
    poses = {frame: turned[frame] for frame in frames if held[frame] and frame in excerpt.results}
    results = yield from _vouched(excerpt, poses, {frame: excerpt.results[frame].packed_mask for frame in poses})
    asked = {*spread(list(poses), _JUDGED), *jumps(track).tolist(), *(n for n in poses if n - 1 not in poses)}
    judged = {result.frame: result.pose for result in results if result.frame in asked and result.pose is not None}
    seeds = {n: seed.mask for n, seed in track.thing.seeds.items() if n in frames and n not in poses}
    if watched in frames and watched not in poses and np.isfinite(turned[watched]).all():
        seeds.setdefault(watched, None)
    judged |= {frame: turned[frame] for frame in seeds}
    beliefs = {
        frame.index: judge_pose(excerpt.document, id, frame, judged[frame.index]) or 0.0
        for frame in sample(clip_of(excerpt.document), sorted(judged))
    }

    def change(document: Document) -> Document:
        for frame, mask in seeds.items():
            document = edits.set_seed(document, id, frame, placed_seed(turned[frame], mask, beliefs.get(frame, 0.0)))
        return _taking(id, results, frames, document)

    contradicted = Spans.of_frames(frame for frame, belief in beliefs.items() if frame in poses and belief < PLAUSIBLE)
    return Mending("turn the poses", results, change, contradicted)


def _like_turn(excerpt: Excerpt, turn: Pose) -> Mending:
    """Where only a part of the clip turns, seeds on both sides of each end keep a later run from turning it back."""
    track, frames = excerpt.track, excerpt.frames
    results = [r if r.pose is None else replace(r, pose=r.pose @ turn) for r in excerpt.results.values()]
    held, more = np.flatnonzero(track.where(*VOUCHED) & ~track.open_frames()), {}
    for border in (frames.start, frames.stop):
        sides = [*held[held < border][-1:].tolist(), *held[held >= border][:1].tolist()]
        for frame in sides if len(sides) == 2 and (sides[0] in frames) != (sides[1] in frames) else ():
            if (pose := track.pose(frame)) is not None and frame not in track.thing.approved:
                pose = pose @ turn if frame in frames else pose
                more[frame] = Seed.of(pose, None, track.confidence(frame), kind=SeedKind.MARKED)
    return Mending(
        "turn the poses", results, lambda document: edits.turn_seeds(document, track.thing.id, frames, turn, more)
    )


def _taking(id: int, results: Sequence[Result], again: range, document: Document) -> Document:
    return edits.take_poses(document, id, {r.frame: r.pose for r in results if r.pose is not None}, again)


def _vouched(
    excerpt: Excerpt, poses: Mapping[int, Pose], masks: Mapping[int, bytes | None]
) -> Generator[int, None, list[Result]]:
    document, results = excerpt.document, {}
    for frame, pose in poses.items():
        old = excerpt.results.get(frame, Result(frame, State.PENDING))
        share = old.visible_share or 1.0
        results[frame] = Result(frame, State.TRACKING, 1.0, pose, share, masks[frame], old.checks, origin=old.origin)
    if results and document.settings.refine and document.settings.method != "paper":
        tracked = Tracked(excerpt.target, results, excerpt.findings, (), scale_spread(excerpt.track.thing))
        [results], _ = yield from refine(clip_of(document), [tracked], standing_focal(document))
    return list(results.values())
