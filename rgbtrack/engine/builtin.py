"""The engine that needs no weights: outline, appearance and motion in one solve, coarse to fine."""

from collections.abc import Sequence

import numpy as np

from rgbtrack.appearance.evidence import Evidence
from rgbtrack.appearance.key_view import KeyView
from rgbtrack.appearance.lines import find_crossings
from rgbtrack.appearance.look import Look
from rgbtrack.appearance.mask_fit import fit_mask
from rgbtrack.appearance.morphology import shrink
from rgbtrack.appearance.observation import Observation
from rgbtrack.appearance.patches import align_patches
from rgbtrack.appearance.shading import shading_agreement
from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.motion import slide
from rgbtrack.engine.outline import outline_matches
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.solver import solve
from rgbtrack.engine.stage import Stage
from rgbtrack.engine.surface import surface_matches
from rgbtrack.geometry.crop import square_pinhole
from rgbtrack.settings import Settings

_LEVELS = {Effort.ROUGH: (2, 2, 1), Effort.FINE: (1, 1, 1, 0, 0), Effort.FOLLOW: (2, 1, 1, 0, 0)}
_SLACK = (0.04, 0.08, 0.2)
"""Radians and diameters that one solve at each level is expected to move."""
_MOTION_WEIGHT = (0.2, 1.0, 1.5)
"""The last frame leads while the pose is far off, and yields at the end to the cues that cannot drift."""
_KEY_VIEW_WEIGHT = 0.6
_FILE_WEIGHT = 1.0


class BuiltinEngine:
    """See `PoseEngine`. All that it remembers is in the `Look`."""

    def __init__(self, look: Look, settings: Settings) -> None:
        self._look, self._model = look, look.model

    def refine(self, observation: Observation, poses: Sequence[Pose], effort: Effort) -> list[Pose]:
        """Each pose moved to fit the frame."""
        crop = observation.crop
        return [crop.out_of(self._refine(observation, crop.into(pose), effort)) for pose in poses]

    def score(self, observation: Observation, poses: Sequence[Pose], effort: Effort) -> Floats:
        """Agreement of outline, pattern and, where a mask is given, shading."""
        return np.array([self._score(observation, observation.crop.into(pose), effort) for pose in poses])

    def learn(self, evidence: Evidence) -> None:
        """Nothing to do: the tracker has taught the `Look`."""

    def _refine(self, observation: Observation, pose: Pose, effort: Effort) -> Pose:
        look, model = self._look, self._model
        foreground = observation.masks or look.foreground(observation)
        recent = look.recent_view(pose) if effort is Effort.FOLLOW else None
        for step, level in enumerate(_LEVELS[effort]):
            stage = Stage.of(model, observation, level, pose)
            if recent and step == 0:
                pose = slide(stage, recent)
                if not np.array_equal(pose, stage.crop_from_model):
                    stage = Stage.of(model, observation, level, pose)
            matches = [outline_matches(stage, foreground[level], observation.masks is not None)]
            if recent:
                matches.append(surface_matches(stage, recent, _MOTION_WEIGHT[level], 2 if step == 0 else 0))
            if level == 0 or (level == 1 and effort is not Effort.ROUGH and step != 1):
                search = 2 if step == 0 else 0
                matches += [surface_matches(stage, view, weight, search) for view, weight in self._views(pose)]
            pose = solve(pose, matches, stage.focal, len(stage.depth), model.diameter, _SLACK[level])
        return pose

    def _views(self, pose: Pose) -> list[tuple[KeyView, float]]:
        key_view = self._look.key_view(pose)
        views = [(key_view, _KEY_VIEW_WEIGHT)] if key_view else []
        return [*views, (self._look.file_view(pose), _FILE_WEIGHT)] if self._look.trusts_file else views

    def _score(self, observation: Observation, pose: Pose, effort: Effort) -> float:
        model, level = self._model, 1
        stage = Stage.of(model, observation, level, pose)
        usable = stage.usable
        if observation.masks is not None:
            mask = observation.masks[level] > 0.5
            score = fit_mask(stage.depth > 0, mask, usable).score
            usable = shrink(mask & usable, 1)
            if effort is Effort.ROUGH and score < -0.1:
                return score
            rendering = model.renderer.render(square_pinhole(stage.focal, len(mask)), [pose])[0]
            score += 1.2 * shading_agreement(rendering, stage.picture, usable & rendering.silhouette)
            if effort is Effort.ROUGH:
                return score
        else:
            edges = model.edges.sample(pose, stage.focal, stage.depth, 2.0)
            crossings = find_crossings(edges, stage.picture, self._look.foreground(observation)[level], usable, 4)
            support = crossings.strengths / (1 + crossings.offsets**2)
            score = 2 * support[edges.outer].sum() / (np.count_nonzero(edges.outer) + 5)
        agreements = [0.0]
        for view, _ in self._views(pose):
            expected, known = view.redraw(pose, stage.focal, stage.depth, level, model.diameter)
            patches = align_patches(expected, known, stage.picture, usable, 40)
            agreements.append(patches.weights @ patches.qualities / (patches.weights.sum() + 5))
        return float(score + 0.6 * max(agreements))
