"""Which part of a silhouette shows the object, and which a hand or whatever else is in front of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.appearance.colours import colour_bins, histogram
from rgbtrack.appearance.morphology import grow, parts_touching, shrink
from rgbtrack.arrays import Floats, Image, Integers, Mask
from rgbtrack.compiled import kernel
from rgbtrack.geometry.crop import CROP_SIZE, Crop
from rgbtrack.geometry.region import Region
from rgbtrack.refine.approach import Approach
from rgbtrack.render.model import Model
from rgbtrack.render.renderer import Rendering

_WITNESS, _COLOURS, _WAY_IN, _PATTERN, _DEPTH, _START = 2.1, 0.6, 1.5, 2.2, -3.4, 1.7
"""Log-odds of a pixel's being visible, for one unit of each cue. They lean towards hidden: in a training set, a finger
that is labelled as the object does more harm than a gap."""
_ON_IT = 0.35
"""The least share of a mask that must lie on the silhouette for the mask to say what hides it."""
_UNSEEN, _SURROUNDINGS = 2e-5, 0.1
"""The share of a colour that was never seen, and how much the surroundings count among what may come in front."""
_BESIDE = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_DEEP = 25.0
"""Pixels from the outline."""


@dataclass(frozen=True, eq=False)
class _View:
    """A frame in the usual crop, with the mesh drawn on it."""

    crop: Crop
    picture: Image
    bins: Integers
    inside: Mask
    drawn: Rendering
    silhouette: Mask
    """As far as it lies in the frame."""

    @staticmethod
    def of(model: Model, approach: Approach) -> "_View":
        close_up, near = approach.close_up, approach.close_up.crop
        crop = Crop.around(near.camera, approach.selected.pose[:3, 3], model.diameter)
        picture, inside = _rescaled(close_up.picture, near, crop), _rescaled_mask(close_up.inside, near, crop)
        drawn = model.renderer.render(crop.pinhole, [crop.into(approach.pose)])[0]
        return _View(crop, picture, colour_bins(picture), inside, drawn, drawn.silhouette & inside)


@dataclass(frozen=True, eq=False)
class Testimony:
    """What the witness's mask says on a key frame."""

    frame: int
    votes: Floats
    """On the crop: 1 where the object shows, −1 where it is hidden."""
    colours: tuple[Floats, Floats] | None = None
    """Histograms of the object's, and of those that are in front of it or may come to be. None if it is not seen."""

    @staticmethod
    def of(model: Model, approach: Approach) -> "Testimony | None":
        """With no mask, or one that is mostly of something else, it says nothing unless tracking has missed too."""
        selected, unseen = approach.selected, np.full((CROP_SIZE, CROP_SIZE), -1, np.float32)
        denial = Testimony(selected.frame, unseen) if selected.is_missed else None
        if not (packed := selected.packed_witnessed):
            return denial
        view, mask = _View.of(model, approach), Region.unpack(packed)
        silhouette, marked = view.silhouette, view.crop.coverage(mask) > 0.5
        shown = marked & silhouette
        if np.count_nonzero(shown) <= _ON_IT * np.count_nonzero(marked):
            return denial
        covered = shrink(~shown, 2) & shrink(silhouette, 1)  # a mask's rim is not exact
        foreign = histogram(view.bins, covered) * (np.count_nonzero(covered) / np.count_nonzero(silhouette))
        foreign += _SURROUNDINGS * histogram(view.bins, grow(silhouette, 10) & ~grow(silhouette, 2) & view.inside)
        votes = shown.astype(np.float32) - (grow(covered, 2) & silhouette & ~shown)
        return Testimony(selected.frame, votes, (histogram(view.bins, shrink(shown, 1)), foreign))


class Witnessed:
    """What is known of the frames between two key frames."""

    def __init__(self, sides: Sequence[Testimony], recent: Sequence[tuple[Floats, Floats]]) -> None:
        """`sides` say where the object shows, and the `recent` testimonies' colours which are its own."""
        self._sides, self._colours = sides, None
        if any(said.colours for said in sides):
            own, foreign = np.mean(recent, axis=0) + _UNSEEN
            self._colours = np.log(own / foreign).clip(-4, 4).astype(np.float32)

    def hidden_part(self, model: Model, approach: Approach) -> tuple[Mask, Mask]:
        """On the close-up, with a margin past the outline: all of it, and what is more than a faint edge's sliver."""
        if self._colours is None or any(s.frame == approach.selected.frame and not s.colours for s in self._sides):
            return np.ones_like(approach.clear), np.ones_like(approach.clear)
        view = _View.of(model, approach)
        nearness = [1 / (abs(said.frame - approach.selected.frame) + 1e-3) for said in self._sides]
        votes = np.average([said.votes for said in self._sides], 0, nearness).astype(np.float32)
        hidden = _hidden(view, votes, self._colours.take(view.bins), model.is_patterned)
        whole, thick = (
            _rescaled_mask(part | (grow(part, 3) & ~view.silhouette), view.crop, approach.close_up.crop)
            for part in (hidden, hidden & grow(shrink(hidden, 2), 3))
        )
        return whole, thick


