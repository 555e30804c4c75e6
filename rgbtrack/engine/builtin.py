"""The engine that needs no weights: outline, appearance and motion in one solve, coarse to fine."""

from collections.abc import Sequence

import numpy as np

from rgbtrack.appearance.evidence import Evidence
from rgbtrack.appearance.model import AppearanceModel
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.depth import at_measured_distance
from rgbtrack.engine.motion import slide
from rgbtrack.engine.outline import outline_matches
from rgbtrack.engine.score import score_pose
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.solver import solve
from rgbtrack.engine.surface import surface_matches
from rgbtrack.settings import Settings

_LEVELS = {
    Effort.ROUGH: (2, 2, 1),
    Effort.FINE: (1, 1, 1, 0, 0),
    Effort.FOLLOW: (2, 1, 1, 0, 0, 0),
    Effort.STEADY: (0,),
}
_SLACK = (0.04, 0.08, 0.2)
"""Radians and diameters that one solve at each level is expected to move."""
_MOTION_WEIGHT = (0.1, 1.0, 1.5)
"""The last frame leads while the pose is far off, and yields at the end to the cues that cannot drift."""
_KEY_VIEW_WEIGHT = 0.3
"""Of a plain object, whose shading slides as it turns. A pattern doubles it."""
_FILE_WEIGHT = 3.0


class BuiltinEngine:
    """See `PoseEngine`. All that it remembers is in the `AppearanceModel`."""

    def __init__(self, appearance: AppearanceModel, settings: Settings) -> None:
        self._appearance, self._model = appearance, appearance.model

    def refine(self, observation: Observation, poses: Sequence[Pose], effort: Effort) -> list[Pose]:
        """Each pose moved to fit the frame."""
        crop = observation.crop
        return [crop.out_of(self._refine(observation, crop.into(pose), effort)) for pose in poses]

    def score(self, observation: Observation, poses: Sequence[Pose], effort: Effort) -> Floats:
        """See `score_pose`."""
        return np.array(
            [score_pose(self._appearance, observation, observation.crop.into(p), effort is Effort.ROUGH) for p in poses]
        )

    def learn(self, evidence: Evidence) -> None:
        """Nothing to do: the `AppearanceModel` holds it all."""

    def _refine(self, observation: Observation, pose: Pose, effort: Effort) -> Pose:
        appearance, model = self._appearance, self._model
        foreground = observation.masks or appearance.foreground(observation)
        moving = effort is Effort.FOLLOW or (effort is Effort.STEADY and appearance.key_view(pose) is None)
        recent = appearance.recent_view(pose) if moving else None
        if recent and effort is Effort.FOLLOW:
            pose = slide(appearance.projection(observation, 2, pose, exact=True), observation, recent)
        for step, level in enumerate(_LEVELS[effort]):
            projection, search = appearance.projection(observation, level, pose), 2 if step == 0 and level else 0
            matches = [outline_matches(projection, observation, pose, foreground[level])]
            if recent:
                matches.append(surface_matches(projection, observation, pose, recent, _MOTION_WEIGHT[level], search))
            if level == 0 or (level == 1 and effort is not Effort.ROUGH and step != 1):
                for view in appearance.lasting_views(pose):
                    weight = _FILE_WEIGHT if view.is_rendered else _KEY_VIEW_WEIGHT * (1 + view.colourfulness)
                    matches.append(surface_matches(projection, observation, pose, view, weight, search))
            pose = solve(
                pose, matches, observation.focal(level), observation.size(level), model.diameter, _SLACK[level]
            )
        if observation.frame.depth is not None and effort is not Effort.ROUGH:
            return at_measured_distance(model, observation, pose)
        return pose
