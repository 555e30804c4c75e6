"""FoundationPose's output: a 4×4 matrix in metres for each frame. Several objects get a folder each."""

from pathlib import Path

import numpy as np

from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import Selection


def _write(selection: Selection, path: Path) -> None:
    for frame in selection.walk():
        for trajectory in selection.trajectories:
            if trajectory.good[frame]:
                np.savetxt(selection.file_for(trajectory, frame, path, ".txt"), trajectory.poses[frame], "%.9f")


EXPORTER = Exporter("FoundationPose ob_in_cam", None, _write, camera_frame_only=True)
