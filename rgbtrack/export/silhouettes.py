"""Each object's whole and visible pixels on a frame, at full resolution."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rgbtrack.appearance.morphology import grow, shrink
from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.export.selection import Selection, Trajectory
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.region import Region
from rgbtrack.project.assets import model_of
from rgbtrack.render.model import Model
from rgbtrack.render.picture import render_in_window, window_of
from rgbtrack.tracking.results import VOUCHED, State

_RIM = 0.01
"""Of the object's size. The stored mask is not of the very same pose, so a thinner difference is no occlusion."""


@dataclass(frozen=True, eq=False)
class Silhouette:
    """Masks of the whole picture."""

    trajectory: Trajectory
    whole: Mask
    visible: Mask


def stored_masks(selection: Selection, frame: int) -> dict[int, bytes | None]:
    """The packed visible pixels of the objects that are good on a frame. This alone reads the project's file."""
    ids = (trajectory.thing.id for trajectory in selection.trajectories if trajectory.good[frame])
    return {id: selection.project.result(id, frame).packed_mask for id in ids}


def silhouettes(
    selection: Selection, frame: int, camera: Camera, stored: Mapping[int, bytes | None]
) -> list[Silhouette]:
    """For those objects. `camera` is the clip's, with or without its distortion."""
    project, document = selection.project, selection.project.document
    poses = {id: track.pose(frame) for id, track in project.tracks.items() if track.state(frame) in VOUCHED}
    chosen = [trajectory for trajectory in selection.trajectories if trajectory.good[frame]]
    poses |= {trajectory.thing.id: trajectory.poses[frame] for trajectory in chosen}
    depths = {
        id: _depth(model_of(document, document.object(id)), camera, p) for id, p in poses.items() if p is not None
    }
    found = []
    for trajectory in chosen:
        depth = depths[trajectory.thing.id]
        whole = np.isfinite(depth)
        visible = whole & (depth <= np.minimum.reduce(list(depths.values())))
        if packed := stored[trajectory.thing.id]:
            mask = (seen := Region.unpack(packed)).to_mask(camera.width, camera.height)
            if camera != document.camera:
                mask = document.required_camera().undistorted(mask * np.uint8(255)) > 127
            rim = max(seen.window.step, round(_RIM * np.sqrt(np.count_nonzero(whole))))
            visible &= mask | ~grow(shrink(~mask, rim) & shrink(whole, rim), 2 * rim)
        elif trajectory.states[frame] is State.PLACED:
            visible[:] = False
        found.append(Silhouette(trajectory, whole, visible))
    return found


def _depth(model: Model, camera: Camera, camera_from_object: Pose) -> Floats:
    """Infinite where the mesh is not."""
    depth, pose = (
        np.full((camera.height, camera.width), np.inf, np.float32),
        camera_from_object @ model.object_from_model,
    )
    if window := window_of(model.mesh, camera, pose):
        drawn = render_in_window(model.renderer, camera, pose, window).depth
        depth[window.top : window.top + window.height, window.left : window.left + window.width] = np.where(
            drawn > 0, drawn, np.inf
        )
    return depth