def _rescaled(values: Image, source: Crop, crop: Crop) -> Image:
    """An array of one crop, as another that faces the same way has it."""
    scale = crop.focal / source.focal
    if scale < 0.5:
        values = cv2.GaussianBlur(values, (0, 0), 0.4 / scale)
    shift = (crop.size - 1 - scale * (source.size - 1)) / 2
    return cv2.warpAffine(values, np.array([[scale, 0, shift], [0, scale, shift]]), (crop.size, crop.size))


def _rescaled_mask(mask: Mask, source: Crop, crop: Crop) -> Mask:
    return _rescaled(mask * np.uint8(255), source, crop) > 127


def _hidden(view: _View, votes: Floats, colours: Floats, is_patterned: bool) -> Mask:
    silhouette = view.silhouette
    if not silhouette.any():
        return silhouette
    cues = _WITNESS * votes + _COLOURS * colours
    if is_patterned:
        cues[silhouette] += _PATTERN * _like_the_file(view, votes)
    softened = np.sqrt(cv2.GaussianBlur(view.picture, (0, 0), 0.6) + np.float32(10))
    way_in = np.log(_cheapest_ways(softened, grow(silhouette, 2)) + np.float32(0.1)).clip(-3, 2)
    depth = np.sqrt(cv2.distanceTransform(silhouette.view(np.uint8), cv2.DIST_L2, 3).clip(max=_DEEP) / _DEEP)
    hidden = silhouette & (_START + _blurred(cues, silhouette, 1.2) + _WAY_IN * way_in + _DEPTH * depth < 0)
    # What hides the object reaches in from outside, and its own rim is blurred into the object's colours.
    hidden = parts_touching(hidden, ~shrink(silhouette, 2))
    return hidden | cv2.dilate((hidden & grow(shrink(hidden, 2), 5)).view(np.uint8), _BESIDE).view(bool)


def _blurred(values: Floats, where: Mask, pixels: float) -> Floats:
    weights = where.astype(np.float32).reshape(where.shape + (1,) * (values.ndim - 2))
    totals = cv2.GaussianBlur(weights, (0, 0), pixels).reshape(weights.shape)
    return cv2.GaussianBlur(values * weights, (0, 0), pixels) / (totals + np.float32(1e-4))


def _like_the_file(view: _View, votes: Floats) -> Floats:
    """For the silhouette's pixels: how well the file's colours explain each, under the light that fits most."""
    where = view.silhouette
    filed = np.log(_blurred(view.drawn.colour.astype(np.float32), where, 1.2)[where] + 20)
    terms = np.column_stack([filed, view.drawn.normals[where], np.ones(len(filed))])
    seen = np.log(cv2.GaussianBlur(view.picture, (0, 0), 0.8)[where] + np.float32(20))
    trusted, squared = votes[where] > 0, np.zeros(len(seen))
    for _ in range(3):
        weights = trusted / (1 + squared / 6) + 0.01
        weighed = terms.T * weights
        left = seen - terms @ np.linalg.solve(weighed @ terms + 1e-3 * np.eye(7), weighed @ seen)
        spread = (left.T * weights) @ left / weights.sum() + 1e-4 * np.eye(3)
        squared = np.einsum("ni,ni->n", left @ np.linalg.inv(spread), left)
    return 1.3 - np.log1p(squared)


@kernel
def _cheapest_ways(picture: Floats, within: Mask) -> Floats:
    """To each pixel from outside, paying for every change of colour. A finger is a smooth way in; an outline is not."""
    size = len(within)
    costs = np.where(within, np.float32(1e3), np.float32(0))
    for sweep in range(4):
        step = 1 - 2 * (sweep % 2)
        first, stop = (1, size - 1) if step > 0 else (size - 2, 0)
        for y in range(first, stop, step):
            for x in range(first, stop, step):
                if within[y, x]:
                    for v, u in ((y, x - step), (y - step, x - 1), (y - step, x), (y - step, x + 1)):
                        change = 0.0
                        for k in range(3):
                            change += (picture[y, x, k] - picture[v, u, k]) ** 2
                        costs[y, x] = min(costs[y, x], costs[v, u] + 3 * change + 0.03)
    return costs
