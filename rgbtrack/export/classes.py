"""A data set's classes: one for each mesh, whatever it is called in each project."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rgbtrack.geometry.mesh import Mesh
from rgbtrack.names import unused_name
from rgbtrack.project.assets import mesh_of
from rgbtrack.project.document import Document, MeshChoice, TrackedObject


@dataclass(frozen=True, eq=False)
class ObjectClass:
    """With the first object that has its mesh."""

    id: int
    name: str
    document: Document
    thing: TrackedObject


def classes_of(documents: Sequence[Document]) -> dict[MeshChoice, ObjectClass]:
    """Files called `obj_<id>` keep their BOP ids, so that results can be scored against their set."""
    digests: dict[MeshChoice, str] = {}
    firsts: dict[str, tuple[Document, TrackedObject]] = {}
    for document in sorted(documents, key=lambda document: document.camera is None):
        for thing in (thing for thing in document.objects if thing.mesh_choice not in digests):
            digests[thing.mesh_choice] = _digest(mesh_of(thing))
            firsts.setdefault(digests[thing.mesh_choice], (document, thing))
    stated = [re.fullmatch(r"obj_([0-9]{1,6})", thing.mesh.path.stem) for _, thing in firsts.values()]
    ids = [int(match[1]) for match in stated if match]
    ids = ids if len(set(ids)) == len(firsts) else list(range(1, len(firsts) + 1))
    classes: dict[str, ObjectClass] = {}
    for id, (digest, (document, thing)) in zip(ids, firsts.items(), strict=True):
        name = unused_name(thing.name, (known.name for known in classes.values()))
        classes[digest] = ObjectClass(id, name, document, thing)
    return {choice: classes[digest] for choice, digest in digests.items()}


def _digest(mesh: Mesh) -> str:
    """Not the file's: two flavours of one carton often differ in nothing but the texture that lies beside it."""
    digest = hashlib.blake2b(digest_size=16)
    for part in (mesh.vertices, mesh.faces, mesh.colours, mesh.uv, mesh.texture):
        digest.update(b"none" if part is None else np.ascontiguousarray(part).data)
    return digest.hexdigest()
