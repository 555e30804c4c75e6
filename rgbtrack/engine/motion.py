"""The motion cue's first step: where the object, as the last frame showed it, has slid to."""

import numpy as np

from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.projection import Projection
from rgbtrack.arrays import Floats, Image, Mask, Pose
from rgbtrack.compiled import kernel

_REACH = 12
"""Pixels of the coarsest level: three eighths of a diameter."""
_WORST = 90.0
"""Summed grey levels. A pixel that differs more is simply another thing, so an occluder cannot drag the result."""
_COST_OF_DISTANCE = 0.02
"""The share by which a match must be better for each pixel that it lies from the prediction."""


def slide(projection: Projection, observation: Observation, view: KeyView) -> Pose:
    """The projection's pose, moved sideways to where `view` matches best."""
    pose, (expected, known, _) = projection.pose.copy(), projection.redrawn(view)
    costs = _costs(expected, known, observation.pictures[projection.level], observation.usable[projection.level])
    offsets = np.arange(-_REACH, _REACH + 1)
    costs = (costs + 1) * (1 + _COST_OF_DISTANCE * np.hypot(offsets, offsets[:, None]))
    row, column = divmod(int(np.argmin(costs)), len(offsets))
    if max(abs(offsets[row]), abs(offsets[column])) > 1:
        pose[:2, 3] += offsets[[column, row]] * pose[2, 3] / projection.focal
    return pose


@kernel
def _costs(expected: Floats, known: Mask, picture: Image, usable: Mask) -> Floats:
    """The mean capped difference at each shift. What cannot be seen counts as a middling match."""
    size, span = len(known), 2 * _REACH + 1
    planes = np.zeros((4, size + span, size + span), np.float32)
    for y in range(size):
        for x in range(size):
            for k in range(3):
                planes[k, y + _REACH, x + _REACH] = picture[y, x, k]
            planes[3, y + _REACH, x + _REACH] = usable[y, x]
    costs, count = np.zeros((span, span), np.float32), 1
    worst, unseen = np.float32(_WORST), np.float32(_WORST / 2)
    for y in range(size):
        for x in range(size):
            if not known[y, x]:
                continue
            count += 1
            red, green, blue = expected[y, x, 0], expected[y, x, 1], expected[y, x, 2]
            for v in range(span):
                r, g, b, seen = planes[0, y + v, x:], planes[1, y + v, x:], planes[2, y + v, x:], planes[3, y + v, x:]
                row = costs[v]
                for u in range(span):
                    difference = min(abs(r[u] - red) + abs(g[u] - green) + abs(b[u] - blue), worst)
                    row[u] += unseen + seen[u] * (difference - unseen)
    return costs / np.float32(count)
