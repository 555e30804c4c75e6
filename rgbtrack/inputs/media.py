"""Chooses the reader for a clip."""

from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.inputs.clip import Clip
from rgbtrack.inputs.folders import IMAGE_SUFFIXES
from rgbtrack.inputs.image_sequence import ImageSequence


def open_clip(path: Path, fps: float | None = None) -> Clip:
    """A video file, a folder of images or one image. `fps` applies to images alone."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return ImageSequence(path, fps)
    from rgbtrack.inputs.video import VideoFile  # FFmpeg would slow the window's start

    return VideoFile(path)
