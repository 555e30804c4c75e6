"""The names that programs may rely on. See docs/python.md."""

from rgbtrack.errors import RGBTrackError
from rgbtrack.export.output import export
from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import ExportOptions, Selection
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.units import Units
from rgbtrack.inputs.camera import read_camera
from rgbtrack.inputs.clip import read_frame
from rgbtrack.inputs.mask import read_mask
from rgbtrack.project import edits
from rgbtrack.project.project import Project
from rgbtrack.project.seeding import seed_from_masks, seed_from_pose
from rgbtrack.segment.sam2 import Prompt, Segmenter
from rgbtrack.settings import Settings
from rgbtrack.tracking.results import Result, State

__all__ = [
    "Camera",
    "ExportOptions",
    "Exporter",
    "Project",
    "Prompt",
    "RGBTrackError",
    "Region",
    "Result",
    "Segmenter",
    "Selection",
    "Settings",
    "State",
    "Units",
    "edits",
    "export",
    "read_camera",
    "read_frame",
    "read_mask",
    "seed_from_masks",
    "seed_from_pose",
]
