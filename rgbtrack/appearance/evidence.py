"""Measures how a frame bears out a pose. The judge decides what the measurements mean."""

from dataclasses import dataclass

import cv2
import numpy as np

from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.lines import find_crossings
from rgbtrack.appearance.look import Look
from rgbtrack.appearance.morphology import grow, parts_touching, shrink
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.patches import Patches, align_patches
from rgbtrack.arrays import Floats, Mask, Pose

_PATCHES = 70
_HIDDEN_BELOW = 0.3
"""The local mean probability of the object's colours, under which something else is in front."""
_FULL_CONTRAST = 10.0
"""Grey levels. A fainter patch has a smaller say."""


@dataclass(frozen=True)
class Agreement:
    """How well one source of expected appearance matched."""

    share: float = 0.0
    """0 to 1, among the patches that are not hidden."""
    weight: float = 0.0
    """The number of full-contrast patches that had a say."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Arrays are of the observation's finest level."""

    observation: Observation
    camera_from_model: Pose
    depth: Floats
    visible: Mask
    hidden: Mask
    """The part of the silhouette that something covers."""
    visible_share: float
    """Of the whole silhouette, counting what lies outside the frame as not visible."""
    outline: float
    """The share of the visible outline that lies on an edge between the object's colours and others."""
    outline_seen: float
    """The share of the outline that is visible."""
    spill: float
    """The share of the visible outline beyond which the object seems to go on."""
    key_view: Agreement
    recent: Agreement
    file: Agreement

    @property
    def silhouette(self) -> Mask:
        """Where the mesh projects."""
        return self.depth > 0

    def as_key_view(self) -> KeyView:
        """The visible part of the object, to be remembered."""
        crop = self.observation.crop
        depth = self.depth * shrink(self.visible & ~grow(self.hidden, 2), 1)
        pose = crop.into(self.camera_from_model)
        return KeyView(pose, crop.focal, self.observation.pictures, depth, self.visible_share)


def gather_evidence(look: Look, observation: Observation, camera_from_model: Pose) -> Evidence:
    """Compare the outline and every known appearance with the frame, and work out what is hidden."""
    model, focal, picture, inside = look.model, observation.focal(0), observation.pictures[0], observation.inside
    pose = observation.crop.into(camera_from_model)
    depth = model.depth(pose, focal, observation.size(0))
    silhouette = depth > 0
    foreground = look.foreground(observation)[0]

    views = (look.key_view(pose), look.recent_view(pose), look.file_view(pose) if look.trusts_file else None)
    core = depth * shrink(silhouette, 1)
    patches = [
        view and align_patches(*view.redraw(pose, focal, core, 0, model.diameter), picture, inside, _PATCHES)
        for view in views
    ]
    edges = model.edges.sample(pose, focal, depth, 3.0)
    crossings = find_crossings(edges, picture, foreground, inside, 6)
    on_edge = np.clip(crossings.strengths / 0.3, 0, 1) * np.clip(2 - abs(crossings.offsets) / 2, 0, 1)

    if observation.masks is not None:
        hidden = grow(shrink(silhouette & (observation.masks[0] < 0.5) & inside, 2), 3) & silhouette
    else:
        hidden = _find_hidden(silhouette & inside, foreground, [found for found in patches if found])
    visible = silhouette & inside & ~hidden

    x, y = np.rint(edges.lines[:, :2] - 2 * edges.lines[:, 2:]).astype(int).T
    seen = edges.outer & crossings.usable & ~hidden[y, x]
    x, y = np.clip(np.rint(edges.lines[:, :2] + 5 * edges.lines[:, 2:]), 0, len(depth) - 1).astype(int).T
    spilt = (cv2.blur(foreground, (3, 3))[y, x] > 0.75) & ~silhouette[y, x] & inside[y, x] & (on_edge < 0.5)
    count = max(np.count_nonzero(seen), 1)
    return Evidence(
        observation,
        camera_from_model,
        depth,
        visible,
        hidden,
        np.count_nonzero(visible) / max(np.count_nonzero(silhouette), 1),
        float(on_edge[seen].sum() / count),
        count / max(np.count_nonzero(edges.outer), 1),
        np.count_nonzero(spilt & seen) / count,
        *(_agreement(found, visible) if found else Agreement() for found in patches),
    )


def match_quality(patches: Patches) -> Floats:
    """0 to 1 for each patch: alike, and where it was expected."""
    return np.clip((patches.correlations - 0.45) / 0.3, 0, 1) * np.clip(2 - patches.misfits / 1.75, 0, 1)


def _agreement(patches: Patches, visible: Mask) -> Agreement:
    x, y = patches.pixels.astype(int).T
    weights = np.minimum(patches.contrasts / _FULL_CONTRAST, 1) * visible[y, x]
    return Agreement(float(weights @ match_quality(patches) / (weights.sum() + 1e-9)), float(weights.sum()))


def _find_hidden(silhouette: Mask, foreground: Floats, patch_sets: list[Patches]) -> Mask:
    """Stretches of foreign colour that reach in from the outline, and in which no known pattern is found."""
    matched = np.zeros(silhouette.shape, bool)
    for patches in patch_sets:
        good = (match_quality(patches) > 0.9) & (patches.correlations > 0.85)
        x, y = patches.pixels[good].astype(int).T
        matched[y, x] = True
    weights = silhouette.astype(np.float32)
    foreign = cv2.blur(foreground * weights, (5, 5)) < _HIDDEN_BELOW * cv2.blur(weights, (5, 5))
    hidden = shrink((foreign & ~grow(matched, 5)) | ~silhouette, 2) & shrink(silhouette, 2)
    return grow(parts_touching(hidden, ~shrink(silhouette, 4)), 3) & silhouette
