"""Prepares the text of OBJ, PLY and OFF files, where trimesh would misread it in silence."""

import re
from bisect import bisect

import numpy as np

from rgbtrack.geometry.polygons import triangles_of

_POLYGON = re.compile(rb"^f((?: \S+){5,})$", re.MULTILINE)


def tidy_obj(content: bytes) -> bytes:
    """With single spaces, no comments, and polygons split so that a notch stays open. trimesh would fan across it."""
    content = content.replace(b"\t", b" ").replace(b"\r", b"\n")
    content = re.sub(rb"#(?<=[ \n]#)[^\n]*", b"", b"\n" + content)
    content = re.sub(rb"  +", b" ", content).replace(b" \n", b"\n").replace(b"\n ", b"\n").strip()
    if not _POLYGON.search(content):
        return content
    found = list(re.finditer(rb"^v (\S+) (\S+) (\S+)", content, re.MULTILINE))
    vertices, places = np.array([vertex.groups() for vertex in found], float), [vertex.start() for vertex in found]

    def split(polygon: re.Match[bytes]) -> bytes:
        corners, before = polygon[1].split(), bisect(places, polygon.start())
        numbers = [int(corner.partition(b"/")[0]) for corner in corners]
        points = vertices[[number - 1 if number > 0 else before + number for number in numbers]]
        return b"\n".join(b"f " + b" ".join(corners[k] for k in triangle) for triangle in triangles_of(points))

    return _POLYGON.sub(split, content)


def stated_counts(content: bytes) -> tuple[int, int]:
    """The vertices and faces that a PLY or OFF header announces."""
    head = re.sub(rb"#.*", b"", content[:10_000])
    if off := re.match(rb"\s*\w*OFF\s*(\d+)\s+(\d+)", head):
        return int(off[1]), int(off[2])
    counts = dict(re.findall(rb"element\s+(\w+)\s+(\d+)", head))
    return int(counts.get(b"vertex", 0)), int(counts.get(b"face", 0))


def checked_counts(content: bytes) -> bytes:
    """A PLY or OFF file without blank lines. If it is text and has been cut off, this raises `ValueError`."""
    if re.search(rb"format\s+binary", content[:200]):
        return content
    content = re.sub(rb"\n\s*(?:#.*\s*)*", b"\n", content.replace(b"\r", b"").strip())
    body = content.partition(b"end_header")[2] or content.partition(b"OFF")[2]
    last = body.rpartition(b"\n")[2].split()
    vertices, faces = stated_counts(content)
    if body.count(b"\n") < vertices + faces or (faces and len(last) <= int(float(last[0])) <= 64):
        raise ValueError("it is cut off")
    return content + b"\n"
