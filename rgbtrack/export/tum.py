"""The TUM trajectory format, which evo and most SLAM tools read."""

from pathlib import Path

import numpy as np

from rgbtrack.errors import InputError
from rgbtrack.export.quaternions import continuous_quats_xyzw
from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import Selection


def _write(selection: Selection, path: Path) -> None:
    if len(selection.trajectories) > 1:
        raise InputError("A TUM file holds one trajectory. Choose one object.")
    good, poses = selection.trajectories[0].good, selection.trajectories[0].poses
    rows = np.column_stack([selection.project.clip.times[good], poses[good, :3, 3], continuous_quats_xyzw(poses[good])])
    about = ascii(selection.description)[1:-1]
    np.savetxt(path, rows, "%.8f", header=f"{about}\ntimestamp tx ty tz qx qy qz qw")


EXPORTER = Exporter("TUM trajectory", ".txt", _write)
