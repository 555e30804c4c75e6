"""A glTF scene as it stands before any animation. trimesh drops quantisation, skins, morphs and much of the colour."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from rgbtrack.arrays import Floats, Image, Integers
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.srgb import from_linear, to_linear
from rgbtrack.inputs.meshes.gltf_file import GltfFile, Json
from rgbtrack.inputs.meshes.parts import moved, part
from rgbtrack.inputs.meshes.source import Source

_UNDERSTOOD = re.compile(
    r"KHR_mesh_quantization|EXT_mesh_gpu_instancing|KHR_node_visibility|.*(material|texture|light).*"
)
"""The last few cannot change the shape."""
_COMPRESSIONS = {"draco": "Draco compression", "meshopt": "meshopt compression"}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_CLAMP, _MIRROR = 33071, 33648


def read_gltf(source: Source) -> list[Mesh]:
    """A part for each primitive, wherever it is placed."""
    file = GltfFile(source)
    for name in file.tree.get("extensionsRequired", ()):
        if not _UNDERSTOOD.fullmatch(name):
            raise source.refusal(next((f"{v} ({name})" for k, v in _COMPRESSIONS.items() if k in name), name))
    return list(_Scene(source, file).parts())


class _Scene:
    def __init__(self, source: Source, file: GltfFile) -> None:
        self._source, self._file, self._tree = source, file, file.tree
        self._nodes: list[Json] = file.tree.get("nodes", [])
        self._parents = {child: n for n, node in enumerate(self._nodes) for child in node.get("children", ())}
        self._world, self._texture = cache(self._world_of), cache(self._texture_of)

    def parts(self) -> Iterator[Mesh]:
        scenes = self._tree.get("scenes") or [{"nodes": [n for n in range(len(self._nodes)) if n not in self._parents]}]
        waiting, seen = list(scenes[self._tree.get("scene", 0)].get("nodes", ()))[::-1], set()
        while waiting:
            node = self._nodes[index := waiting.pop()]
            if index in seen:
                raise ValueError("its nodes are no tree")
            seen.add(index)
            if not _extension(node, "KHR_node_visibility").get("visible", True):
                self._source.reshaped = True
                continue
            waiting += node.get("children", [])[::-1]
            for primitive in self._tree["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
                if primitive.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in primitive["attributes"]:
                    yield from self._placed(index, primitive)

    def _placed(self, index: int, primitive: Json) -> Iterator[Mesh]:
        node, values, attributes = self._nodes[index], self._file.values, primitive["attributes"]
        stored = self._tree["accessors"][attributes["POSITION"]]
        if "bufferView" not in stored and _extension(primitive, "KHR_draco_mesh_compression"):
            raise self._source.refusal("Draco compression (KHR_draco_mesh_compression)")
        vertices = plain = values(attributes["POSITION"]).astype(float)
        weights = node.get("weights") or self._tree["meshes"][node["mesh"]].get("weights", ())
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                vertices = vertices + weight * values(target["POSITION"])
        mode, placements = primitive.get("mode", _TRIANGLES), self._instances(index)
        faces = _faces(values(primitive["indices"]).ravel() if "indices" in primitive else np.arange(len(plain)), mode)
        if "skin" in node and "JOINTS_0" in attributes:  # the joints alone place it
            vertices, placements = self._skinned(vertices, attributes, self._tree["skins"][node["skin"]]), [np.eye(4)]
        self._source.reshaped |= bool(
            vertices is not plain
            or stored.get("normalized")
            or "sparse" in stored
            or mode == _FAN
            or _extension(node, "EXT_mesh_gpu_instancing")
        )
        paint = self._paint(primitive)
        for placement in placements:
            yield part(self._source, *moved(vertices, faces, placement), *paint)

    def _world_of(self, index: int) -> Floats:
        node = self._nodes[index]
        local = np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else _matrix(node)
        return self._world(self._parents[index]) @ local if index in self._parents else local

    def _instances(self, index: int) -> list[Floats]:
        attributes = _extension(self._nodes[index], "EXT_mesh_gpu_instancing").get("attributes", {})
        columns = {name.lower(): self._file.values(accessor) for name, accessor in attributes.items()}
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return [self._world(index) @ _matrix(row) for row in rows] or [self._world(index)]

    def _skinned(self, vertices: Floats, attributes: Json, skin: Json) -> Floats:
        values, matrices = self._file.values, np.array([self._world(joint) for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            matrices = matrices @ values(skin["inverseBindMatrices"]).reshape(-1, 4, 4)[: len(matrices)].mT
        points, posed = np.column_stack([vertices, np.ones(len(vertices))]), np.zeros_like(vertices)
        for name in filter(re.compile(r"JOINTS_\d+").fullmatch, attributes):
            weights = values(attributes[name.replace("JOINTS", "WEIGHTS")])
            for joint, weight in zip(values(attributes[name]).T, weights.T, strict=True):
                posed += weight[:, None] * np.einsum("nij,nj->ni", matrices[joint, :3], points)
        return posed

    def _paint(self, primitive: Json) -> tuple[Floats | None, Floats | None, Image | None]:
        """Vertex colours, texture coordinates and the texture. Only the last is stored as it looks."""
        attributes, values = primitive["attributes"], self._file.values
        material = self._tree["materials"][primitive["material"]] if "material" in primitive else {}
        model = _extension(material, "KHR_materials_pbrSpecularGlossiness") or material.get("pbrMetallicRoughness", {})
        factor = tuple(model.get("baseColorFactor") or model.get("diffuseFactor") or ())[:3]
        use = model.get("baseColorTexture", model.get("diffuseTexture"))
        linear = np.array(factor) if factor and not use else None
        if "COLOR_0" in attributes:
            linear = values(attributes["COLOR_0"])[:, :3] * (factor or 1)
        colours = None if linear is None else from_linear(linear)
        if not use or (texture := self._texture(use["index"], factor or (1, 1, 1))) is None:
            return colours, None, None
        change = _extension(use, "KHR_texture_transform")
        if (name := f"TEXCOORD_{change.get('texCoord', use.get('texCoord', 0))}") not in attributes:
            return colours, None, texture
        cos, sin = np.cos(change.get("rotation", 0)), np.sin(change.get("rotation", 0))
        uv = (values(attributes[name]) * change.get("scale", 1)) @ ((cos, -sin), (sin, cos)) + change.get("offset", 0)
        entry = self._tree["textures"][use["index"]]
        sampler = self._tree["samplers"][entry["sampler"]] if "sampler" in entry else {}
        for axis, wrap in enumerate((sampler.get("wrapS"), sampler.get("wrapT"))):
            if wrap == _CLAMP:
                uv[:, axis] = uv[:, axis].clip(0, 1)
            elif wrap == _MIRROR and abs(uv[:, axis] - 0.5).max() > 0.5:
                texture, uv[:, axis] = np.concatenate([texture, np.flip(texture, 1 - axis)], 1 - axis), uv[:, axis] / 2
        if colours is not None and np.ptp(colours, axis=0).any():
            self._source.lacks("the vertex colours that tint its texture")
        return None, uv * (1, -1) + (0, 1), texture

    def _texture_of(self, index: int, factor: tuple[float, ...]) -> Image | None:
        entry = self._tree["textures"][index]
        image = next((e["source"] for e in (entry, *entry.get("extensions", {}).values()) if "source" in e), None)
        with suppress(FileNotFoundError):
            if image is not None:
                stored = self._tree["images"][image]
                name = stored.get("name") or (stored["uri"] if len(stored.get("uri", "")) in range(1, 100) else image)
                if (texture := self._source.texture(self._file.resource(stored), name)) is not None:
                    table = np.rint(from_linear(to_linear(np.arange(256))[:, None] * factor)).astype(np.uint8)
                    return table[texture, np.arange(3)] if factor != (1, 1, 1) else texture
        return None


def _extension(entry: Json, name: str) -> Json:
    return entry.get("extensions", {}).get(name, {})


def _matrix(placement: Json) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(placement.get("rotation", (0, 0, 0, 1))).as_matrix() * placement.get("scale", 1)
    matrix[:3, 3] = placement.get("translation", 0)
    return matrix


def _faces(indices: Integers, mode: int) -> Integers:
    if mode == _TRIANGLES:
        return indices.astype(int).reshape(-1, 3)
    n = np.arange(len(indices) - 2)
    corners = (n, n + 1 + n % 2, n + 2 - n % 2) if mode == _STRIP else (n + 1, n + 2, 0 * n)
    return indices.astype(int)[np.column_stack(corners)]
