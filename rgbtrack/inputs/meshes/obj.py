"""OBJ and its material libraries. trimesh parses the geometry, once the text has none of what it would misread."""

import io
import re
from bisect import bisect
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import trimesh

from rgbtrack.arrays import Floats, Image
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.polygons import triangles_of
from rgbtrack.inputs.meshes.parts import levels, part
from rgbtrack.inputs.meshes.source import Source

_POLYGON = re.compile(rb"^f((?: \S+){5,})$", re.MULTILINE)
_NAMES_SOMETHING = re.compile(rb"(?i)[ \t]*(usemtl|newmtl|mtllib|map_kd)[ \t]")
_COUNTS_BACK = re.compile(rb"\nf [^\n-]*-[^\n]*")
_MAP_OPTION = re.compile(
    r"-(?:(o|s|t|mm)((?: [-+.\de]+(?= )){1,3})|(?:blend[uv]|bm|boost|cc|clamp|imfchan|texres) \S+) "
)


@dataclass
class _Material:
    library: Path
    colour: Floats | None = None
    picture: str | None = None
    offset: Floats | float = 0.0
    scale: Floats | float = 1.0


def read_obj(source: Source) -> list[Mesh]:
    """A part for each material."""
    content = _single_spaced(source.content())
    if b"\nsurf " in content:
        raise source.refusal("free-form surfaces (surf)", "Export it as polygons")
    content = _split_polygons(_counted_forwards(content, source))
    materials = _materials(source, content)
    unused = [material for material in materials.values() if material.picture and b"\nusemtl " not in content]
    if len(unused) > 1:
        source.lacks("its textures, since no face says which it has")
    materials = {_uncommented(name): material for name, material in materials.items()} | materials
    names = {name: n for n, name in enumerate(dict.fromkeys(re.findall(rb"\nusemtl ([^\n]+)", content)))}
    # trimesh is given bare materials of our naming, so that it says which faces have which.
    content = re.sub(rb"\nusemtl ([^\n]+)", lambda found: b"\nusemtl %d" % names[found[1]], content)
    library = {"ours": "".join(f"newmtl {n}\n" for n in names.values())}
    loaded = trimesh.exchange.obj.load_obj(io.BytesIO(b"mtllib ours" + content), library)
    parts, textures = [], dict[object, Image | None]()
    for surface in loaded.get("geometry", {}).values():
        visual, material = surface["visual"], unused[0] if len(unused) == 1 else _Material(source.path)
        if visual is not None and str(visual.material.name).isdecimal():
            name = _text(list(names)[int(visual.material.name)])
            name = name if name in materials else _uncommented(name)
            if name not in materials and materials:
                source.lacks(f"the material {name}, which its library does not have")
            material = materials.get(name, material)
        if (key := (material.library, material.picture)) not in textures:
            textures[key] = _texture(source, material)
        colours, uv = levels(surface.get("vertex_colors")), visual and visual.uv
        if colours is None and material.picture is None:
            colours = material.colour
        faces = trimesh.geometry.triangulate_quads(surface["faces"])
        uv = None if uv is None else uv * material.scale + material.offset
        parts.append(part(source, surface["vertices"], faces, colours, uv, textures[key]))
    return parts


def _single_spaced(content: bytes) -> bytes:
    """With a newline at each end, and without comments but after a name: 3ds Max writes `Material #25`."""

    def without(comment: re.Match[bytes]) -> bytes:
        line = comment.string.rfind(b"\n", 0, comment.start()) + 1
        return comment[0] if _NAMES_SOMETHING.match(comment.string, line) else b""

    content = re.sub(
        rb"#(?<=[ \t\n]#)[^\n]*", without, b"\n" + content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    )
    content = content.replace(b"\\\n", b" ").replace(b"\t", b" ")
    return re.sub(rb"  +", b" ", content).replace(b" \n", b"\n").replace(b"\n ", b"\n")


def _counted_forwards(content: bytes, source: Source) -> bytes:
    """A negative index counts back from its own line. trimesh counts from the end of the file."""
    if not (first := _COUNTS_BACK.search(content)):
        return content
    places = [[found.start() for found in re.finditer(rb"\n%s " % key, content)] for key in (b"v", b"vt", b"vn")]
    source.reshaped = places[0][-1] > first.start()

    def forwards(face: re.Match[bytes]) -> bytes:
        counts = [bisect(starts, face.start()) for starts in places]
        corners = (
            b"/".join(
                b"%d" % (count + 1 + int(index)) if index.startswith(b"-") else index
                for index, count in zip(corner.split(b"/"), counts, strict=False)
            )
            for corner in face[0].split()[1:]
        )
        if re.search(rb"[ /](-|0)", line := b"\nf " + b" ".join(corners)):
            raise ValueError("an index counts back past the first vertex")
        return line

    return _COUNTS_BACK.sub(forwards, content)


def _split_polygons(content: bytes) -> bytes:
    """So that a notch stays open. trimesh would fan across it."""
    if not _POLYGON.search(content):
        return content
    vertices = np.array(re.findall(rb"\nv (\S+) (\S+) (\S+)", content), float)

    def split(polygon: re.Match[bytes]) -> bytes:
        corners = polygon[1].split()
        points = vertices[[int(corner.partition(b"/")[0]) - 1 for corner in corners]]
        return b"\n".join(b"f " + b" ".join(corners[k] for k in triangle) for triangle in triangles_of(points))

    return _POLYGON.sub(split, content)


def _materials(source: Source, content: bytes) -> dict[str, _Material]:
    materials: dict[str, _Material] = {}
    for line in map(_text, dict.fromkeys(re.findall(rb"\nmtllib ([^\n]+)", content))):
        line = line if source.locate(line) else _uncommented(line)
        several = not source.locate(line) and all(word.lower().endswith(".mtl") for word in line.split())
        for name in line.split() if several else [line]:
            with suppress(FileNotFoundError):
                materials |= _library(_text(_single_spaced(source.get(name))), source.found[-1])
    return materials


def _library(text: str, path: Path) -> dict[str, _Material]:
    materials, material = dict[str, _Material](), _Material(path)
    for key, _, value in (line.partition(" ") for line in text.split("\n")):
        if key.lower() == "newmtl":
            materials[value] = material = _Material(path)
        elif key.lower() == "kd":
            with suppress(ValueError):
                material.colour = levels(np.resize(np.array(value.split(), float), 3))
        elif key.lower() == "map_kd" and value:
            while option := _MAP_OPTION.match(value):
                value, numbers = value[option.end() :], [float(word) for word in (option[2] or "").split()]
                material.offset = np.array([*numbers, 0][:2]) if option[1] == "o" else material.offset
                material.scale = np.array([*numbers, 1][:2]) if option[1] == "s" else material.scale
            material.picture = value
    return materials


def _texture(source: Source, material: _Material) -> Image | None:
    with suppress(FileNotFoundError):
        if material.picture:
            name = (
                material.picture
                if source.locate(material.picture, material.library)
                else _uncommented(material.picture)
            )
            return source.texture(source.get(name, material.library), name)
    return None


def _uncommented(line: str) -> str:
    return line.partition(" #")[0]


def _text(content: bytes) -> str:
    return trimesh.util.decode_text(content)
