"""What is known of the object's appearance: colours, key views, and the mesh file's own pattern."""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from rgbtrack.appearance.colours import ColourModel
from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.observation import Observation, Pyramid
from rgbtrack.appearance.projection import Projection
from rgbtrack.arrays import Floats, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.crop import CROP_SIZE, OBJECT_SIZE, square_pinhole
from rgbtrack.geometry.transforms import make_pose, rotation_facing, sphere_directions
from rgbtrack.render.model import Model

_KEY_VIEW_REACH = math.cos(math.radians(35))
_FILE_DIRECTIONS = sphere_directions(120)
_FILE_DISTANCE = 3.0
"""Diameters."""


class AppearanceModel:
    """It helps to follow a hypothesis. What was seen along one is no evidence for it."""

    def __init__(self, model: Model, colours: ColourModel | None = None, key_views: Sequence[KeyView] = ()) -> None:
        self.model, self.colours, self.key_views = model, colours or ColourModel(), key_views
        self.latest: KeyView | None = None
        """The frame before."""
        self._foreground: tuple[object, Pyramid[Floats]] | None = None
        self._projections: dict[int, Projection] = {}
        self._directions = np.reshape([view.direction for view in key_views], (-1, 3))

    def projection(
        self, observation: Observation, level: int, crop_from_model: Pose, exact: bool = False
    ) -> Projection:
        """The model drawn at a pose or, unless it must be `exact`, the level's last one if that is near enough."""
        last = self._projections.get(level)
        if exact or last is None or not last.serves(crop_from_model, observation.focal(level)):
            self._projections[level] = last = Projection(self.model, observation, level, crop_from_model)
        return last

    def foreground(self, observation: Observation) -> Pyramid[Floats]:
        """At each level, the probability from colour that a pixel is the object's."""
        if self._foreground is None or self._foreground[0] is not observation.bins:
            self._foreground = (observation.bins, Pyramid(self.colours.probability(observation.bins)))
        return self._foreground[1]

    def key_view(self, pose: Pose) -> KeyView | None:
        """The learned view from the most similar side, if one is near enough."""
        index, cosine = _nearest(self._directions, pose)
        return self.key_views[index] if cosine > _KEY_VIEW_REACH else None

    def lasting_views(self, pose: Pose) -> list[KeyView]:
        """The views that cannot drift: the nearest key view, and the file's pattern."""
        return [view for view in (self.key_view(pose), self.file_view(pose)) if view]

    def recent_view(self, pose: Pose) -> KeyView | None:
        """The frame before, if it showed a similar side."""
        return self.latest if self.latest and _nearest(self.latest.direction[None], pose)[1] > _KEY_VIEW_REACH else None

    def file_view(self, pose: Pose) -> KeyView | None:
        """The mesh file's pattern from a similar side, if it has one."""
        return _render_view(self.model, _nearest(_FILE_DIRECTIONS, pose)[0]) if self.model.is_patterned else None


@kernel
def _nearest(directions: Floats, pose: Pose) -> tuple[int, float]:
    """The index and the cosine of the direction that is nearest to the pose's `view_direction`."""
    index, best = 0, -2.0
    for n in range(len(directions)):
        cosine = 0.0
        for i in range(3):
            cosine += pose[i, 3] * (
                pose[i, 0] * directions[n, 0] + pose[i, 1] * directions[n, 1] + pose[i, 2] * directions[n, 2]
            )
        cosine /= math.sqrt(pose[0, 3] ** 2 + pose[1, 3] ** 2 + pose[2, 3] ** 2)
        if cosine > best:
            index, best = n, cosine
    return index, best


@lru_cache(len(_FILE_DIRECTIONS))
def _render_view(model: Model, index: int) -> KeyView:
    pose = make_pose(rotation_facing(_FILE_DIRECTIONS[index]), (0, 0, _FILE_DISTANCE * model.diameter))
    pinhole = square_pinhole(OBJECT_SIZE * _FILE_DISTANCE, CROP_SIZE)
    rendering = model.renderer.render(pinhole, [pose])[0]
    colour, covered = rendering.colour.astype(np.float32), rendering.silhouette.astype(np.float32)
    # The surface's colours are spread past the outline, or black would bleed in; then blurred as a lens does.
    spread = cv2.blur(colour, (9, 9)) / (cv2.blur(covered, (9, 9))[..., None] + 1e-6)
    picture = cv2.GaussianBlur(cv2.convertScaleAbs(colour + (1 - covered[..., None]) * spread), (0, 0), 0.9)
    return KeyView(pose, pinhole.fx, Pyramid(picture), rendering.depth, is_rendered=True)
