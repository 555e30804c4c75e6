"""Intrinsics as calibration tools write them: plain K, OpenCV, ROS, RealSense, BOP, Open3D and COLMAP."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from rgbtrack.errors import InputError
from rgbtrack.inputs.text import parse_numbers, read_text

CAMERA_SUFFIXES = (".txt", ".json", ".yml", ".yaml", ".xml", ".csv")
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
_COLMAP_FOCALS = {"SIMPLE_PINHOLE": 1, "SIMPLE_RADIAL": 1, "RADIAL": 1, "PINHOLE": 2, "OPENCV": 2, "FULL_OPENCV": 2}
_COLMAP_LINE = re.compile(r"^[ \t]*\d+[ \t,]+([A-Z][A-Z_]+)[ \t,]+(.*)$", re.MULTILINE)
_COLOUR, _NOT_COLOUR = re.compile("colou?r|rgb"), re.compile(r"depth|infra|\bir\b")
_DEEPEST = 5

Tree = dict[str, Any]


@dataclass(frozen=True)
class Calibration:
    """What a file says, before it is fitted to a clip."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    size: tuple[int, int] | None = None
    """Width and height, if the file states them."""
    upright: bool = False
    """Whether it is known to be of the picture as shown, and not as stored."""


def read_calibration(path: Path) -> Calibration:
    """The one colour camera that a file describes."""
    return parse_calibration(read_text(path), str(path))


def parse_calibration(text: str, source: str) -> Calibration:
    """The same from text, which may be typed. `source` names it in messages."""
    try:
        found = list(dict.fromkeys(_cameras_in(text, source)))
    except (ValueError, TypeError, RecursionError, yaml.YAMLError, ElementTree.ParseError) as error:
        raise InputError(f"{source} cannot be read as a camera: {' '.join(str(error).split())[:200]}.") from error
    if not found:
        raise InputError(f"{source} holds no colour camera: no camera matrix, and no fx, fy, cx and cy.")
    if len(found) > 1:
        raise InputError(f"{source} describes {len(found)} different cameras; give a file with only the clip's.")
    return found[0]


def _cameras_in(text: str, source: str) -> list[Calibration]:
    bare = re.sub(r"(?m)^[ \t]*(#|//).*$", "", text.replace("\xa0", " ")).strip()
    if not bare:
        raise ValueError("it is empty")
    if bare.startswith("<"):
        tree = _from_xml(ElementTree.fromstring(bare))
    elif re.match(r"\[?\s*\{", bare):
        tree = json.loads(bare)
    elif re.search(r"(?m)^[^#]*:", bare):
        # OpenCV's first line is not valid YAML. The base loader builds only text, lists and maps, whatever the tags.
        tree = list(yaml.load_all(re.sub(r"^%YAML.*", "", bare).expandtabs(2), yaml.BaseLoader))
    elif lines := _COLMAP_LINE.findall(bare):
        return [_from_colmap(model, parse_numbers(rest, source).tolist()) for model, rest in lines]
    else:
        numbers = parse_numbers(text, source).tolist()
        count = 9 if len(numbers) in (13, 14, 17) else len(numbers)
        return [_checked(_from_matrix(numbers[:count]), numbers[count:], [])]
    named = [(name, node) for name, node in _nodes(tree, "", set(), 0) if _intrinsics(node)]
    colour = [node for name, node in named if _COLOUR.search(name)]
    return [_from_node(node) for node in colour or [node for name, node in named if not _NOT_COLOUR.search(name)]]


def _from_xml(element: ElementTree.Element) -> Any:
    return {child.tag: _from_xml(child) for child in element} if len(element) else (element.text or "").strip()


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
    return _checked(_from_matrix(_intrinsics(node)), distortion, size, any(_values(node, "upright")))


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


def _from_colmap(model: str, numbers: list[float]) -> Calibration:
    if model not in _COLMAP_FOCALS:
        raise ValueError(f"the lens model '{model}' is not supported; {', '.join(_COLMAP_FOCALS)} are")
    width, height, *rest = numbers
    fx, fy, cx, cy, *distortion = rest if _COLMAP_FOCALS[model] == 2 else rest[:1] + rest
    return _checked([fx, fy, cx - 0.5, cy - 0.5], distortion, [width, height])  # its pixel centres are at halves


def _from_matrix(numbers: list[float]) -> list[float]:
    """fx, fy, cx and cy, from those four or from K by rows or by columns."""
    if len(numbers) == 4:
        return numbers
    if len(numbers) in (9, 16):
        matrix = np.reshape(numbers, (3, 3) if len(numbers) == 9 else (4, 4))[:3, :3]
        for (fx, skew, cx), (zero, fy, cy), last in (matrix.tolist(), matrix.T.tolist()):
            if np.allclose([zero, *last], (0, 0, 0, 1)):
                if abs(skew) > 1e-3 * abs(fx):
                    raise ValueError(f"it has a skew of {skew:g}, which is not supported")
                return [fx, fy, cx, cy]
    raise ValueError(
        f"expected the matrix fx 0 cx / 0 fy cy / 0 0 1 with decimal points, found {len(numbers)} other numbers"
    )


def _checked(intrinsics: list[float], distortion: list[float], size: list[float], upright: bool = False) -> Calibration:
    fx, fy, cx, cy = intrinsics
    if not np.isfinite(intrinsics + distortion + size).all():
        raise ValueError("a number is not finite")
    if min(fx, fy) <= 0 or not 0.2 < fx / fy < 5:
        raise ValueError(f"the focal lengths are {fx:g} and {fy:g}")
    if any(distortion[12:]):
        raise ValueError("the tilted-sensor lens model is not supported")
    used = len(np.trim_zeros(distortion, "b"))
    length = next(length for length in (0, 5, 8, 12) if length >= used)
    stated = (round(size[0]), round(size[1])) if len(size) == 2 and min(size) >= 1 else None
    return Calibration(fx, fy, cx, cy, tuple((distortion + [0.0] * length)[:length]), stated, upright)
