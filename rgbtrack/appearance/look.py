"""What one stretch of tracking knows of the object's looks: colours, key views, and the mesh file's own pattern."""

import copy
import math

import cv2
import numpy as np

from rgbtrack.appearance.colours import ColourModel
from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.morphology import grow, shrink
from rgbtrack.appearance.observation import Observation, Pyramid
from rgbtrack.appearance.sketch import Sketch
from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.crop import CROP_SIZE, OBJECT_SIZE, square_pinhole
from rgbtrack.geometry.transforms import make_pose, rotation_facing, sphere_directions
from rgbtrack.render.model import Model

_KEY_VIEW_SPACING = math.cos(math.radians(14))
"""Views this far apart cover the sphere with some 150, which bounds the memory."""
_KEY_VIEW_REACH = math.cos(math.radians(35))
_FILE_DIRECTIONS = sphere_directions(120)
_FILE_DISTANCE = 3.0
"""Diameters."""
_FILE_TRUST = 0.2
"""The mean agreement below which the file's pattern is taken not to be the object's."""


class Look:
    """Learns from seeds and confident frames alone."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.colours = ColourModel()
        self.key_views: list[KeyView] = []
        self.latest: KeyView | None = None
        self.file_agreement = 1.0
        self._file_lessons = 0
        self._file_views: dict[int, KeyView] = {}
        self._foreground: tuple[object, Pyramid[Floats]] | None = None
        self._sketches: dict[int, Sketch] = {}
        self._directions = np.empty((0, 3))

    def branch(self) -> "Look":
        """A look that starts with what this one knows, and learns apart from it."""
        other = copy.copy(self)
        other.colours, other._sketches = copy.copy(self.colours), {}
        return other

    def sketch(self, observation: Observation, level: int, crop_from_model: Pose, exact: bool = False) -> Sketch:
        """The model drawn at a pose or, unless it must be `exact`, the level's last sketch if that is near enough."""
        last = self._sketches.get(level)
        if exact or last is None or not last.serves(crop_from_model, observation.focal(level)):
            self._sketches[level] = last = Sketch(self.model, observation, level, crop_from_model)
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
        """The views that cannot drift: the nearest key view, and the file's pattern if it is trusted."""
        return [view for view in (self.key_view(pose), self.trusts_file and self.file_view(pose)) if view]

    def recent_view(self, pose: Pose) -> KeyView | None:
        """The last confident frame, if it showed a similar side."""
        return self.latest if self.latest and _nearest(self.latest.direction[None], pose)[1] > _KEY_VIEW_REACH else None

    @property
    def trusts_file(self) -> bool:
        """Whether the mesh file has a pattern, and the footage has not shown it to be wrong."""
        return self.model.is_patterned and self.file_agreement > _FILE_TRUST

    def file_view(self, pose: Pose) -> KeyView:
        """The mesh file's pattern from a similar side, rendered on first use."""
        index = _nearest(_FILE_DIRECTIONS, pose)[0]
        if index not in self._file_views:
            self._file_views[index] = _render_view(self.model, _FILE_DIRECTIONS[index])
        return self._file_views[index]

    def learn_colours(self, observation: Observation, visible: Mask, outside: Mask) -> None:
        """Take in the colours of the object's visible pixels, and of those that are not the object's."""
        near = grow(~outside | visible, 20) & observation.inside
        self.colours.learn(observation.bins, shrink(visible, 1), shrink(outside, 2) & near)
        self._foreground = None

    def learn_file_agreement(self, agreement: float) -> None:
        """Take in how well the file's pattern matched a confirmed frame."""
        self._file_lessons += 1
        self.file_agreement += (agreement - self.file_agreement) * max(0.005, 1 / self._file_lessons)

    def learn_view(self, view: KeyView) -> None:
        """Add a key view, unless its side is covered.

        Old views stay, because replacing them would let errors accumulate; only a much fuller view displaces one.
        """
        near = [old for old in self.key_views if old.direction @ view.direction > _KEY_VIEW_SPACING]
        if all(view.visible_share > old.visible_share + 0.15 for old in near):
            self.key_views = [*(old for old in self.key_views if old not in near), view]
            self._directions = np.array([kept.direction for kept in self.key_views])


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


def _render_view(model: Model, direction: Floats) -> KeyView:
    pose = make_pose(rotation_facing(direction), (0, 0, _FILE_DISTANCE * model.diameter))
    pinhole = square_pinhole(OBJECT_SIZE * _FILE_DISTANCE, CROP_SIZE)
    rendering = model.renderer.render(pinhole, [pose])[0]
    colour, covered = rendering.colour.astype(np.float32), rendering.silhouette.astype(np.float32)
    # The surface's colours are spread past the outline, or black would bleed in; then blurred as a lens does.
    spread = cv2.blur(colour, (9, 9)) / (cv2.blur(covered, (9, 9))[..., None] + 1e-6)
    picture = cv2.GaussianBlur(cv2.convertScaleAbs(colour + (1 - covered[..., None]) * spread), (0, 0), 0.9)
    return KeyView(pose, pinhole.fx, Pyramid(picture), rendering.depth, is_rendered=True)
