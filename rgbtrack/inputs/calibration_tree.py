"""Finds cameras among the nested keys of a JSON, YAML or XML file, under the names that tools give them."""

import re
from collections.abc import Iterator
from typing import Any

from rgbtrack.inputs.intrinsics import Calibration, checked_calibration, from_matrix

_MATRIX_KEYS = ("cameramatrix", "camk", "k", "intrinsicmatrix", "intrinsics", "mtx")
_DISTORTION_KEY = re.compile(r"d|coeffs|(lens)?dist(ortion)?(coef.*|vec.*|param.*)?")
_COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_WIDTH_KEYS, _HEIGHT_KEYS = (("image" + side, "img" + side, side, side[0]) for side in ("width", "height"))
_OTHER_LENS = re.compile("fisheye|kannala|kb4|equi|omni|theta|sphere|eucm|brown")
_OPENCV_MODELS = {"", "none", "plumbbob", "rationalpolynomial", "radtan", "brownconrady", "opencv", "pinhole"}
_PINHOLE_WHEN_ZERO = {"inversebrownconrady", "modifiedbrownconrady"}
_REALSENSE_MODELS = (
    "none",
    "modified_brown_conrady",
    "inverse_brown_conrady",
    "ftheta",
    "brown_conrady",
    "kannala_brandt4",
)
_COLOUR, _NOT_COLOUR = re.compile("colou?r|rgb"), re.compile(r"depth|infra|\bir\b")
_DEEPEST = 5

Tree = dict[str, Any]


def cameras_in_tree(tree: Any) -> list[Calibration]:
    """Those that are named as colour cameras or, failing that, all that are not named as something else."""
    named = [(name, node) for name, node in _nodes(tree, "", set(), 0) if _intrinsics(node)]
    colour = [node for name, node in named if _COLOUR.search(name)]
    return [_from_node(node) for node in colour or [node for name, node in named if not _NOT_COLOUR.search(name)]]


def _nodes(tree: Any, name: str, seen: set[int], depth: int) -> Iterator[tuple[str, Tree]]:
    """Every map with its path of keys. Its own keys are cut to letters and digits, and it inherits the lens."""
    if not isinstance(tree, dict | list) or id(tree) in seen or depth > _DEEPEST:
        return
    seen.add(id(tree))
    if isinstance(tree, list):
        for item in tree:
            yield from _nodes(item, name, seen, depth + 1)
        return
    node = {_plain(key).removeprefix("camera") if "." in key else _plain(key): value for key, value in tree.items()}
    shared = {key: value for key, value in node.items() if _is_inherited(key)}
    yield f"{name} {node.get('stream', '')}".lower(), node
    if prefixed := {_COLOUR.sub("", key): value for key, value in node.items() if _COLOUR.search(key)}:
        yield "colour", {key: shared[key] for key in shared if not _DISTORTION_KEY.fullmatch(key)} | prefixed
    for key, value in tree.items():
        for path, child in _nodes(value, f"{name} {key.replace('_', ' ')}", seen, depth + 1):
            yield path, shared | child


def _is_inherited(key: str) -> bool:
    return key in (*_WIDTH_KEYS, *_HEIGHT_KEYS, "resolution", "imagesize") or bool(
        _DISTORTION_KEY.fullmatch(key) or re.search("model|type|fisheye", key)
    )


def _plain(key: object) -> str:
    return re.sub(r"[^a-z0-9]", "", str(key).lower())


def _values(node: Tree, *keys: str) -> list[float]:
    """The numbers under the first of the keys that has any, as a list, rows, text, or OpenCV's map with `data`."""
    for key in keys:
        value = node.get(key)
        value = value.get("data") if isinstance(value, dict) else value
        rows = value if isinstance(value, list) else [] if value is None else [value]
        items = [item for row in rows[:64] for item in (row[:64] if isinstance(row, list) else [row])]
        if items and not any(isinstance(item, dict | list) for item in items):
            return [float(word) for item in items for word in re.findall(r"[^\s,\[\]]+", str(item))]
    return []


def _intrinsics(node: Tree) -> list[float]:
    centre = _values(node, "cx", "ppx") + _values(node, "cy", "ppy")
    separate = _values(node, "fx", "flx") + _values(node, "fy", "fly") + centre
    return separate if len(separate) == 4 else _values(node, *_MATRIX_KEYS)


def _from_node(node: Tree) -> Calibration:
    keys = [key for key in node if _DISTORTION_KEY.fullmatch(key)]
    for holder in [node[key] for key in keys if isinstance(node[key], dict) and "data" not in node[key]]:
        node = node | {_plain(key): value for key, value in holder.items()}
    keys = [key for key in node if _DISTORTION_KEY.fullmatch(key)]
    distortion = _values(node, *keys) or [sum(_values(node, key)) for key in _COEFFICIENTS]
    _check_lens(node, any(distortion))
    if max(_values(node, "binningx") + _values(node, "binningy"), default=0) > 1 or _has_offset(node.get("roi")):
        raise ValueError(
            "binning and regions of interest are not supported; give the intrinsics of the clip's own picture"
        )
    sized: Tree = next((node[key] for key in ("imagesize", "resolution") if isinstance(node.get(key), dict)), {})
    size = _values(node | sized, *_WIDTH_KEYS) + _values(node | sized, *_HEIGHT_KEYS) or _values(
        node, "resolution", "imagesize"
    )
    return checked_calibration(from_matrix(_intrinsics(node)), distortion, size, any(_values(node, "upright")))


def _has_offset(region: object) -> bool:
    return isinstance(region, dict) and any(_values(region, "x_offset") + _values(region, "y_offset"))


def _check_lens(node: Tree, distorts: bool) -> None:
    """`model` and `type` may name the product, so there only a known other lens is refused."""
    for key, value in node.items():
        if "fisheye" in key and _plain(value) not in ("0", "false", "no", "none", ""):
            raise ValueError("the lens model 'fisheye' is not supported; OpenCV's radial and tangential one is")
        is_number = key == "model" and str(value) in map(str, range(len(_REALSENSE_MODELS)))
        name = _REALSENSE_MODELS[int(value)] if is_number else value
        if not (isinstance(name, str) and re.search("model|type", key)):
            continue
        kind = _plain(name).removeprefix("distortion")
        other = kind not in _OPENCV_MODELS and (key.startswith("dist") or _OTHER_LENS.search(kind))
        if other and (distorts or kind not in _PINHOLE_WHEN_ZERO):
            raise ValueError(f"the lens model '{name}' is not supported; OpenCV's radial and tangential one is")
