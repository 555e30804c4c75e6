"""Gives a project its seeds with no click: a first one for each object, and more where tracking has lost it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from rgbtrack.find.examples import Example, drawn_examples
from rgbtrack.find.gallery import Gallery, whole_dinov2
from rgbtrack.find.judging import Find
from rgbtrack.find.search import Sought, frames_to_search, search
from rgbtrack.inputs.clip import read_frame, spread
from rgbtrack.project import edits
from rgbtrack.project.assets import model_of, target_of
from rgbtrack.project.document import MeshChoice, Search, TrackedObject
from rgbtrack.project.project import Project
from rgbtrack.project.review import Reason, review
from rgbtrack.project.seeding import proposal_of, seed_from_masks
from rgbtrack.project.spans import Spans
from rgbtrack.project.template import Template
from rgbtrack.tracking.results import DOUBTFUL, VOUCHED, Result, State

_FIRST_GLANCES = 8
"""Frames. In a long clip more are searched only if these give no sure find."""
_LOOKS, _LOOKS_AGAIN = 5, 2
"""The most frames that are looked at closely for an object: at first, and in a doubtful stretch."""
_SEARCHES, _SHORTEST, _GLANCES, _NEAR = 4, 5, 4, 4
"""Searching again: so often for each object, in stretches of so many frames or more, on at least so many of them, and
not within so many of an earlier find."""
_MENDABLE = (Reason.RIVAL, Reason.LOST, Reason.COVERED, Reason.WEAK, Reason.UNSEEN)

Report = Callable[[int, int], None]


class Finder:
    """For one clip."""

    def __init__(self, template: Template, report: Report = lambda *_: None) -> None:
        self._examples = {thing.mesh_choice: template.examples[thing.id] for thing in template.document.objects[::-1]}
        self._galleries: dict[tuple[MeshChoice, tuple[int, ...]], Gallery] = {}
        self._report = report

    def seed(self, project: Project) -> None:
        """For a project that has the template's objects and no seed. One that is not found is `lost` throughout."""
        sought, clip, searched = self._sought(project), project.clip, 0
        frames = frames_to_search(clip, range(len(clip.times)), _FIRST_GLANCES)
        first = spread(frames, _FIRST_GLANCES)
        for part in (first, [frame for frame in frames if frame not in first]):
            if part and (wanted := [own for own in sought.values() if not own.is_found]):
                search(clip, part, _LOOKS, wanted, [own for own in sought.values() if own not in wanted], self._report)
                searched += len(part)
        for mesh, own in sought.items():
            things = [thing for thing in project.document.objects if thing.mesh_choice == mesh]
            # Where there are several, a later find may be of another one.
            again = _SEARCHES * (own.count == 1 and own.crowded is None)
            for thing, find in zip(things, own.best, strict=False):
                outcome = Search(frames=searched, found=(find.frame,), searches_left=again)
                outcome = outcome.but(another=own.crowded if thing is things[0] else None)
                project.edit(
                    edits.take_find, thing.id, outcome, {find.frame: proposal_of(own.target, find.registered).seed}
                )
            for thing in things[len(own.best) :]:
                outcome = Search(frames=searched, remark=f"Something like it shows. {own.missed}" if own.missed else "")
                lost = [Result(frame, State.LOST) for frame in range(project.document.frame_count)]
                project.overwrite("search", thing.id, lost, partial(edits.take_find, id=thing.id, search=outcome))

    def seed_again(self, project: Project) -> bool:
        """For a tracked project: search its worst doubts until one gives a seed, which leaves that stretch to track.

        The seed is on trial. The next call takes it back, unless it has made more frames `tracking`.
        """
        for thing in filter(_is_ours, project.document.objects):
            _end_trial(project, thing)
        while due := next(_worth_searching(project), None):
            thing, stretch, frames = due
            find, done = self._find_in(project, thing, frames), thing.search
            assert done
            tried = range(max(find.frame - _NEAR, 0), find.frame + _NEAR + 1) if find else stretch
            done = done.but(searched=done.searched | Spans.of(tried), searches_left=done.searches_left - 1)
            project.amend(edits.take_find, thing.id, done)
            if find:
                frame, near = read_frame(project.clip, find.frame), project.tracks[thing.id].nearest_pose(find.frame)
                seed = seed_from_masks(project.document, thing.id, frame, [find.mask], near).seed
                done = done.but(found=(*done.found, find.frame), held=_held(project, thing))
                project.edit(edits.take_find, thing.id, done, {find.frame: seed}, stretch)
                return True
        for thing in project.document.objects:
            if thing.search and (thing.search.searches_left or thing.search.held is not None):
                project.amend(edits.take_find, thing.id, thing.search.but(searches_left=0, held=None))
        return False

    def _find_in(self, project: Project, thing: TrackedObject, frames: list[int]) -> Find | None:
        sought, glances = self._sought(project), frames_to_search(project.clip, frames, _GLANCES)
        if not (own := sought.pop(thing.mesh_choice, None)):
            return None
        search(project.clip, glances, _LOOKS_AGAIN, [own], list(sought.values()), self._report)
        # What is in doubt for being half out of the picture gains nothing from a seed.
        is_of_use = own.best and (
            not own.best[0].is_cut or project.tracks[thing.id].state(own.best[0].frame) is State.LOST
        )
        return own.best[0] if is_of_use and own.crowded is None else None

    def _sought(self, project: Project) -> dict[MeshChoice, Sought]:
        sought: dict[MeshChoice, Sought] = {}
        for thing in project.document.objects:
            if known := sought.get(thing.mesh_choice):
                known.count += 1
            elif thing.mesh_choice in self._examples:
                target, gallery = target_of(project.document, thing), self._gallery(project, thing)
                sought[thing.mesh_choice] = Sought(target, gallery, thing.z_range)
        return sought

    def _gallery(self, project: Project, thing: TrackedObject) -> Gallery:
        """Once it has been found, its first find is an example too: the only one in this clip's light."""
        first = thing.search.found[:1] if thing.search else ()
        if (key := (thing.mesh_choice, first)) not in self._galleries:
            examples, settings = self._examples[thing.mesh_choice], project.document.settings
            masks = {frame: mask for frame in first if frame in thing.seeds and (mask := thing.seeds[frame].mask)}
            own = [Example.of(read_frame(project.clip, frame).image, mask) for frame, mask in masks.items()]
            self._galleries[key] = Gallery(
                whole_dinov2(settings.dinov2_model, settings.device),
                replace(examples, seen=(*examples.seen, *own)),
                drawn_examples(model_of(project.document, thing)),
            )
        return self._galleries[key]


