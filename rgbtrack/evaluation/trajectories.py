"""Reads poses by frame: our CSV, folders of matrices, BOP scenes, and files with one flat matrix a line."""

import csv
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from rgbtrack.arrays import Pose
from rgbtrack.errors import InputError
from rgbtrack.files import MANIFEST
from rgbtrack.geometry.transforms import make_pose
from rgbtrack.inputs.clip import MAX_FRAMES, Clip
from rgbtrack.inputs.folders import list_files
from rgbtrack.inputs.pose import pose_from_numbers, read_pose
from rgbtrack.inputs.text import MAX_TABLE_BYTES, parse_numbers, read_text
from rgbtrack.tracking.results import VOUCHED

_POSE_COLUMNS = ("tx", "ty", "tz", "qx", "qy", "qz", "qw")
_TITLE_LINES = 10
_FURTHEST = 500
"""Diameters, at which an object is a pixel or two wide."""


def read_poses(
    path: Path, diameter: float, object: str | None = None, clip: Clip | None = None, prefer: str | None = None
) -> dict[int, Pose]:
    """`camera_from_object` of the frames that have a confirmed one.

    `object` is a name in a CSV, or an `obj_id` in a BOP scene. `prefer` is taken only if the file holds several.
    With the `clip`, files are matched to frames by their names.
    """
    poses = _read(path, object, clip, prefer)
    if (
        poses
        and (distance := np.median([np.linalg.norm(pose[:3, 3]) for pose in poses.values()])) > _FURTHEST * diameter
    ):
        raise InputError(
            f"{path} puts an object of {diameter:.3g} m at {distance:.0f} m. It seems to be in millimetres; "
            "poses must be in metres."
        )
    return poses


def _read(path: Path, object: str | None, clip: Clip | None, prefer: str | None) -> dict[int, Pose]:
    inner = next(
        (path / name for name in ("scene_gt.json", "ob_in_cam", "annotated_poses") if (path / name).exists()), path
    )
    names = {clip.name(index): index for index in range(len(clip.times))} if clip else {}
    if inner.is_dir():
        return _from_folder(inner, names)
    text = read_text(inner, MAX_TABLE_BYTES)
    # Excel may write a first line that names the separator.
    lines = [line for line in text.splitlines() if line.strip(" ") and not re.match(r'\s*#|"?sep=.', line)]
    if not lines:
        raise InputError(f"{inner} is empty.")
    if inner.suffix.lower() == ".json":
        tracks = _from_bop(inner, text, names)
    elif headers := [n for n, line in enumerate(lines[:_TITLE_LINES]) if re.search(r"(?i)\b(tx|qw)\b", line)]:
        tracks = _from_csv(inner, [line for line in lines[headers[0] :] if line.strip(' \t,;"')])
    elif "scene_id" in lines[0]:
        raise InputError(f"{inner} is a BOP results file, which the BOP toolkit scores. Give our CSV, or a BOP scene.")
    else:
        return _from_lines(inner, lines, clip)
    if not tracks:
        raise InputError(f"{inner} holds no poses.")
    key = object or (next(iter(tracks)) if len(tracks) == 1 else prefer) or ""
    if key not in tracks and f"'{key}" not in tracks:
        raise InputError(f"{inner} holds the objects {list(tracks)}. Say which of them is meant.")
    return tracks[key if key in tracks else f"'{key}"]


def _from_folder(folder: Path, names: dict[str, int]) -> dict[int, Pose]:
    files = list_files(folder, {".txt"})
    if not files:
        raise InputError(f"{folder} holds no .txt poses.")
    if exported := _exported_frames((folder, folder.parent)):
        names = exported[0]
    if all(file.stem in names for file in files):
        return {names[file.stem]: read_pose(file) for file in files}
    if len(files) != len(names) and all(file.stem.isdecimal() and int(file.stem) < MAX_FRAMES for file in files):
        return {int(file.stem): read_pose(file) for file in files}
    if names and len(files) != len(names):
        raise InputError(f"{folder}: the files' names do not tell their frames.")
    return dict(enumerate(map(read_pose, files)))


