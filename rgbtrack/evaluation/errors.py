"""The errors of one pose against its reference, as the BOP challenge defines them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from rgbtrack.arrays import Floats, Pose
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.symmetry import Symmetry
from rgbtrack.geometry.transforms import angle_between, transform
from rgbtrack.render.raster import rasterise

STEPS = np.arange(1, 11) * 0.05
"""BOP19's ten thresholds, as shares of the diameter or of the visible union."""
_VISIBILITY_TOLERANCE = 0.015
"""Metres."""
_CONTINUOUS_STEPS = 315
"""Around a continuous axis, as in the BOP toolkit."""
_MOST_POINTS = 10_000


@dataclass(frozen=True, eq=False)
class PoseErrors:
    """Lengths are in metres, and angles in degrees."""

    vsd: Floats
    """At each tolerance of `STEPS` diameters."""
    vsd_unoccluded: Floats
    """The same with nothing taken to hide the object, as in the RGBTrack paper."""
    mssd: float
    mspd: float
    """Pixels of a picture 640 wide."""
    add: float
    add_s: float
    translation: float
    """Of the mesh's centre."""
    rotation: float


class ErrorMeter:
    """For one mesh and camera."""

    def __init__(self, mesh: Mesh, camera: Camera, symmetry: Symmetry) -> None:
        self.mesh, self._camera, self._symmetry = mesh, camera, symmetry
        self._points = mesh.vertices[:: len(mesh.vertices) // _MOST_POINTS + 1]
        self._tree = KDTree(self._points)
        self._ray_lengths = np.sqrt(np.square(camera.ray_map()).sum(axis=2) + 1)

    def measure(self, estimate: Pose, truth: Pose, depth: Floats | None = None) -> PoseErrors:
        """`depth` is the scene's depth image, which tells VSD what is hidden."""
        corners, camera = self.mesh.extreme_points, self._camera
        ours = transform(estimate, corners)  # the largest distances are between vertices of the convex hull
        if self._symmetry.spherical:
            truth = self._symmetry.nearest(truth, estimate)
        options = self._symmetry.equivalents(truth, _CONTINUOUS_STEPS)
        theirs = np.array([transform(option, corners) for option in options])
        mssd = np.linalg.norm(theirs - ours, axis=2).max(axis=1)
        pixels = camera.project(theirs.reshape(-1, 3)).reshape(len(options), -1, 2)
        nearest = options[int(np.argmin(mssd))]
        drawn = [rasterise(self.mesh, pose, camera)[0] * self._ray_lengths for pose in (estimate, nearest)]
        unoccluded = self._vsd(drawn[0], drawn[1], None)
        return PoseErrors(
            unoccluded if depth is None else self._vsd(drawn[0], drawn[1], depth * self._ray_lengths),
            unoccluded,
            float(mssd.min()),
            float(np.linalg.norm(pixels - camera.project(ours), axis=2).max(axis=1).min() * 640 / camera.width),
            float(np.linalg.norm(transform(estimate, self._points) - transform(truth, self._points), axis=1).mean()),
            float(self._tree.query(transform(np.linalg.inv(estimate) @ truth, self._points))[0].mean()),
            math.dist(transform(estimate, self.mesh.centre), transform(nearest, self.mesh.centre)),
            math.degrees(angle_between(estimate, nearest)),
        )

    def _vsd(self, ours: Floats, theirs: Floats, scene: Floats | None) -> Floats:
        """From distance images. Where the scene has no reading, a surface counts as visible."""
        seen_ours, seen_theirs = ours > 0, theirs > 0
        if scene is not None:
            seen_theirs &= (theirs - scene <= _VISIBILITY_TOLERANCE) | (scene == 0)
            seen_ours &= (ours - scene <= _VISIBILITY_TOLERANCE) | (scene == 0) | seen_theirs
        both = seen_ours & seen_theirs
        matched = (abs(ours[both] - theirs[both])[:, None] < STEPS * self.mesh.diameter).sum(axis=0)
        return 1 - matched / max(np.count_nonzero(seen_ours | seen_theirs), 1)
