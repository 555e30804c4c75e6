"""STL and STEP. Their colours are a CAD program's, and say nothing of the real part."""

import io

import numpy as np
import trimesh

from rgbtrack.geometry.mesh import Mesh
from rgbtrack.inputs.meshes.parts import moved, part
from rgbtrack.inputs.meshes.source import Source


def read_cad(source: Source) -> list[Mesh]:
    """The shape alone."""
    kind = source.path.suffix.lower()[1:]
    scene = trimesh.load_scene(io.BytesIO(content := source.content()), kind, process=False)
    placed = [(matrix, scene.geometry[name]) for matrix, name in map(scene.graph.get, scene.graph.nodes_geometry)]
    placed = [(matrix, surface) for matrix, surface in placed if isinstance(surface, trimesh.Trimesh)]
    if kind == "stl" and any(np.ptp(surface.face_attributes.get("stl", 0)) for _, surface in placed):
        source.lacks("its faces' colours, which STL has no standard for")
    if kind != "stl" and content.count(b"COLOUR_RGB") + content.count(b"DRAUGHTING_PRE_DEFINED_COLOUR") > 1:
        source.lacks("its display colours")
    return [part(source, *moved(surface.vertices, surface.faces, matrix)) for matrix, surface in placed]
