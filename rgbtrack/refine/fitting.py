"""Fits the mesh to one frame's close-up."""

from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Integers, Mask, Pose
from rgbtrack.geometry.transforms import change_between, changed
from rgbtrack.refine.close_up import CloseUp
from rgbtrack.refine.drawing import Drawing
from rgbtrack.refine.equations import Equations, derivatives, points_at, robust
from rgbtrack.refine.optics import BLOOM, GAMMA, SWELL, Optics
from rgbtrack.refine.selected import Selected
from rgbtrack.refine.shifts import find_shifts, patch_centres
from rgbtrack.render.model import Model

_LEAST_STEP = 0.15
"""Of a layer, over two pixels."""
_SELECTED = 10.0
"""What the selected pose is worth, in edges that were found to a pixel. It rests on colours, which the patches lack."""
_LOOSE = np.diag(np.array([0.14, 0.14, 0.14, 0.06, 0.06, 0.06]) ** -2)
"""Radians and diameters by which it is taken to be off where the picture holds nothing. It is within `RIGHT`."""
_BURNT_OUT = 2.0
"""How much variance a burnt-out highlight adds."""
_SMALL = 100
"""Pixels a side of a close-up that has no patches to spare."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Fit:
    """What a picture says about a change of one `camera_from_model`."""

    pose: Pose
    close_up: CloseUp
    usable: Mask
    depth: Floats
    """See `Drawing`."""
    picture: Equations
    prior: Equations
    """For the pose alone: it stays near the one that was selected."""
    focus: Floats
    """For `Optics.refocused`."""

    @property
    def change(self) -> Floats:
        """The best for this frame by itself."""
        information = self.picture.information[:6, :6] + self.prior.information
        return np.linalg.solve(information, self.picture.pull[:6] + self.prior.pull)

    def improved(self, model: Model) -> Pose:
        """The pose with that change."""
        return changed(self.pose, self.change, model.diameter)


def fit(
    model: Model, close_up: CloseUp, usable: Mask, pose: Pose, selected: Selected, optics: Optics, rough: bool = False
) -> Fit:
    """`pose` must be within a pixel or two of the truth."""
    drawing = Drawing.of(model, close_up, pose, selected.velocity, optics, rough)
    front = cv2.erode(drawing.depth, _NEIGHBOURS)  # an edge moves with the nearer of its two sides
    centres = patch_centres(drawing.layers, usable & np.isfinite(front), _LEAST_STEP, rough and len(usable) > _SMALL)
    x, y = centres.T
    columns = derivatives(close_up.crop, points_at(close_up.crop, centres, front[y, x]), pose, model.diameter)
    shifts = find_shifts(close_up, drawing.layers, usable, centres, columns[..., :6] @ selected.velocity)

    burnt_out = close_up.burnt_out[y, x, None]
    columns[..., 6 + GAMMA] = -shifts.by_gamma
    columns[..., 6 + SWELL] = _downhill(drawing.layers[..., 0], centres, 0.15)
    columns[..., 6 + BLOOM] = burnt_out * _downhill(close_up.light, centres, 0.02)
    left = shifts.pixels - columns[..., (6 + SWELL, 6 + BLOOM)] @ (optics.swell, optics.bloom)

    sureness, back = (
        shifts.sureness / np.sqrt(1 + _BURNT_OUT * burnt_out[..., None]),
        change_between(pose, selected.pose, model.diameter),
    )
    picture = robust(columns, left, sureness, Equations(_LOOSE, _LOOSE @ back))
    # Selection saw the same edges, so it holds loosely what they do. Sideways, an edge holds one pixel in one.
    held = picture.information[:6, :6]
    pixels = model.diameter * close_up.crop.focal / np.linalg.norm(pose[:3, 3])
    stiffness = _LOOSE + held * (_SELECTED * pixels**2 / (held[3:, 3:].trace() + _SELECTED * pixels**2 / 10))
    prior = Equations(stiffness, stiffness @ back)
    return Fit(pose, close_up, usable, drawing.depth, picture, prior, shifts.focus)


def _downhill(values: Floats, pixels: Integers, full_step: float) -> Floats:
    """(N, 2): unit vectors, or shorter ones where the values change by less than `full_step` over two pixels."""
    x, y = pixels.T
    steps = np.column_stack([values[y, x - 1] - values[y, x + 1], values[y - 1, x] - values[y + 1, x]])
    return steps / np.linalg.norm(steps, axis=1, keepdims=True).clip(full_step)
