"""Errors over time as a picture."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from rgbtrack.errors import InputError
from rgbtrack.evaluation.errors import PoseErrors
from rgbtrack.files import whole_file

_CURVES = (("Translation, mm", "translation", 1000), ("Rotation, °", "rotation", 1), ("MSSD, mm", "mssd", 1000))


def draw_errors(errors: Mapping[int, PoseErrors | None], path: Path) -> None:
    """Write a PNG, SVG or PDF. Frames that have a reference and no confirmed pose are shaded."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path} must end in .png, .svg or .pdf.")
    frames = range(min(errors), max(errors) + 1)
    missed = np.array([frame in errors and errors[frame] is None for frame in frames])
    figure = Figure((9, 6), layout="constrained")
    for axes, (label, field, factor) in zip(figure.subplots(len(_CURVES), sharex=True), _CURVES, strict=True):
        axes.plot(
            frames,
            [factor * getattr(errors.get(frame), field, np.nan) for frame in frames],
            ".-",
            markersize=2,
            linewidth=1,
        )
        axes.fill_between(
            frames, missed, step="mid", transform=axes.get_xaxis_transform(), color="#d55e00", alpha=0.25, linewidth=0
        )
        axes.set(ylabel=label, ylim=(0, None))
    axes.set_xlabel("Frame (shaded: no confirmed pose)")
    with whole_file(path) as draft:
        figure.savefig(draft, dpi=120)
