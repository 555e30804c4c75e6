"""Sums up a whole trajectory's errors. A frame that has a reference and no confirmed pose is a miss."""

from collections.abc import Mapping, Sequence
from typing import SupportsFloat

import numpy as np

from rgbtrack.evaluation.errors import STEPS, PoseErrors

_AUC_LIMIT = 0.1
"""Metres."""
_PAPER_VSD = 0.3
_HELD = 0.2
"""Diameters of MSSD within which a pose is right, if not exact."""


def summarise(
    errors: Mapping[int, PoseErrors | None], times: Mapping[int, float], diameter: float
) -> dict[str, float | None]:
    """The figures that docs/evaluation.md defines, from each reference frame's errors and time."""
    found = [entry for entry in errors.values() if entry]

    def recall(values: Sequence[SupportsFloat]) -> float:
        return sum(map(float, values)) / len(errors)

    def mean(values: list[float]) -> float | None:
        return float(np.mean(values)) if values else None

    vsd = recall([np.mean(entry.vsd[:, None] < STEPS) for entry in found])
    mssd = recall([np.mean(entry.mssd < STEPS * diameter) for entry in found])
    mspd = recall([np.mean(entry.mspd < STEPS * 100) for entry in found])
    paper_vsd = recall([np.mean(entry.vsd_unoccluded <= _PAPER_VSD) for entry in found])
    held = {frame: entry is not None and entry.mssd <= _HELD * diameter for frame, entry in errors.items()}
    waits = _times_to_recover(held, times)
    return {
        "frames": len(errors),
        "frames_with_pose": len(found),
        "AR": (vsd + mssd + mspd) / 3,
        "AR_VSD": vsd,
        "AR_MSSD": mssd,
        "AR_MSPD": mspd,
        "Rec": (paper_vsd + mssd + mspd) / 3,
        "ADD_AUC": recall([max(1 - entry.add / _AUC_LIMIT, 0) for entry in found]),
        "ADD-S_AUC": recall([max(1 - entry.add_s / _AUC_LIMIT, 0) for entry in found]),
        "translation_mm": mean([1000 * entry.translation for entry in found]),
        "rotation_deg": mean([entry.rotation for entry in found]),
        "recoveries": len(waits),
        "time_to_recover_s": mean(waits),
        "longest_time_to_recover_s": max(waits, default=None),
    }


def _times_to_recover(held: Mapping[int, bool], times: Mapping[int, float]) -> list[float]:
    """From the first miss of each run of misses to the next right pose. Frames without a reference reset it."""
    waits, since = [], None
    for frame in sorted(held):
        since = since if frame - 1 in held else None
        if held[frame] and since is not None:
            waits.append(times[frame] - since)
        since = None if held[frame] else times[frame] if since is None else since
    return waits