def _is_ours(thing: TrackedObject) -> bool:
    """Whether it was found, and no person has had a hand in it since."""
    return bool(thing.search and thing.seeds and set(thing.seeds) == set(thing.search.found) and not thing.approved)


def _held(project: Project, thing: TrackedObject) -> int:
    return int(np.count_nonzero(project.tracks[thing.id].where(*VOUCHED)))


def _worth_searching(project: Project) -> Iterator[tuple[TrackedObject, range, list[int]]]:
    """Doubtful stretches, worst first, with those of their frames that have not been searched."""
    for doubt in review(project.tracks):
        thing, doubtful = project.document.object(doubt.object_id), project.tracks[doubt.object_id].where(*DOUBTFUL)
        if thing.search and thing.search.searches_left and _is_ours(thing) and doubt.reason in _MENDABLE:
            frames = [
                n for n in doubt.frames if doubtful[n] and n not in thing.seeds and n not in thing.search.searched
            ]
            if len(frames) >= _SHORTEST:
                yield thing, doubt.frames, frames


def _end_trial(project: Project, thing: TrackedObject) -> None:
    """By undoing, so that the earlier results come back. Not past anything that a person has done."""
    if not thing.search or thing.search.held is None:
        return
    undone = 0
    if _held(project, thing) <= thing.search.held:
        while project.history_labels()[0] == "tracking":
            project.undo()
            undone += 1
        if project.history_labels()[0] == "take find":
            project.undo()
            return
    for _ in range(undone):
        project.redo()
    project.amend(edits.take_find, thing.id, thing.search.but(held=None))
