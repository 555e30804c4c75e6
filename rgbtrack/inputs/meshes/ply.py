"""PLY and OFF, whose headers count what follows."""

import io
import re
from contextlib import suppress
from typing import Any

import numpy as np
import trimesh

from rgbtrack.geometry.mesh import Mesh
from rgbtrack.inputs.meshes.parts import levels, part, triangulated
from rgbtrack.inputs.meshes.source import Source

_CHANNELS = {b"r": b"red", b"g": b"green", b"b": b"blue"}


def read_ply(source: Source) -> list[Mesh]:
    """With vertex colours, face colours or a texture."""
    head, end, body = _whole(source.content()).partition(b"end_header")
    if re.search(rb"element\s+tristrips\s+[1-9]", head):
        raise source.refusal("triangle strips (tristrips)", "Export it with plain faces")
    if not re.search(rb"\sred\s", head):
        channel = rb"(property\s+\w+\s+)(?:diffuse_)?(r|g|b)(?:ed|reen|lue)?(?=\s)"
        head = re.sub(channel, lambda found: found[1] + _CHANNELS[found[2]], head)
    content = head + end + body
    try:
        loaded = trimesh.exchange.ply.load_ply(io.BytesIO(content), skip_materials=True)
    except ValueError:  # a binary file that mixes triangles and quads, as Blender writes them
        return _read_polygons(source, content)
    if "faces" not in loaded:
        return []
    if _most_corners(loaded["metadata"]["_ply_raw"]["face"]["data"]) > 4 and "visual" not in loaded:
        return _read_polygons(source, content)
    faces, colours = trimesh.geometry.triangulate_quads(loaded["faces"]), levels(loaded.get("vertex_colors"))
    if colours is None and (of_faces := levels(loaded.get("face_colors"))) is not None:
        colours = np.repeat(of_faces[:, None], 3, axis=1)
    pictures, texture = re.findall(rb"(?i)comment\s+texturefile\s+([^\r\n]+)", head), None
    if len(pictures) > 1:
        source.lacks("its textures, since it has several")
    with suppress(FileNotFoundError):
        if len(pictures) == 1:
            texture = source.texture(source.get(name := trimesh.util.decode_text(pictures[0])), name)
    if colours is not None and colours.ndim == 2 and len(colours) != len(loaded["vertices"]):
        colours = None  # the texture's seams have split the vertices
        if texture is None:
            source.lacks("its vertex colours")
    return [part(source, loaded["vertices"], faces, colours, getattr(loaded.get("visual"), "uv", None), texture)]


def read_off(source: Source) -> list[Mesh]:
    """With the colours of its vertices (COFF) or of its faces."""
    content = _whole(source.content())
    if not (head := re.match(rb"(?:#.*\s*)*(?:ST)?(C?)(N?)OFF\s*(\d+)\s+(\d+).*\n", content)):
        raise ValueError("its header is not OFF's")
    rows = [line.partition(b"#")[0].split() for line in content[head.end() :].splitlines()]
    table, lines = np.array(rows[: int(head[3])], float), rows[int(head[3]) :][: int(head[4])]
    faces, owners = triangulated(table[:, :3], [list(map(int, line[1 : int(line[0]) + 1])) for line in lines])
    colours = levels(table[:, 6:] if head[2] else table[:, 3:]) if head[1] else None
    extras = [line[int(line[0]) + 1 :][:3] for line in lines]
    if colours is None and extras and all(len(extra) == 3 for extra in extras):
        colours = levels(np.repeat(np.array(extras, float)[owners, None], 3, axis=1))
    elif colours is None and any(extras):
        source.lacks("its faces' colours, which are not all RGB")
    return [part(source, table[:, :3], faces, colours)]


def _most_corners(faces: Any) -> int:
    """From trimesh's raw faces: a table for a binary file, and lists by name for text."""
    names = faces if isinstance(faces, dict) else faces.dtype.names
    lists = faces[next((name for name in names if name.startswith("vertex_ind")), next(iter(names)))]
    lists = lists["f1"] if lists.dtype.names else lists
    return lists.shape[1] if lists.ndim == 2 else max(map(len, lists))


def _read_polygons(source: Source, content: bytes) -> list[Mesh]:
    import meshio

    loaded = meshio.ply.read(io.BytesIO(content))
    polygons = [face for block in loaded.cells for face in block.data]
    if len(polygons) != _stated_counts(content)[1]:
        raise ValueError("faces are missing")
    channels = [loaded.point_data.get(name) for name in ("red", "green", "blue")]
    colours = None if any(channel is None for channel in channels) else np.column_stack(channels)
    if colours is not None and colours.dtype == np.int8:  # meshio takes `uchar` as signed
        colours = colours.view(np.uint8)
    if colours is None and re.search(rb"(?i)texturefile|\sred\s", content.partition(b"end_header")[0]):
        source.lacks("its texture or its faces' colours, since its faces are polygons of several kinds")
    return [part(source, loaded.points, triangulated(loaded.points, polygons)[0], levels(colours))]


def _stated_counts(content: bytes) -> tuple[int, int]:
    """The vertices and faces that the header announces."""
    head = re.sub(rb"#.*", b"", content[:10_000])
    if off := re.match(rb"\s*\w*OFF\s*(\d+)\s+(\d+)", head):
        return int(off[1]), int(off[2])
    counts = dict(re.findall(rb"element\s+(\w+)\s+(\d+)", head))
    return int(counts.get(b"vertex", 0)), int(counts.get(b"face", 0))


def _whole(content: bytes) -> bytes:
    """Without blank lines. If it is text and has been cut off, this raises `ValueError`."""
    if re.search(rb"format\s+binary", content[:200]):
        return content
    content = re.sub(rb"\n\s*(?:#.*\s*)*", b"\n", content.replace(b"\r", b"").strip())
    body = content.partition(b"end_header")[2] or content.partition(b"OFF")[2]
    last = body.rpartition(b"\n")[2].split()
    vertices, faces = _stated_counts(content)
    ends_on_a_face = faces and re.findall(rb"element\s+(\w+)", content[:10_000])[-1:] in ([], [b"face"])
    if body.count(b"\n") < vertices + faces or (ends_on_a_face and len(last) <= int(float(last[0])) <= 64):
        raise ValueError("it is cut off")
    return content + b"\n"
