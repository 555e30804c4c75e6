"""The model drawn once, and used for as long as the pose stays near: its edges, and patches of each view."""

import math
from functools import cached_property

from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.patches import Templates, cut_templates
from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.render.edges import EdgePoints
from rgbtrack.render.model import Model

_EDGE_SPACING = (3.0, 2.0, 1.5)
"""Pixels of each level."""
_PATCHES = (64, 48, 30)
_REUSE = (0.05, 0.07, 0.1)
"""Radians of turn, and shares of size, within which a projection serves at each level. An outline moves with the square
of such a turn, and a patch's corner by a third of a pixel."""
_KEPT_VIEWS = 4


class Projection:
    """One pose at one pyramid level."""

    def __init__(self, model: Model, observation: Observation, level: int, crop_from_model: Pose) -> None:
        self.model, self.level, self.pose, self.focal = model, level, crop_from_model, observation.focal(level)
        self.depth = model.depth(crop_from_model, self.focal, observation.size(level))
        self._views: dict[KeyView, tuple[Floats, Mask, Templates]] = {}

    def serves(self, crop_from_model: Pose, focal: float) -> bool:
        """Whether the model looks nearly the same at another pose, in another crop."""
        return _change(self.pose, self.focal, crop_from_model, focal) < _REUSE[self.level]

    @cached_property
    def edges(self) -> EdgePoints:
        """Samples of the outline and the inner edges."""
        return self.model.edges.sample(self.pose, self.focal, self.depth, _EDGE_SPACING[self.level])

    def redrawn(self, view: KeyView) -> tuple[Floats, Mask, Templates]:
        """A view's colours at this projection's own pose, where they are known, and their patches."""
        if view not in self._views:
            if len(self._views) == _KEPT_VIEWS:
                del self._views[next(iter(self._views))]
            expected, known = view.redraw(self.pose, self.focal, self.depth, self.level, self.model.diameter)
            self._views[view] = (
                expected,
                known,
                cut_templates(expected, known, self.depth, self.pose, self.focal, _PATCHES[self.level]),
            )
        self._views[view] = found = self._views.pop(view)  # the least recently used is the first to go
        return found


@kernel
def _change(a: Pose, focal_a: float, b: Pose, focal_b: float) -> float:
    """The turn, the change of size, or the change of viewing direction: whichever is largest."""
    bearing = math.hypot(a[0, 3] / a[2, 3] - b[0, 3] / b[2, 3], a[1, 3] / a[2, 3] - b[1, 3] / b[2, 3])
    return max(angle_between(a, b), abs(focal_a * b[2, 3] / (focal_b * a[2, 3]) - 1), 2 * bearing)
