"""Measures how a frame bears out a pose. The judge decides what the measurements mean."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.lines import find_crossings
from rgbtrack.appearance.look import Look
from rgbtrack.appearance.morphology import grow, shrink
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.occlusion import Comparison, find_foreign, find_hidden
from rgbtrack.appearance.patches import align_patches
from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import angle_between

_PATCHES = 70
_CLEAR_EDGE = 0.4
_SAME_LIGHT = math.radians(40)
"""A turn against the camera after which the shading of a plain object is no longer that of a key view."""


@dataclass(frozen=True)
class Agreement:
    """How well one source of expected appearance matched."""

    share: float = 0.0
    """0 to 1, among the patches that are not hidden."""
    weight: float = 0.0
    """The number of full-contrast patches that had a say."""
    firmness: float = 0.0
    """0 to 1: how surely a mismatch means a wrong pose, and not other light."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Arrays are of the observation's finest level."""

    observation: Observation
    camera_from_model: Pose
    depth: Floats
    visible: Mask
    hidden: Mask
    """The part of the silhouette that something covers."""
    clean: Mask
    """The visible part less anything unexpected, such as a highlight: what may be learned."""
    visible_share: float
    """Of the whole silhouette, counting what lies outside the frame as not visible."""
    outline: float
    """The share of the visible outline that lies on an edge between the object's colours and others."""
    outline_seen: float
    """The share of the outline that is visible."""
    spill: float
    """The share of the visible outline beyond which the object seems to go on."""
    key_view: Agreement
    file: Agreement
    """Its firmness is the share that the file's pattern usually reaches in this footage."""
    recent: Agreement

    @property
    def silhouette(self) -> Mask:
        """Where the mesh projects."""
        return self.depth > 0

    def visible_region(self) -> Region | None:
        """The visible part in the real picture."""
        return self.observation.crop.to_region(self.visible)

    def as_key_view(self) -> KeyView:
        """The visible part of the object, to be remembered."""
        crop = self.observation.crop
        depth = self.depth * shrink(self.visible & ~grow(self.hidden, 2), 1)
        pose = crop.into(self.camera_from_model)
        return KeyView(pose, crop.focal, self.observation.pictures, depth, self.visible_share)


def gather_evidence(look: Look, observation: Observation, camera_from_model: Pose) -> Evidence:
    """Compare the outline and every known appearance with the frame, and work out what is hidden."""
    model, focal, picture, usable = look.model, observation.focal(0), observation.pictures[0], observation.usable[0]
    pose = observation.crop.into(camera_from_model)
    depth = model.depth(pose, focal, observation.size(0))
    silhouette = depth > 0
    foreground = look.foreground(observation)[0]

    def compare(view: KeyView | None) -> Comparison | None:
        if view is None:
            return None
        expected, known = view.redraw(pose, focal, core, 0, model.diameter)
        return Comparison(expected, known & usable, align_patches(expected, known, picture, usable, _PATCHES))

    core = depth * shrink(silhouette, 1)
    key_view = look.key_view(pose)
    by_key, by_recent = compare(key_view), compare(look.recent_view(pose))
    by_file = compare(look.file_view(pose) if look.trusts_file else None)

    edges = model.edges.sample(pose, focal, depth, 3.0)
    crossings = find_crossings(edges, picture, foreground, usable, 6)
    support = np.minimum(crossings.strengths / _CLEAR_EDGE, 1) * np.clip(2 - abs(crossings.offsets) / 2, 0, 1)
    lines, support = edges.lines[edges.outer & crossings.usable], support[edges.outer & crossings.usable]
    rim = np.rint(lines[:, :2] - 2 * lines[:, 2:]).astype(int)

    if observation.masks is not None:
        foreign = shrink(silhouette & usable & ~observation.mask, 2)
        hidden = grow(foreign, 3) & silhouette
    else:
        foreign = find_foreign(silhouette & usable, picture, foreground, [c for c in (by_key, by_recent) if c])
        hidden = find_hidden(foreign, silhouette, rim, support)
    hidden |= silhouette & observation.inside & ~usable
    visible = silhouette & usable & ~hidden

    seen = ~hidden[rim[:, 1], rim[:, 0]]
    x, y = np.clip(np.rint(lines[:, :2] + 5 * lines[:, 2:]), 0, len(depth) - 1).astype(int).T
    spilt = (cv2.blur(foreground, (3, 3))[y, x] > 0.75) & ~silhouette[y, x] & usable[y, x] & (support < 0.5)
    count = max(np.count_nonzero(seen), 1)
    firmness = 0.0
    if key_view:
        firmness = max(key_view.colourfulness, 1 - angle_between(key_view.crop_from_model, pose) / _SAME_LIGHT)
    return Evidence(
        observation,
        camera_from_model,
        depth,
        visible,
        hidden,
        clean=visible & ~grow(foreign, 3),
        visible_share=np.count_nonzero(visible) / max(np.count_nonzero(silhouette), 1),
        outline=float(support[seen].sum() / count),
        outline_seen=count / max(np.count_nonzero(edges.outer), 1),
        spill=np.count_nonzero(spilt & seen) / count,
        key_view=_agreement(by_key, visible, firmness),
        file=_agreement(by_file, visible, look.file_agreement),
        recent=_agreement(by_recent, visible, 0.0),
    )


def _agreement(comparison: Comparison | None, visible: Mask, firmness: float) -> Agreement:
    if comparison is None:
        return Agreement()
    patches = comparison.patches
    x, y = patches.pixels.astype(int).T
    weights = patches.weights * visible[y, x]
    return Agreement(float(weights @ patches.qualities / (weights.sum() + 1e-9)), float(weights.sum()), firmness)
