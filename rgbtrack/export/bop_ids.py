"""BOP's ids. A clip that comes from a BOP set keeps its own, so that results can be scored against it."""

import re
from collections.abc import Sequence
from pathlib import Path

from rgbtrack.inputs.clip import MAX_FRAMES, Clip


def scene_ids(clips: Sequence[Path]) -> list[int]:
    """Those of `<scene>/rgb` if each clip has its own, or else counted."""
    ids = [int(clip.parent.name) for clip in clips if clip.is_dir() and re.fullmatch("[0-9]{6}", clip.parent.name)]
    return ids if len(set(ids)) == len(clips) else list(range(1, len(clips) + 1))


def image_ids(clip: Clip) -> list[int]:
    """For each frame the number that is its file's name, or else its own."""
    names = [clip.name(frame) for frame in range(len(clip.times))]
    numbers = [int(name) for name in names if name.isdecimal() and int(name) < MAX_FRAMES]
    return numbers if len(set(numbers)) == len(names) else list(range(len(names)))
