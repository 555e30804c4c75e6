"""What a BOP set says of one of its models."""

import json
import re
from pathlib import Path

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError
from rgbtrack.geometry.symmetry import Symmetry
from rgbtrack.geometry.transforms import unit
from rgbtrack.inputs.text import MAX_TABLE_BYTES, read_text

MODELS_INFO = "models_info.json"


def stated_symmetry(mesh: Path, centre: Floats) -> Symmetry | None:
    """From the `models_info.json` beside a file `obj_<id>`, in metres. `centre` is the mesh's."""
    file, named = mesh.with_name(MODELS_INFO), re.fullmatch(r"obj_(\d+)", mesh.stem)
    if not (named and file.is_file()):
        return None
    try:
        info = json.loads(read_text(file, MAX_TABLE_BYTES))[str(int(named[1]))]
        turns = np.reshape([np.eye(4).ravel(), *map(np.ravel, info.get("symmetries_discrete", ()))], (-1, 4, 4))
        lines = [
            (unit(np.array(line["axis"], float)), np.divide(line["offset"], 1000))
            for line in info.get("symmetries_continuous", ())
        ]
        # A group leaves the mean of any point's images where it is.
        pivot = (turns[:, :3, :3] @ centre + turns[:, :3, 3] / 1000).mean(axis=0)
        for axis, offset in lines:
            pivot = offset + axis * (axis @ (pivot - offset))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{file} does not describe the model {int(named[1])} as BOP does.") from error
    spherical = any(abs(axis @ lines[0][0]) < 0.99 for axis, _ in lines)
    return Symmetry(pivot, turns[:, :3, :3], lines[0][0] if lines else None, spherical)
