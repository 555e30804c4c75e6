"""Sorts the nested keys of a JSON, YAML or XML file by the camera that each belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rgbtrack.inputs.calibration_keys import Entry, Keys, has_intrinsics, read_keys, refuse_strays
from rgbtrack.inputs.intrinsics import Calibration

_COLOUR, _OTHER = "colour", "depth"
_STREAMS = dict.fromkeys(("rgb", "color", "colour"), _COLOUR) | dict.fromkeys(
    ("depth", "ir", "infra", "infrared"), _OTHER
)
_HEADING = re.compile(
    r"(cam(era)?|intrinsics?|(lens)?dist(ortion)?|coef[a-z]*|param(eter)?s?|calib(ration)?|info|lens|fisheye|model"
    r"|matrix|image|capture|video|size|resolution|dimension|radial|tangential|opencvstorage)*"
)
"""A key that says what stands under it, and not whose that is."""
_PREFIX = re.compile("roi|regionofinterest|principalpoint|focallength")
"""A heading without which the keys under it would mean something else."""
_OF_A_DISTORTION = re.compile("type|param(eter)?s|values|array")
_DEEPEST = 7

Owner = tuple[str, ...]
"""The keys that lead to a camera."""


def cameras_in_tree(tree: Any) -> list[Calibration]:
    """Those that are named as colour cameras or, failing that, all that are not named as something else."""
    owned: dict[Owner, Keys] = defaultdict(dict)
    for owner, name, entry in _entries(tree, (), "", "", set()):
        owned[owner].setdefault(name, []).append(entry)
    cameras = {owner: keys for owner, keys in owned.items() if has_intrinsics(keys)}
    chosen = [owner for owner in cameras if _COLOUR in owner] or [owner for owner in cameras if _OTHER not in owner]
    above = {owner[:depth] for owner in chosen for depth in range(len(owner) + 1)}
    for owner, keys in owned.items():
        nearest = next((owner[:n] for n in range(len(owner), -1, -1) if owner[:n] in cameras), None)
        if chosen and owner not in above and _OTHER not in owner and (nearest is None or nearest in above):
            refuse_strays(keys)
    found = []
    for owner in chosen:
        keys = {}
        for outer in (owner[:depth] for depth in range(len(owner))):  # of another camera, only the size is shared
            keys |= {n: e for n, e in owned.get(outer, {}).items() if outer not in cameras or n in ("width", "height")}
        found.append(read_keys(keys | cameras[owner]))
    return found


def _entries(tree: Any, owner: Owner, name: str, path: str, seen: set[int]) -> Iterator[tuple[Owner, str, Entry]]:
    """Each value, with its key cut to letters and digits and rid of the stream's name."""
    is_matrix = isinstance(tree, dict) and "data" in tree and not _holds_keys(tree["data"])
    if is_matrix or not _holds_keys(tree):
        yield owner, name, Entry(path, tree["data"] if is_matrix else tree)
        return
    if id(tree) in seen:  # YAML's aliases can repeat a map without end
        return
    if len(owner) > _DEEPEST or path.count(".") > 2 * _DEEPEST:
        raise ValueError(f"the key '{path}' lies too deep")
    seen.add(id(tree))
    prefix = name if _PREFIX.fullmatch(name) else ""
    owner += () if prefix or _HEADING.fullmatch(name) else (name,)
    if isinstance(tree, list):
        for n, item in enumerate(tree):
            yield from _entries(item, (*owner, str(n)), "", path, seen)
        return
    if "fisheye" in name:
        yield owner, "fisheye", Entry(path, True)
    owner += _split(str(tree.get("stream", "")))[0]
    for key, value in tree.items():
        *headings, (streams, last) = map(_split, str(key).split("."))  # ORB-SLAM nests with dots
        inner = [word for outer, plain in headings for word in (*outer, plain) if not _HEADING.fullmatch(word)]
        last = (
            "distortion" + last
            if "dist" in name and _OF_A_DISTORTION.fullmatch(last) and not _holds_keys(value)
            else prefix + last
        )
        yield from _entries(value, (*owner, *inner, *streams), last, f"{path}.{key}".lstrip("."), seen)


def _holds_keys(tree: Any) -> bool:
    items = tree if isinstance(tree, list) else [tree]
    return any(isinstance(inner, dict) for item in items for inner in (item if isinstance(item, list) else [item]))


def _split(key: str) -> tuple[Owner, str]:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", key)]
    return tuple(_STREAMS[w] for w in words if w in _STREAMS), "".join(w for w in words if w not in _STREAMS)
