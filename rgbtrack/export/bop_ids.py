"""BOP's ids. A clip and meshes that come from a BOP set keep theirs, so that results can be scored against it."""

import re

from rgbtrack.inputs.clip import MAX_FRAMES, Clip
from rgbtrack.project.document import Document


def scene_id(clip: Clip) -> int:
    """That of `<scene>/rgb`, or else 1."""
    scene = clip.path.parent.name
    return int(scene) if clip.path.is_dir() and re.fullmatch("[0-9]{6}", scene) else 1


def image_ids(clip: Clip) -> list[int]:
    """For each frame the number that is its file's name, or else its own."""
    names = [clip.name(frame) for frame in range(len(clip.times))]
    numbers = [int(name) for name in names if name.isdecimal() and int(name) < MAX_FRAMES]
    return numbers if len(set(numbers)) == len(names) else list(range(len(names)))


def object_ids(document: Document) -> dict[int, int]:
    """Each object's `obj_id`: that of a file `obj_<id>`, or else counted. Copies of one mesh share theirs."""
    kind_of = {thing.id: (thing.mesh.fingerprint, thing.units, thing.scale) for thing in document.objects}
    names = {kind_of[thing.id]: re.fullmatch(r"obj_([0-9]{1,6})", thing.mesh.path.stem) for thing in document.objects}
    ids = {kind: int(name[1]) for kind, name in names.items() if name}
    if len(set(ids.values())) < len(names):
        ids = {kind: number for number, kind in enumerate(names, 1)}
    return {id: ids[kind] for id, kind in kind_of.items()}