def _from_lines(path: Path, lines: list[str], clip: Clip | None) -> dict[int, Pose]:
    rows = [
        parse_numbers(line, f"{path}, pose {index}", allow_nan=True)
        for index, line in enumerate(lines)
        if line.strip() or line.count("\t") > 10
    ]
    if all(len(row) == 4 for row in rows) and len(rows) % 4 == 0:
        rows = list(np.reshape(rows, (-1, 16)))
    if clip and len(rows) != len(clip.times):
        raise InputError(
            f"{path} holds {len(rows)} poses, but the clip has {len(clip.times)} frames. A missing pose must be NaN."
        )
    return {
        i: pose_from_numbers(row, f"{path}, pose {i}")
        for i, row in enumerate(rows)
        if len(row) and not np.isnan(row).any()
    }


def _from_csv(path: Path, lines: list[str]) -> dict[str, dict[int, Pose]]:
    delimiter = max(",;\t", key=lines[0].count)
    tracks: dict[str, dict[int, Pose]] = {}
    reader = csv.DictReader(
        [lines[0].lower().replace(" ", ""), *lines[1:]], delimiter=delimiter, restval="", skipinitialspace=True
    )
    try:
        if missing := {"frame", *_POSE_COLUMNS} - set(reader.fieldnames or ()):
            raise ValueError(f"the column {min(missing)} is missing")
        for row in reader:
            track = tracks.setdefault(row.get("object", "").strip(), {})
            if row.get("relative_to", "").split() not in ([], ["the", "camera"]):
                raise ValueError(f"the poses are relative to {row['relative_to']}, not to the camera")
            if row.get("state", "tracking").strip().lower() not in VOUCHED or not ("state" in row or row["tx"].strip()):
                continue
            values = np.array([_number(row, column) for column in _POSE_COLUMNS])
            if not (np.isfinite(values).all() and abs(np.linalg.norm(values[3:]) - 1) < 0.02):
                raise ValueError("the pose is not finite, or its quaternion is not of length one")
            if (frame := _number(row, "frame")) in track or frame < 0 or not frame.is_integer():
                raise ValueError(f"frame {frame:g} is repeated, negative or not whole")
            track[int(frame)] = make_pose(Rotation.from_quat(values[3:]).as_matrix(), values[:3])
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}, row {reader.line_num}: {error}.") from error
    return tracks


def _number(row: dict[str, str], column: str) -> float:
    try:
        return float(row[column].replace(",", ".").replace("−", "-"))
    except ValueError:
        raise ValueError(f"expected a number in the column {column}, found {row[column][:40]!r}") from None


def _exported_frames(folders: Iterable[Path]) -> tuple[dict[str, int], bool] | None:
    """The frame of each name, if one of the folders is our export, and whether that kept its source's image ids."""
    for folder in folders:
        with suppress(InputError, ValueError, KeyError, TypeError):
            manifest = json.loads(read_text(folder / MANIFEST, MAX_TABLE_BYTES))
            return dict(manifest["frames"]), "origin" in manifest
    return None


def _from_bop(path: Path, text: str, names: dict[str, int]) -> dict[str, dict[int, Pose]]:
    """A second copy of an object in one image is called `<obj_id>.2`, and so on."""
    tracks: dict[str, dict[int, Pose]] = {}
    try:
        scene = json.loads(text)
        if exported := _exported_frames(path.resolve().parents[:3]):
            names = exported[0] if exported[1] else {}
        frames = {int(name): index for name, index in names.items() if name.isdecimal()}
        frames = frames if all(int(image) in frames for image in scene) else {}
        for image, entries in scene.items():
            ids = [str(entry["obj_id"]) for entry in entries]
            for place, entry in enumerate(entries):
                copy = ids[: place + 1].count(ids[place])
                matrix = np.column_stack([np.reshape(entry["cam_R_m2c"], (3, 3)), np.ravel(entry["cam_t_m2c"]) / 1000])
                track = tracks.setdefault(ids[place] + f".{copy}" * (copy > 1), {})
                track[frames.get(int(image), int(image))] = pose_from_numbers(matrix.ravel(), f"{path}, image {image}")
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a BOP scene_gt.json: {error}.") from error
    return tracks
