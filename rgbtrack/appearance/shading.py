"""How well a mesh's form and colours explain a picture, under whatever light fits best."""

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Mask
from rgbtrack.render.renderer import Rendering

_DETAIL = 11
"""Pixels. Slower changes are left out, since any pose can explain those."""


def shading_agreement(rendering: Rendering, picture: Image, where: Mask) -> float:
    """0 to 1: the share of log colour over `where` that log albedo and a linear function of the normal explain."""
    x, y, width, height = cv2.boundingRect(where.view(np.uint8))
    if np.count_nonzero(where) < 60:
        return 0.0
    box = np.s_[y : y + height, x : x + width]
    where = where[box]
    weights = where.astype(np.float32)[..., None]
    coverage = cv2.blur(weights, (_DETAIL, _DETAIL)).reshape(height, width)[where, None]

    def detail(values: Floats) -> Floats:
        return values[where] - cv2.blur(values * weights, (_DETAIL, _DETAIL))[where] / coverage

    def smooth(values: Floats) -> Floats:
        covered = rendering.silhouette[box].astype(np.float32)
        return cv2.GaussianBlur(values, (3, 3), 0) / (cv2.GaussianBlur(covered, (3, 3), 0)[..., None] + 1e-6)

    seen = detail(np.log(picture[box] + np.float32(30))).ravel()
    seen = np.tanh(seen / (2 * np.abs(seen).mean() + 0.01))  # highlights and holes must not outvote the rest
    albedo = detail(np.log(smooth(rendering.colour[box].astype(np.float32)) + 30)).ravel()
    form = np.repeat(detail(smooth(rendering.normals[box])), 3, axis=0)
    for terms in (np.column_stack([albedo, form]), form):
        moments = terms.T @ seen
        fit = np.linalg.solve(terms.T @ terms + 1e-4 * len(seen) * np.eye(terms.shape[1]), moments)
        if fit[0] >= 0:  # a negative of the mesh's colours is no agreement
            break
    return float(max(fit @ moments, 0) / (seen @ seen + 1e-9))
