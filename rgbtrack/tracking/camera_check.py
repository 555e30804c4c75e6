"""Holds the camera against the footage. A wrong one gives poses that fit the picture and are wrong all the same.

As with poses, the camera is judged by its rivals: it is contradicted if another makes the mesh fit clearly better.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.engine.target import RIGHT
from rgbtrack.geometry.camera import Camera
from rgbtrack.tracking.camera_fit import View
from rgbtrack.tracking.zoom import Background

LEAST_VIEWS = 3
_SLIGHTLY, _CLEARLY, _BEYOND_DOUBT = 0.01, 0.03, 0.06
"""Shares of the residual that a rival saves on the median view. The less else speaks for it, the more it must save."""
_LEAST_SAVING = 2.0
"""The same in matches, for a rival that is picked from many. Where the fit is near perfect, a share means little."""
_FOCALS, _BARRELS = np.geomspace(0.5, 2, 13), (-0.3, -0.15, 0.15, 0.3)
_OFF_CENTRE = 0.06
"""Of the picture's size. No lens is mounted that far off."""
_LEAST_ZOOM, _ZOOM_NOISE = 0.06, 0.03


@dataclass(frozen=True, eq=False)
class Objection:
    """What the footage has against the camera."""

    reason: str
    frames: Floats | None = None
    """If it is only against some frames: the indices of the views."""
    errors: Floats | None = None
    """With them, by what share the distance is off on each."""


def prefers(views: Sequence[View], camera: Camera, rival: Camera) -> bool | None:
    """Whether the footage fits a rival that is as likely beforehand. None if it does not tell, and that matters."""
    if _moves(views, camera, rival) < RIGHT / 4:
        return False
    saving = _saving(_costs(views, camera), _costs(views, rival))
    return None if abs(saving) < _SLIGHTLY else saving > 0


def objection_to(
    camera: Camera, objects: Sequence[Sequence[View]], backgrounds: dict[int, Background], seed: int
) -> Objection | None:
    """`objects` holds each object's views, and `backgrounds` those frames'. A zoom is counted from the frame `seed`."""
    views = [view for own in objects for view in own]
    if objection := _other_resolution(camera, views):
        return objection
    zoom = _zoom(camera, views, backgrounds, seed)
    if zoom and zoom.frames is not None and zoom.errors is not None:
        steady = set(zoom.frames[zoom.errors == 0].tolist())
        objects = [[view for view in own if view.index in steady] for own in objects]
    # A small, far object says nothing, and would outvote one that does.
    return next(filter(None, (_other_lens(camera, own) for own in objects if len(own) >= LEAST_VIEWS)), zoom)


def _other_resolution(camera: Camera, views: Sequence[View]) -> Objection | None:
    """A bare K of another picture size shows in its principal point. So does a crop, so the footage decides."""
    middle = np.array([camera.width - 1, camera.height - 1]) / 2
    shares = np.array([camera.cx, camera.cy]) / middle
    if abs(shares - 1).max() < 2 * _OFF_CENTRE or shares.min() <= 0:
        return None
    rival = replace(camera.with_focal(1 / shares.min()), cx=middle[0], cy=middle[1])
    is_scaled = np.ptp(np.log(shares)) < _OFF_CENTRE  # few crops move it alike along both sides
    if _saving(_costs(views, camera), _costs(views, rival)) < (-_CLEARLY if is_scaled else _SLIGHTLY):
        return None
    return Objection(
        f"it seems to be for a picture of about {2 * camera.cx:.0f}×{2 * camera.cy:.0f}, and the clip is "
        f"{camera.width}×{camera.height}. State the calibration's resolution in its file"
    )


