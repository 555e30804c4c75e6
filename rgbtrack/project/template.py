"""What a finished project hands on to other clips: its objects, how they look, its settings and its camera."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rgbtrack.errors import InputError
from rgbtrack.find.examples import Cutting, Example, Examples, most_varied
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project.camera_choice import CameraChoice
from rgbtrack.project.document import Document, TrackedObject
from rgbtrack.project.project import Project
from rgbtrack.tracking.results import State

_VIEWS, _TRIED, _SCENES = 6, 12, 2
_SAME_COLOURS = 0.3


@dataclass(frozen=True, eq=False)
class Template:
    """It shares nothing with the project, and can be sent to another process."""

    path: Path | None
    document: Document
    camera: CameraChoice
    examples: dict[int, Examples]

    @staticmethod
    def of(project: Project) -> "Template":
        """Every object must have been marked or tracked."""
        project.check_media()
        if not project.document.objects:
            raise InputError(f"{project.path or 'The project'} has no object to look for.")
        name = f"The camera of {project.path.name if project.path else 'the first project'}"
        camera = CameraChoice.of_project(project.document, project.clip.presentation, name)
        examples = {thing.id: _examples(project, thing) for thing in project.document.objects}
        return Template(project.path, project.document, camera, examples)


def _examples(project: Project, thing: TrackedObject) -> Examples:
    """A tracked frame may be of something else, so it must have some of the colours that the person has vouched for."""
    track, clip = project.tracks[thing.id], project.clip
    held = np.flatnonzero(track.where(State.TRACKING))
    merits = track.visible_shares[held] ** 2 * track.confidences()[held]
    varied = held[most_varied(list(track.poses()[held]), merits, _TRIED)].tolist() if len(held) else []
    marked = [frame for frame, seed in thing.seeds.items() if seed.mask][: _VIEWS // 2]
    views, scenes, sizes = list[Example](), list[Cutting](), []
    for frame in dict.fromkeys([*marked, *varied]):
        if len(views) > _VIEWS or not (mask := project.result(thing.id, frame).visible_mask):
            continue
        example = Example.of(image := read_frame(clip, frame).image, mask)
        colours, known = example.close.colours, [view.close.colours for view in views[: max(len(marked), 1)]]
        if frame in marked or frame in thing.approved or max(map(colours.likeness, known), default=1) > _SAME_COLOURS:
            views.append(example)
            scenes += [Cutting.whole(image, mask)] * (len(scenes) < _SCENES)
            sizes.append(np.ptp(mask.corners, axis=0).max() / max(clip.width, clip.height))
    if not views:
        raise InputError(
            f"{project.path or 'The project'} does not show what {thing.name} looks like. Mark and track it."
        )
    return Examples(tuple(views), tuple(scenes), float(np.median(sizes)))
