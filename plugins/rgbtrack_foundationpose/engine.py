"""RefineNet and ScoreNet behind the pose-engine seam."""

import math
from collections.abc import Sequence

import numpy as np

from rgbtrack.appearance.evidence import Evidence
from rgbtrack.appearance.model import AppearanceModel
from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector
from rgbtrack.plugins import load_plugin
from rgbtrack.settings import Settings
from rgbtrack_foundationpose.networks import load_networks
from rgbtrack_foundationpose.pairs import PairBuilder, clean_depth

_ITERATIONS = {Effort.ROUGH: 2, Effort.FINE: 3}
"""Together, the five of a registration."""
_REFINER_CROP, _SCORER_CROP = (1.2, 0.001), (1.1, 0.1)
"""The crop's side in diameters, and the metres below which a point counts as missing."""
_LARGEST_TURN = math.radians(20)
_BATCH = 64
"""For the refiner. The scorer attends across hypotheses, so it gets them all at once."""


class FoundationPoseEngine:
    """See `PoseEngine`. Without depth, the observed points are zero, which is RGBTrack's change."""

    def __init__(self, appearance: AppearanceModel, settings: Settings) -> None:
        self._refiner, self._scorer = load_networks(settings.foundationpose_model, settings.device)
        self._pairs, self._radius = (
            PairBuilder(appearance.model, load_plugin("renderers", settings.renderer)),
            appearance.model.diameter / 2,
        )
        self._depth: tuple[Frame | None, Floats | None] = (None, None)

    def refine(self, observation: Observation, poses: Sequence[Pose], effort: Effort) -> list[Pose]:
        """A tracked frame takes one iteration, or two with depth."""
        poses = list(poses)
        for _ in range(_ITERATIONS.get(effort, 1 if observation.frame.depth is None else 2)):
            poses = [p for at in range(0, len(poses), _BATCH) for p in self._step(observation, poses[at : at + _BATCH])]
        return poses

    def score(self, observation: Observation, poses: Sequence[Pose], effort: Effort) -> Floats:
        """The scorer's logits."""
        return next(iter(self._scorer.run(*self._build(observation, poses, *_SCORER_CROP)).values())).ravel()

    def learn(self, evidence: Evidence) -> None:
        """The networks learn nothing from the footage."""

    def _step(self, observation: Observation, poses: Sequence[Pose]) -> list[Pose]:
        outputs = self._refiner.run(*self._build(observation, poses, *_REFINER_CROP))
        shifts, turns = (outputs["trans"], outputs["rot"]) if "rot" in outputs else outputs.values()
        return [
            make_pose(
                rotation_from_vector(np.tanh(turn.astype(float)) * _LARGEST_TURN).T @ pose[:3, :3],
                pose[:3, 3] + shift * self._radius,
            )
            for pose, shift, turn in zip(poses, shifts, turns, strict=True)
        ]

    def _build(
        self, observation: Observation, poses: Sequence[Pose], ratio: float, nearest: float
    ) -> tuple[Floats, Floats]:
        frame = observation.frame
        if self._depth[0] is not frame:
            self._depth = frame, None if frame.depth is None else clean_depth(frame.depth)
        return self._pairs.build(frame.image, self._depth[1], observation.crop.camera, poses, ratio, nearest)
