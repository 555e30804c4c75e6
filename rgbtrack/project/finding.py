"""Gives a project its seeds with no click: a first one for each object, and more where tracking has lost it."""

from collections.abc import Callable
from functools import cached_property, partial

from rgbtrack.find.examples import drawn_examples
from rgbtrack.find.gallery import Gallery, whole_dinov2
from rgbtrack.find.judging import Find
from rgbtrack.find.search import Sought, frames_to_search, search
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project import edits
from rgbtrack.project.assets import model_of, target_of
from rgbtrack.project.document import MeshChoice, Search, TrackedObject
from rgbtrack.project.project import Project
from rgbtrack.project.review import Doubt, Reason, review
from rgbtrack.project.seeding import proposal_of, seed_from_masks
from rgbtrack.project.spans import Spans
from rgbtrack.project.template import Template
from rgbtrack.tracking.results import DOUBTFUL, Result, State

_STRETCHES, _SHORTEST, _GLANCES = 3, 5, 4
"""Searching again: in so many stretches of each object, of at least so many frames, and on at least so many of them."""
_MENDABLE = (Reason.RIVAL, Reason.LOST, Reason.COVERED, Reason.WEAK, Reason.UNSEEN)

Report = Callable[[int, int], None]


class Finder:
    """For one clip."""

    def __init__(self, template: Template, report: Report = lambda *_: None) -> None:
        self._template, self._report = template, report

    def seed(self, project: Project) -> None:
        """For a project that has the template's objects and no seed. One that is not found is `lost` throughout."""
        sought, frames = self._sought(project), frames_to_search(project.clip, range(project.document.frame_count))
        search(project.clip, frames, list(sought.values()), [], self._report)
        for mesh, own in sought.items():
            things = [thing for thing in project.document.objects if thing.mesh_choice == mesh]
            # Where there are several, a later find may be of another one.
            again = _STRETCHES * (own.count == 1 and own.crowded is None)
            for thing, find in zip(things, own.best, strict=False):
                outcome = Search(frames=len(frames), found=(find.frame,), searches_left=again)
                outcome = outcome.but(another=own.crowded if thing is things[0] else None)
                project.edit(
                    edits.take_find, thing.id, outcome, {find.frame: proposal_of(own.target, find.registered).seed}
                )
            for thing in things[len(own.best) :]:
                outcome = Search(
                    frames=len(frames), remark=f"Something like it shows. {own.missed}" if own.missed else ""
                )
                lost = [Result(frame, State.LOST) for frame in range(project.document.frame_count)]
                project.overwrite("search", thing.id, lost, partial(edits.take_find, id=thing.id, search=outcome))

    def seed_again(self, project: Project) -> bool:
        """For a tracked project: search its worst doubts until one gives a seed, which leaves that stretch to track."""
        while doubt := next((doubt for doubt in review(project.tracks) if _is_due(project, doubt)), None):
            thing, track = project.document.object(doubt.object_id), project.tracks[doubt.object_id]
            assert thing.search
            done = thing.search.but(searched=thing.search.searched | Spans.of(doubt.frames))
            done = done.but(searches_left=done.searches_left - 1)
            if not (find := self._find_in(project, thing, doubt)):
                project.amend(edits.take_find, thing.id, done)
                continue
            frame, near = read_frame(project.clip, find.frame), track.nearest_pose(find.frame)
            seed = seed_from_masks(project.document, thing.id, frame, [find.mask], near).seed
            done = done.but(found=(*done.found, find.frame))
            project.edit(edits.take_find, thing.id, done, {find.frame: seed}, doubt.frames)
            return True
        for thing in project.document.objects:
            if thing.search and thing.search.searches_left:
                project.amend(edits.take_find, thing.id, thing.search.but(searches_left=0))
        return False

    def _find_in(self, project: Project, thing: TrackedObject, doubt: Doubt) -> Find | None:
        sought, doubtful = self._sought(project), project.tracks[thing.id].where(*DOUBTFUL)
        frames = [frame for frame in doubt.frames if doubtful[frame] and frame not in thing.seeds]
        if not frames or not (own := sought.pop(thing.mesh_choice, None)):
            return None
        search(project.clip, frames_to_search(project.clip, frames, _GLANCES), [own], [*sought.values()], self._report)
        return own.best[0] if own.best and own.crowded is None else None

    def _sought(self, project: Project) -> dict[MeshChoice, Sought]:
        sought: dict[MeshChoice, Sought] = {}
        for thing in project.document.objects:
            if known := sought.get(thing.mesh_choice):
                known.count += 1
            elif gallery := self._galleries.get(thing.mesh_choice):
                sought[thing.mesh_choice] = Sought(target_of(project.document, thing), gallery, thing.z_range)
        return sought

    @cached_property
    def _galleries(self) -> dict[MeshChoice, Gallery]:
        document = self._template.document
        network = whole_dinov2(document.settings.dinov2_model, document.settings.device)
        firsts = {thing.mesh_choice: thing for thing in reversed(document.objects)}
        return {
            mesh: Gallery(network, self._template.examples[thing.id], drawn_examples(model_of(document, thing)))
            for mesh, thing in firsts.items()
        }


def _is_due(project: Project, doubt: Doubt) -> bool:
    """Not once a person has had a hand in it."""
    thing = project.document.object(doubt.object_id)
    if (
        not (thing.search and thing.search.searches_left)
        or thing.approved
        or set(thing.seeds) != set(thing.search.found)
    ):
        return False
    return doubt.reason in _MENDABLE and len(doubt.frames) >= _SHORTEST and doubt.frame not in thing.search.searched
