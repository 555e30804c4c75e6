"""Intrinsics as calibration tools write them: plain K, COLMAP's lines, or keys in JSON, YAML or XML."""

import json
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from rgbtrack.errors import InputError
from rgbtrack.geometry.lens import Lens
from rgbtrack.inputs.calibration_tree import cameras_in_tree
from rgbtrack.inputs.intrinsics import Calibration, checked_calibration, from_matrix
from rgbtrack.inputs.text import parse_numbers, read_text

CAMERA_SUFFIXES = (".txt", ".json", ".yml", ".yaml", ".xml", ".csv")
_ONE_FOCAL = ("SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL", "SIMPLE_RADIAL_FISHEYE", "RADIAL_FISHEYE")
_COLMAP_MODELS = (*_ONE_FOCAL, "PINHOLE", "OPENCV", "FULL_OPENCV", "OPENCV_FISHEYE")
_COLMAP_LINE = re.compile(r"^[ \t]*\d+[ \t,]+([A-Z][A-Z_]+)[ \t,]+(.*)$", re.MULTILINE)


def read_calibration(path: Path) -> Calibration:
    """The one colour camera that a file describes."""
    return parse_calibration(read_text(path), str(path))


def parse_calibration(text: str, source: str) -> Calibration:
    """The same from text, which may be typed. `source` names it in messages."""
    try:
        found = list(dict.fromkeys(_cameras_in(text, source)))
    except (ValueError, TypeError, RecursionError, yaml.YAMLError, ElementTree.ParseError) as error:
        raise InputError(f"{source} cannot be read as a camera: {' '.join(str(error).split())[:300]}.") from error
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
        return [checked_calibration(from_matrix(numbers[:count]), numbers[count:], [])]
    return cameras_in_tree(tree)


def _from_xml(element: ElementTree.Element) -> Any:
    return {child.tag: _from_xml(child) for child in element} if len(element) else (element.text or "").strip()


def _from_colmap(model: str, numbers: list[float]) -> Calibration:
    if model not in _COLMAP_MODELS:
        raise ValueError(f"the lens model '{model}' is not supported; {', '.join(_COLMAP_MODELS)} are")
    width, height, *rest = numbers
    fx, fy, cx, cy, *distortion = rest[:1] + rest if model in _ONE_FOCAL else rest
    lens = Lens.FISHEYE if model.endswith("FISHEYE") else Lens.PINHOLE
    # COLMAP's pixel centres are at halves.
    return checked_calibration([fx, fy, cx - 0.5, cy - 0.5], distortion, [width, height], lens)
