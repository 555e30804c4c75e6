"""Each object's visible pixels as a black and white PNG for each frame. Several objects get a folder each."""

from pathlib import Path

import PIL.Image

from rgbtrack.arrays import Mask
from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import Selection
from rgbtrack.export.silhouettes import silhouettes, stored_masks
from rgbtrack.tracking.results import State


def write_mask(mask: Mask, path: Path) -> None:
    """As 8-bit grey, 0 and 255."""
    PIL.Image.fromarray(mask).convert("L").save(path, compress_level=3)


def _write(selection: Selection, path: Path) -> None:
    camera = selection.project.document.required_camera()
    for frame in selection.walk():
        for found in silhouettes(selection, frame, camera, stored_masks(selection, frame)):
            if found.trajectory.states[frame] is State.TRACKING:
                write_mask(found.visible, selection.file_for(found.trajectory, frame, path, ".png"))


EXPORTER = Exporter("Visible masks", None, _write, camera_frame_only=True)
