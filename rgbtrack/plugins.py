"""Finds the implementations of each seam through entry points."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any, Literal

from rgbtrack.errors import InputError

Seam = Literal["engines", "mask_trackers", "renderers", "exporters", "windows"]


def installed_plugins(seam: Seam) -> list[str]:
    """The names registered in the entry-point group `rgbtrack.<seam>`."""
    return sorted(entry_points(group=f"rgbtrack.{seam}").names)


@cache
def load_plugin(seam: Seam, name: str) -> Any:
    """The object registered as `name` in the entry-point group `rgbtrack.<seam>`."""
    installed = entry_points(group=f"rgbtrack.{seam}")
    if name not in installed.names:
        choices = ", ".join(installed_plugins(seam)) or "none"
        raise InputError(f"'{name}' is not among the installed {seam.replace('_', ' ')}: {choices}.")
    return installed[name].load()
