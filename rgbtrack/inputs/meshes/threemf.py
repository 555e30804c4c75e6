"""3MF, with its components and colours. trimesh reads neither the colours nor which extensions a file needs."""

import re
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from lxml import etree

from rgbtrack.arrays import Floats, Integers
from rgbtrack.errors import InputError
from rgbtrack.geometry.mesh import PLAIN_GREY, Mesh
from rgbtrack.inputs.meshes.parts import moved, part
from rgbtrack.inputs.meshes.source import MAX_BYTES, Source

_METRES = {"micron": 1e-6, "millimeter": 1e-3, "centimeter": 1e-2, "inch": 0.0254, "foot": 0.3048, "meter": 1.0}
_UNDERSTOOD = re.compile("/(production|material|core)/")
_SLICER_VOLUME = re.compile(
    rb'"(NegativeVolume|ParameterModifier|Support(?:Enforcer|Blocker)|(?:negative|modifier)_part|support_(?:enforcer|blocker))"'
)
"""Slicers store these as ordinary meshes, and say in a file of their own that they are not part of the object."""
_PLACEMENT_COST = 200
"""In faces, against the limit."""


def read_3mf(source: Source) -> list[Mesh]:
    """In metres."""
    with zipfile.ZipFile(source.path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > 4 * MAX_BYTES:
            raise InputError(f"{source.path} unpacks to more than {4 * MAX_BYTES // 2**30} GB, which is the limit.")
        package = _Package(source, archive)
        model = package.model(package.root)
        scale = np.diag([_METRES[model.get("unit", "millimeter").lower().removesuffix("s")]] * 3 + [1])
        return [
            mesh for item in model.iterfind("{*}build/{*}item") for mesh in package.place(item, package.root, scale)
        ]


class _Package:
    def __init__(self, source: Source, archive: zipfile.ZipFile) -> None:
        self._source, self._archive = source, archive
        self._names = {name.lower(): name for name in archive.namelist()}
        self.model, self._objects, self._surface = cache(self._model), cache(self._objects_of), cache(self._surface_of)
        for name in self._names.values():
            if name.endswith(".config") and (volume := _SLICER_VOLUME.search(archive.read(name))):
                raise source.refusal(f"a slicer's volume ({volume[1].decode()})", "Export the object alone")
        links = self._xml("_rels/.rels") if "_rels/.rels" in self._names else ()
        roots = [link.get("Target") for link in links if link.get("Type", "").endswith("/3dmodel")]
        self.root: str = [*roots, *(name for name in self._names if name.endswith(".model"))][0]

    def place(self, use: Any, file: str, outer: Floats) -> Iterator[Mesh]:
        """The surfaces of the object that an item or a component refers to."""
        self._source.count(_PLACEMENT_COST)
        file = next((value for key, value in use.items() if key.endswith("}path")), file)
        matrix, thing = np.eye(4), self._objects(file)[use.get("objectid")]
        if use.get("transform"):
            matrix[:3] = np.array(use.get("transform").split(), float).reshape(4, 3).T
        if thing.get("type") in ("support", "solidsupport"):
            self._source.reshaped = True
            return
        for shape in thing.iterfind("{*}mesh"):
            vertices, faces, colours = self._surface(shape)
            vertices, wound = moved(vertices, faces, outer @ matrix)
            corners = colours if colours is None or wound is faces else colours[:, ::-1]
            yield part(self._source, vertices, wound, corners)
        for component in thing.iterfind("{*}components/{*}component"):
            yield from self.place(component, file, outer @ matrix)

    def _xml(self, name: str) -> Any:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_blank_text=True)
        return etree.fromstring(self._archive.read(self._names[name.lstrip("/").lower()]), parser)

    def _model(self, name: str) -> Any:
        model = self._xml(name)
        for space in (model.nsmap.get(prefix, prefix) for prefix in model.get("requiredextensions", "").split()):
            if not _UNDERSTOOD.search(space):
                raise self._source.refusal(f"the 3MF extension {space}")
        for shape in model.iter("{*}beamlattice", "{*}booleanshape", "{*}displacementmesh", "{*}levelset"):
            raise self._source.refusal(f"a {etree.QName(shape).localname}", "Export it as a plain mesh")
        return model

    def _objects_of(self, name: str) -> dict[str, Any]:
        return {thing.get("id"): thing for thing in self.model(name).iterfind("{*}resources/{*}object")}

    def _surface_of(self, shape: Any) -> tuple[Floats, Integers, Floats | None]:
        """The colours are those of each face's corners."""
        thing, triangles = shape.getparent(), shape.findall("{*}triangles/{*}triangle")
        vertices = np.array(
            [(v.get("x"), v.get("y"), v.get("z")) for v in shape.iterfind("{*}vertices/{*}vertex")], float
        )
        faces = np.array([(t.get("v1"), t.get("v2"), t.get("v3")) for t in triangles], int).reshape(-1, 3)
        if thing.get("pid") is None and not any(triangle.get("pid") for triangle in triangles):
            return vertices.reshape(-1, 3), faces, None
        palette = {
            (group.get("id"), str(n)): tuple(bytes.fromhex(colour[1:7]))
            for group in thing.getparent()
            for n, entry in enumerate(group)
            if len(colour := entry.get("displaycolor") or entry.get("color") or "") >= 7
        }
        keys = [
            (t.get("pid") or thing.get("pid"), t.get(corner) or t.get("p1") or thing.get("pindex"))
            for t in triangles
            for corner in ("p1", "p2", "p3")
        ]
        if any(key[0] and key not in palette for key in set(keys)):
            self._source.lacks("its textures and mixed materials")
        colours = np.array([palette.get(key, (PLAIN_GREY,) * 3) for key in keys], float).reshape(-1, 3, 3)
        return vertices.reshape(-1, 3), faces, colours if not palette.keys().isdisjoint(keys) else None
