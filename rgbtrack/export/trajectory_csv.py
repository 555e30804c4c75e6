"""The trajectory as CSV: one row for each frame and object, whatever its state."""

import csv
from pathlib import Path

import numpy as np

from rgbtrack.export.quaternions import continuous_quats_xyzw
from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import Selection

_COLUMNS = "frame,time,object,state,confidence,tx,ty,tz,qx,qy,qz,qw,approved,relative_to,estimates,error_mm,error_deg"


def _write(selection: Selection, path: Path) -> None:
    times, estimates = selection.project.clip.times, "; ".join(selection.project.document.estimates())
    numbers = [np.hstack([t.poses[:, :3, 3], continuous_quats_xyzw(t.poses)]) for t in selection.trajectories]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS.split(","))
        for frame in selection.walk():
            for trajectory, values in zip(selection.trajectories, numbers, strict=True):
                pose = ["" if np.isnan(value) else f"{value:.8f}" for value in values[frame]]
                state = [trajectory.states[frame], f"{trajectory.confidences[frame]:.3f}"]
                extra = [int(trajectory.approved[frame]), selection.reference, estimates]
                extra += ["" if np.isnan(bound) else f"{bound:.2f}" for bound in trajectory.errors[frame]]
                writer.writerow([frame, f"{times[frame]:.6f}", _as_text(trajectory.thing.name), *state, *pose, *extra])


def _as_text(name: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a name as a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


EXPORTER = Exporter("Trajectory CSV", ".csv", _write)
