"""An object's examples as DINOv2 sees them: where a frame is like them, and how like them a mask is."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image, Mask
from rgbtrack.find.examples import SCENE, SIDE, Cutting, Example, Examples
from rgbtrack.verify.features import PATCH, describe, load_dinov2

_ON_IT, _OFF_IT = 0.6, 0.01
"""Shares of a patch that the object covers."""
_BACKGROUND = 0.5
"""How much it counts against a patch that it is like what lay around the object."""
_SIDES, _PATCHES = (644, 1120), 3.0
"""The least and the most pixels along a frame that DINOv2 sees, and the patches that an object should span."""
_HUES, _HUE_REACH = 36, 2
"""Bins around the colour circle, and those by which another light or camera may shift a hue."""
_PALE, _VIVID = 0.15, 0.4
"""The saturations from which a pixel begins to have a hue, and wholly has one."""
_COLOURLESS = 0.1
"""Added to the share of pixels that have a hue, so that a few tinted ones on a grey thing count for little."""


class Likeness(NamedTuple):
    """How like the examples a thing is, each from 0 to 1."""

    features: float
    colours: float
    hues: float
    """The share of its hues that the object has too. A highlight gives any two things a colour in common."""


@lru_cache(1)
def whole_dinov2(name: str, device: str) -> Any:
    """With all its layers, which put the peak on the object in nine frames of ten. Six do in two of three."""
    return load_dinov2(name, device, None)


def patches_of(network: Any, image: Image, longer_side: float) -> Floats:
    """(rows, columns, features) of a whole picture at that size."""
    rows, columns = (max(round(longer_side * side / max(image.shape[:2]) / PATCH), 1) for side in image.shape[:2])
    return describe(network, [image], (columns * PATCH, rows * PATCH))[0, 1:].reshape(rows, columns, -1)


class Gallery:
    """The features of one object's examples."""

    def __init__(self, network: Any, examples: Examples, drawn: Sequence[Example]) -> None:
        self.network, views, seen = network, [*examples.seen, *drawn], 2 * len(examples.seen)
        self.side = float(np.clip(_PATCHES * PATCH / examples.size, *_SIDES))
        """The pixels along a frame at which to look for it."""
        cuttings = [cutting for view in views for cutting in (view.close, view.wide)]
        patches = describe(network, [cutting.image for cutting in cuttings], (SIDE, SIDE))[:, 1:]
        self._own = patches[np.array([_on_it(cutting.mask) for cutting in cuttings])]
        others = [patches[:seen][np.array([_shares(cutting.mask) < _OFF_IT for cutting in cuttings[:seen]])]]
        for scene in examples.scenes:
            grid = patches_of(network, scene.image, SCENE)
            others.append(grid.reshape(-1, grid.shape[2])[_shares(scene.mask, grid.shape[1::-1]) == 0])
        self._others = np.vstack(others)
        self._wholes, parts = self._alone([view.close for view in views])
        self._parts, self._colours = np.vstack(parts), [view.close.colours for view in views]
        hues = np.max([_hues(view.close) for view in views], axis=0)
        self._hues = 2 * sum(np.roll(hues, shift) for shift in range(-_HUE_REACH, _HUE_REACH + 1))

    def heat(self, patches: Floats) -> Floats:
        """How like the object each of `patches_of` is, and unlike its surroundings."""
        flat = patches.reshape(-1, patches.shape[2])
        heat = (flat @ self._own.T).max(axis=1) - _BACKGROUND * (flat @ self._others.T).max(axis=1, initial=0)
        return cv2.GaussianBlur(heat.reshape(patches.shape[:2]), (0, 0), 0.6)

    def likeness(self, cuttings: Sequence[Cutting]) -> list[Likeness]:
        """Of what each close cutting shows."""
        found = []
        for cutting, whole, parts in zip(cuttings, *self._alone(cuttings), strict=True):
            features = ((self._wholes @ whole).max() + (parts @ self._parts.T).max(axis=1).mean()) / 2
            own, hues = cutting.colours, _hues(cutting)
            colours = max(own.likeness(known) + known.likeness(own) for known in self._colours) / 2
            foreign = np.maximum(hues - self._hues, 0).sum() / (hues.sum() + _COLOURLESS)
            found.append(Likeness(float(features), colours, float(1 - foreign)))
        return found

    def _alone(self, cuttings: Sequence[Cutting]) -> tuple[Floats, list[Floats]]:
        """With no surroundings: a vector for each thing as a whole, and those of its patches."""
        tokens = describe(self.network, [cutting.alone for cutting in cuttings], (SIDE, SIDE))
        return tokens[:, 0], [own[1:][_on_it(cutting.mask)] for own, cutting in zip(tokens, cuttings, strict=True)]


def _shares(mask: Mask, grid: Sequence[int] = (SIDE // PATCH,) * 2) -> Floats:
    return cv2.resize(mask.astype(np.float32), grid, interpolation=cv2.INTER_AREA).ravel()


def _on_it(mask: Mask) -> Mask:
    """A thin thing fills no patch, so those count that it fills most."""
    shares = _shares(mask)
    return shares >= _ON_IT * shares.max()


def _hues(cutting: Cutting) -> Floats:
    """The share of its pixels that has each."""
    hue, saturation, value = cv2.cvtColor(cutting.image, cv2.COLOR_RGB2HSV)[cutting.mask].T.astype(float)
    weights = np.interp(saturation / 255 * value / (value + 30), (_PALE, _VIVID), (0, 1))
    return np.bincount((hue * _HUES // 180).astype(int) % _HUES, weights, _HUES) / max(len(hue), 1)
