"""Settings from a TOML file."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from rgbtrack.errors import InputError
from rgbtrack.inputs.text import read_text
from rgbtrack.settings import Settings, Strict, SymmetryChoice, explain


class _ObjectKeys(Strict):
    symmetry: SymmetryChoice | None = None


def read_settings(path: Path, base: Settings) -> tuple[Settings, SymmetryChoice | None]:
    """`base` with the file's keys changed, and the object's symmetry if the file gives it."""
    try:
        keys = tomllib.loads(read_text(path))
        symmetry = _ObjectKeys(symmetry=keys.pop("symmetry", None)).symmetry
        return Settings.model_validate(base.model_dump() | keys), symmetry
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from error