def _other_lens(camera: Camera, views: Sequence[View]) -> Objection | None:
    """A mesh that is a little too long or too wide also fits another lens better, so both may stretch it."""
    given = _costs(views, camera)

    def best(rivals: list[Camera]) -> tuple[Camera, Floats]:
        return min(((rival, _costs(views, rival)) for rival in rivals), key=lambda entry: np.log(entry[1]).sum())

    rival, costs = best([camera.with_focal(factor) for factor in _FOCALS])
    lenses = [_bent(lens, barrel) for lens in dict.fromkeys((camera, rival)) for barrel in _BARRELS]
    if (bent := best([rival, camera.without_distortion, *lenses])[0]).distortion != camera.distortion:
        rival, costs = best([bent.with_focal(factor) for factor in _FOCALS[3:-3]])
    if not _beats(given, costs) or _moves(views, camera, rival) < RIGHT:
        return None
    if not _beats(_with_best_stretch(views, camera), _with_best_stretch(views, rival)):
        return None
    if rival.distortion != camera.distortion:
        return Objection("the mesh fits it better under another distortion. Check the lens and its coefficients")
    return Objection(
        f"the mesh fits it better with a focal length of about {rival.fx:.0f} pixels than with {camera.fx:.0f}. "
        "Check the lens, the zoom and the resolution"
    )


def _zoom(camera: Camera, views: Sequence[View], backgrounds: dict[int, Background], seed: int) -> Objection | None:
    """The background says how large a zoom would be. Parallax, or the object's perspective, says whether it is one."""
    frames = np.array(sorted(backgrounds))
    pictures, start = [backgrounds[frame] for frame in frames.tolist()], int(np.argmin(abs(frames - seed)))
    growths = np.cumsum([0, *(a.growth_to(b)[0] for a, b in pairwise(pictures))])
    growths -= growths[start]
    if (most := abs(growths).max()) < _LEAST_ZOOM:
        return None
    zoomed = {int(frame): growth for frame, growth in zip(frames, growths, strict=True) if abs(growth) > most / 2}
    views = [view for view in views if view.index in zoomed]
    costs = np.array([view.refit(camera.with_focal(math.exp(zoomed[view.index])))[0] for view in views])
    furthest = int(np.argmax(abs(growths)))
    directly, is_flat = pictures[start].growth_to(pictures[furthest])
    if is_flat and abs(directly) < _ZOOM_NOISE:  # on the way, an arm was taken for the background
        return None
    if _saving(_costs(views, camera), costs) < (-_CLEARLY if is_flat else _CLEARLY):
        return None
    return Objection(
        f"the lens seems to zoom. By frame {frames[furthest]} its focal length is {math.exp(growths[furthest]):.2f} "
        f"times that on frame {frames[start]}. Film with a fixed zoom",
        frames,
        np.where(abs(growths) > _ZOOM_NOISE, abs(growths), 0),
    )


def _costs(views: Sequence[View], camera: Camera, stretch: Floats | None = None) -> Floats:
    return np.array([view.refit(camera, stretch)[0] for view in views])


def _saving(given: Floats, rival: Floats) -> float:
    return float(np.median(1 - rival / given))


def _beats(given: Floats, rival: Floats) -> bool:
    return _saving(given, rival) > _BEYOND_DOUBT and bool(np.median(given - rival) > _LEAST_SAVING)


def _moves(views: Sequence[View], camera: Camera, rival: Camera) -> float:
    """The diameters by which the rival moves the object."""
    shifts = [math.dist(*(view.refit(lens)[1][:3, 3] for lens in (camera, rival))) / view.diameter for view in views]
    return float(np.median(shifts))


def _bent(camera: Camera, barrel: float) -> Camera:
    k1, *rest = camera.distortion or (0.0,) * 5
    return replace(camera, distortion=(k1 + barrel, *rest))


def _with_best_stretch(views: Sequence[View], camera: Camera) -> Floats:
    """Along the mesh's own axes, at a price that allows a few percent."""
    from scipy.optimize import minimize  # scipy would slow the window's start

    def stretch(logs: Floats) -> Floats:
        return np.diag(np.exp([*logs, -logs.sum()]))

    def misfit(logs: Floats) -> float:
        return float(np.log(_costs(views, camera, stretch(logs))).mean() + logs @ logs + logs.sum() ** 2)

    options = {"initial_simplex": [(0, 0), (0.04, 0), (0, 0.04)], "xatol": 0.004, "fatol": 0.003}
    return _costs(views, camera, stretch(minimize(misfit, np.zeros(2), method="Nelder-Mead", options=options).x))
