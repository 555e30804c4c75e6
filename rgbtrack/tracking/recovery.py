"""Where to look for an object that the prediction has missed, from cheap to dear."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from rgbtrack.appearance.observation import Observation
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.geometry.crop import Crop
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import make_pose, unit
from rgbtrack.tracking.depth_search import search_depth
from rgbtrack.tracking.hypotheses import propose_rotations
from rgbtrack.tracking.keypoints import KeypointFinder
from rgbtrack.tracking.registration import MASK_SHARE_OF_CROP, MIN_MASK_PIXELS
from rgbtrack.tracking.search import narrow, poses_around, settle_symmetry
from rgbtrack.tracking.target import Target

_HYPOTHESES, _FINALISTS = 40, 5
_DISTANCE_FACTOR = 5.0
"""A lost object is sought from this much nearer than it was, to this much further."""
_PATIENCE = 0.25
"""The wait between searches, as a share of the time that the search has been failing."""


class Recovery:
    """Proposes poses; the judge verifies each. It searches less often the longer it fails."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._keypoints = KeypointFinder(target)
        self._failing_since: float | None = None
        self._last_search = 0.0

    def rest(self) -> None:
        """The object is held, so the next loss is searched at once."""
        self._failing_since = None

    def is_due(self, time: float) -> bool:
        """Whether to search this frame. Frames that are skipped are filled in by tracking backwards."""
        if self._failing_since is None:
            self._failing_since = time
        else:
            wait = min(_PATIENCE * abs(time - self._failing_since), self._target.settings.search_interval)
            if abs(time - self._last_search) < wait:
                return False
        self._last_search = time
        return True

    def proposals(
        self, frame: Frame, predicted: Pose, last_good: Pose, masks: Sequence[Region], nearby: bool
    ) -> Iterator[tuple[str, Pose]]:
        """Refined poses with the name of their source. The caller stops when one is confirmed."""
        for source, pose in islice(self._search(frame, predicted, masks), 1 if nearby else None):
            if self._target.can_see(pose):
                yield source, settle_symmetry(self._target, self._target.observe(frame, pose), pose, last_good)

    def around(self, frame: Frame, predicted: Pose, masks: Sequence[Region]) -> Pose:
        """The best of the hypotheses around the predicted rotation, placed on the nearest mask."""
        start = self._moved_onto(predicted, masks) if masks else predicted
        poses = poses_around(start, self._target.settings.recovery_hypotheses)
        return narrow(self._target.engine, self._target.observe(frame, start), poses, 3)[0].pose

    def _search(self, frame: Frame, predicted: Pose, masks: Sequence[Region]) -> Iterator[tuple[str, Pose]]:
        target, distance = self._target, math.hypot(*predicted[:3, 3])
        yield "around the prediction", self.around(frame, predicted, masks)
        for pose in self._keypoints.find(frame, distance):
            if target.can_see(pose):
                yield "key views", target.engine.refine(target.observe(frame, pose), [pose], Effort.FINE)[0]
        for mask in masks:
            if mask.area >= MIN_MASK_PIXELS:
                yield from (("registration", pose) for pose in self._register(frame, mask, predicted[2, 3]))

    def _moved_onto(self, predicted: Pose, masks: Sequence[Region]) -> Pose:
        """The prediction at its own distance, on the ray through the middle of the nearest mask."""
        centres = np.array([mask.centroid for mask in masks])
        ray = max(map(unit, self._target.camera.rays(centres)), key=lambda ray: float(ray @ predicted[:3, 3]))
        return make_pose(predicted[:3, :3], ray * math.hypot(*predicted[:3, 3]))

    def _register(self, frame: Frame, mask: Region, z: float) -> Iterator[Pose]:
        """The mask only suggests poses. It is too rough to fit to, so they are refined against the picture."""
        target = self._target
        observation = Observation.of(frame, Crop.around_region(target.camera, mask, MASK_SHARE_OF_CROP))
        marked = observation.crop.coverage(mask) > 0.5
        hypotheses = propose_rotations(target.model.views, marked, observation.inside, _HYPOTHESES, thorough=False)
        interval = z / _DISTANCE_FACTOR, z * _DISTANCE_FACTOR
        poses = [search_depth(target.model, observation.crop, hypothesis, *interval)[0] for hypothesis in hypotheses]
        if poses:
            yield narrow(target.engine, observation, poses, _FINALISTS)[0].pose
