"""Recovers the scale of a scanned or generated mesh."""

import numpy as np

from rgbtrack.appearance.depth import densest
from rgbtrack.appearance.morphology import shrink
from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError, RegistrationError
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.depth import DepthUnitError
from rgbtrack.project.assets import mesh_of, target_of
from rgbtrack.project.document import Document, TrackedObject
from rgbtrack.propose.registration import MissedIntervalError, register
from rgbtrack.render.picture import render_in_window

FACTORS = (0.01, 100.0)
_OTHER_DEPTH_UNITS, _LIKE_A_UNIT = (0.25, 0.2, 0.1), 0.08
"""Millimetres: a RealSense L515's, TUM's, and a D405's or BOP's."""
_SLACK = 1.5
"""The masked depth is of the surface, but the search is for the centre."""
_LEAST_READINGS = 30
_SAME_SURFACE = 0.1
"""Diameters."""
_LEAST_AGREEMENT = 0.35


def recover_scale(document: Document, id: int, frame: Frame, mask: Region, depth: Floats) -> float:
    """The factor by which an object's mesh must grow to lie where `depth` says, given its mask on that frame.

    A mesh that is k times too large looks the same k times further away. So the paper's search over scale is the
    depth search over the interval that the factors span. Fitting the outline, not the area, allows for a hand.
    """
    window, target = mask.window, target_of(document, document.object(id))
    x, y = (
        np.rint(window.to_picture(np.indices(mask.blocks.shape)[::-1].transpose(1, 2, 0)))
        .astype(int)
        .transpose(2, 0, 1)
    )
    measured = depth[y, x] * shrink(np.pad(mask.blocks, 1), 1)[1:-1, 1:-1]
    if np.count_nonzero(measured) < _LEAST_READINGS:
        raise InputError("The depth image has too few readings on the object to give its scale.")
    distance = float(np.median(measured[measured > 0]))
    try:
        found = register(
            target,
            Frame(frame.index, frame.time, frame.image),
            mask,
            (distance / FACTORS[1] / _SLACK, distance / FACTORS[0] * _SLACK),
        )
    except MissedIntervalError as error:
        raise RegistrationError(
            f"No factor from {FACTORS[0]} to {FACTORS[1]:g} makes the mesh fit. Check its units, and the depth's."
        ) from error
    pose = found.poses[0]
    drawn = render_in_window(target.model.renderer, target.camera, pose, window).depth
    both = (measured > 0) & (drawn > 0)
    logs = np.log(measured[both] / drawn[both])
    logarithm, share = densest(logs, 2 * _SAME_SURFACE * target.model.diameter / pose[2, 3]) if len(logs) else (0, 0)
    if share < _LEAST_AGREEMENT:
        raise RegistrationError(
            "The depth on the object does not have the mesh's shape. Is it of this frame, and aligned to it?"
        )
    return float(np.exp(logarithm))


def refuse_if_another_unit(factor: float) -> None:
    """For a factor from depth that was only assumed to be in millimetres. The mesh may have had its true size."""
    for unit in _OTHER_DEPTH_UNITS:
        if abs(factor * unit - 1) < _LIKE_A_UNIT:
            raise DepthUnitError(
                f"Read as millimetres, the depth contradicts the mesh: it makes it {factor:.3g} times as large, as "
                f"depth in units of {unit:g} mm would a mesh of the right size. Say whether its unit is {unit:g} or 1."
            )


def scale_for_length(thing: TrackedObject, metres: float, side: str = "longest") -> float:
    """The factor that gives the bounding box's `longest` side, or its side along `x`, `y` or `z`, a measured length."""
    extents = mesh_of(thing).extents
    now = extents.max() if side == "longest" else extents["xyz".index(side)]
    if not (0 < metres < np.inf and now > 0):
        raise InputError("The measured length, and the mesh's side, must be above zero.")
    return float(metres / now)
