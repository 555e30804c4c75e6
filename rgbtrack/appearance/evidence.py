"""Measures how a frame bears out a pose. The verifier decides what the measurements mean."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.lines import CHANCE_EDGE, Crossings, find_crossings
from rgbtrack.appearance.model import AppearanceModel
from rgbtrack.appearance.morphology import grow, shrink
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.occlusion import Comparison, find_foreign, find_hidden
from rgbtrack.appearance.patches import find_patches
from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.compiled import kernel
from rgbtrack.geometry.region import Region

_REACH = 6


@dataclass(frozen=True)
class Agreement:
    """How well one source of expected appearance matched."""

    share: float = 0.0
    """0 to 1, among the patches that are not hidden."""
    weight: float = 0.0
    """The number of full-contrast patches that count."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Arrays are of the observation's finest level."""

    observation: Observation
    camera_from_model: Pose
    depth: Floats
    silhouette: Mask
    visible: Mask
    hidden: Mask
    """The part of the silhouette that something covers."""
    visible_share: float
    """Of the whole silhouette, counting what lies outside the frame as not visible."""
    outline: float
    """The share of the visible outline that lies on an edge between the object's colours and others."""
    exactness: float
    """The same with a tolerance of a pixel."""
    inner_edges: float
    """How much more often than by chance the visible inner edges lie on edges of the picture."""
    file: Agreement
    recent: Agreement
    matches: Floats
    """(N, 9), as the solver takes them: the edges and the file's pattern, where they show."""

    @cached_property
    def visible_region(self) -> Region | None:
        """The visible part in the real picture."""
        return self.observation.crop.to_region(self.visible)

    @cached_property
    def avoided(self) -> Mask:
        """What is hidden, with a margin."""
        return grow(self.hidden, 2)

    @cached_property
    def as_key_view(self) -> KeyView:
        """The visible part of the object, to be remembered."""
        crop = self.observation.crop
        depth = self.depth * shrink(self.visible & ~self.avoided, 1)
        return KeyView(crop.into(self.camera_from_model), crop.focal, self.observation.pictures, depth)


def gather_evidence(appearance: AppearanceModel, observation: Observation, camera_from_model: Pose) -> Evidence:
    """Compare the outline and every known view with the frame. What a given mask lacks is taken to be hidden."""
    focal, picture, usable = observation.focal(0), observation.pictures[0], observation.usable[0]
    pose = observation.crop.into(camera_from_model)
    projection = appearance.projection(observation, 0, pose, exact=True)
    depth = projection.depth
    silhouette, foreground = depth > 0, appearance.foreground(observation)[0]

    def compare(view: KeyView | None) -> Comparison | None:
        if view is None:
            return None
        expected, known, templates = projection.redrawn(view)
        return Comparison(expected, known, find_patches(templates, pose, focal, picture, usable))

    by_recent, by_file = compare(appearance.recent_view(pose)), compare(appearance.file_view(pose))
    crossings = find_crossings(projection.edges, pose, focal, picture, foreground, usable, _REACH)

    if observation.masks is not None:
        hidden = grow(shrink(silhouette & usable & ~observation.mask, 2), 3) & silhouette
    else:
        known = [comparison for comparison in (compare(appearance.key_view(pose)), by_recent) if comparison]
        foreign = find_foreign(silhouette & usable, picture, foreground, known)
        hidden = find_hidden(foreign, silhouette, *_rim(crossings, projection.edges.outer))
    if usable is not observation.inside:
        hidden = hidden | (silhouette & observation.inside & ~usable)
    visible = np.greater(silhouette & usable, hidden)

    shown = ~hidden[tuple(np.rint(crossings.rows[:, :2] - 2 * crossings.rows[:, 2:4]).astype(int).T[::-1])]
    return Evidence(
        observation,
        camera_from_model,
        depth,
        silhouette,
        visible,
        hidden,
        np.count_nonzero(visible) / (np.count_nonzero(silhouette) or 1),
        *_tally_edges(crossings.rows, projection.edges.outer, hidden),
        file=_agreement(by_file, visible),
        recent=_agreement(by_recent, visible),
        matches=np.concatenate([crossings.matches[shown], *([by_file.patches.matches] if by_file else [])]),
    )


def _rim(crossings: Crossings, outer: Mask) -> tuple[Floats, Floats]:
    """Pixels just inside the outline, and its support. A newly shown face has an edge, but not the known colours."""
    rows = crossings.rows[outer & (crossings.rows[:, 4] > 0)]
    return np.rint(rows[:, :2] - 2 * rows[:, 2:4]).astype(int), np.maximum(rows[:, 5], rows[:, 7])


def _agreement(comparison: Comparison | None, visible: Mask) -> Agreement:
    if comparison is None:
        return Agreement()
    patches = comparison.patches
    return Agreement(*_tally_patches(patches.pixels, patches.qualities, patches.weights, visible))


@kernel
def _tally_patches(pixels: Floats, qualities: Floats, weights: Floats, visible: Mask) -> tuple[float, float]:
    agreeing = total = 0.0
    for n in range(len(pixels)):
        if visible[int(pixels[n, 1] + 0.5), int(pixels[n, 0] + 0.5)]:
            agreeing, total = agreeing + weights[n] * qualities[n], total + weights[n]
    return agreeing / (total + 1e-9), total


@kernel
def _tally_edges(rows: Floats, outer: Mask, hidden: Mask) -> tuple[float, float, float]:
    """`Evidence`'s outline, exactness and inner edges."""
    support = exact = seen = inner = inner_exact = 0.0
    for n in range(len(rows)):
        x, y, nx, ny = rows[n, 0] + 0.5, rows[n, 1] + 0.5, rows[n, 2], rows[n, 3]
        if rows[n, 4] == 0 or hidden[int(y - 2 * ny), int(x - 2 * nx)]:
            continue
        if not outer[n]:
            inner, inner_exact = inner + 1, inner_exact + rows[n, 6] - CHANCE_EDGE
            continue
        seen, support, exact = seen + 1, support + rows[n, 5], exact + rows[n, 6]
    count = max(seen, 1)
    return support / count, exact / count, inner_exact / (inner + 10)
