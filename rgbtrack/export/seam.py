"""The exporter seam."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rgbtrack.export.data_set import DataSet
from rgbtrack.export.selection import Selection


@dataclass(frozen=True)
class Exporter:
    """One format. Registered under `rgbtrack.exporters`."""

    title: str
    suffix: str | None
    """The usual one of the file; None if the output is a folder."""
    write: Callable[[Selection, Path], None]
    """Called with a scratch file's path, or an empty scratch folder, which takes the output's place afterwards."""
    camera_frame_only: bool = False
    """Whether the format is tied to the picture, so that poses relative to anything else make no sense."""


@dataclass(frozen=True)
class DataSetExporter:
    """A format that holds the pictures of many projects in one folder. Registered in the same way."""

    title: str
    write: Callable[[DataSet, Path], None]
    has_poses: bool = False
    suffix: None = None
    camera_frame_only: bool = True
