"""Tracking and recovery as RGBTrack was published: one pose a frame, believed if it agrees with the mask."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice, takewhile

import numpy as np

from rgbtrack.appearance.colours import ColourModel, ColourSample
from rgbtrack.appearance.depth import compare_depth
from rgbtrack.appearance.evidence import gather_evidence
from rgbtrack.arrays import Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.target import Target
from rgbtrack.geometry.crop import OBJECT_SIZE
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.findings import Candidate, Finding, Sighting
from rgbtrack.hypotheses.frames import RecentFrames
from rgbtrack.hypotheses.motion import MotionFilter
from rgbtrack.propose.search import narrow, onto_mask, poses_around
from rgbtrack.tracking.results import Attempt, Check, Event, Result, State

_FILTERED = 8
"""The last held frames, from which the filter predicts."""


class PublishedMethod:
    """Every frame is a key frame. A candidate's row holds the values of the paper's checks, and the last one counts."""

    def __init__(self, target: Target, frames: RecentFrames, findings: dict[int, Finding]) -> None:
        self._target, self._frames, self.findings = target, frames, findings
        self.changed: set[int] = set()

    def plant(self, frame: Frame, pose: Pose, mask: Region) -> None:
        """The first pose is never doubted."""
        sighting = Sighting(frame.index, frame.time, 0, True, mask.pack())
        seed = Candidate((frame.index, 0), "seed", pose, np.array([1, 0, 1, math.nan], np.float32), mask.pack())
        self._put(Finding(sighting).with_candidate(self._target, seed))

    def extend(self, start: int, segment: Sequence[Sighting]) -> Iterator[int]:
        """Refine the last pose. After a loss, hypotheses around the filter's prediction are tried on every frame."""
        for sighting in segment:
            self._put(Finding(sighting))
            if (mask := sighting.mask) and (frame := self._frames.get(sighting.frame, sighting.direction)):
                self._track(frame, mask, sighting.direction)
            yield sighting.frame

    def results(self, frames: range) -> list[Result]:
        """A frame that fails a check is `recovering`, or `lost` if the mask is too small."""
        results = [self._result(self.findings[frame]) for frame in frames]
        for n in range(1, len(results)):
            if results[n].state is not results[n - 1].state:
                finding = self.findings[frames[n if results[n - 1].state is State.TRACKING else n - 1]]
                results[n] = replace(results[n], event=self._event(finding, results[n - 1].state))
        return results

    def _track(self, frame: Frame, mask: Region, direction: int) -> None:
        earlier = takewhile(bool, (self.findings.get(n) for n in count(frame.index - direction, -direction)))
        held = [*islice((f for f in earlier if f and self._holds(f)), _FILTERED)][::-1]
        last, before = held[-1], self._frames.get(held[-1].sighting.frame)
        assert before and last.sighting.mask
        seen = self._target.observe(before, last.poses[-1]).with_mask(last.sighting.mask)
        target = self._target.knowing(ColourModel([ColourSample.of(seen.bins, seen.mask, seen.inside)]))
        target.appearance.latest = gather_evidence(target.appearance, seen, last.poses[-1]).as_key_view
        motion = MotionFilter(held[0].poses[-1], held[0].sighting.time, target.model.diameter, target.settings)
        for finding in held[1:]:
            motion.predict(finding.sighting.time)
            motion.update(finding.poses[-1])
        predicted = motion.predict(frame.time)
        if not target.can_see(predicted):
            predicted = last.poses[-1]
        start = last.poses[-1] if last.sighting.frame == frame.index - direction else predicted
        refined = target.engine.refine(target.observe(frame, start), [start], Effort.FOLLOW)[0]
        self._try(target, frame, mask, "last pose", refined if target.can_see(refined) else start)
        if not self._holds(self.findings[frame.index]):
            start = onto_mask(target, predicted, mask)
            around = poses_around(start, target.settings.recovery_hypotheses)
            if target.can_see(pose := narrow(target, target.observe(frame, start), around, 3)[0].pose):
                self._try(target, frame, mask, "around the prediction", pose)

    def _try(self, target: Target, frame: Frame, mask: Region, source: str, pose: Pose) -> None:
        observation = target.observe(frame, pose)
        crop, diameter = observation.crop, target.model.diameter
        depth = target.model.depth(crop.into(pose), crop.focal, crop.size) * observation.inside
        drawn = crop.to_region(depth > 0)
        share, offset = 0.0, 0.0
        if drawn:
            pixels = OBJECT_SIZE / crop.focal * math.sqrt(crop.camera.fx * crop.camera.fy)
            share, offset = mask.area / drawn.area, math.dist(mask.centroid, drawn.centroid) / pixels
        fit = compare_depth(observation, depth, diameter)
        row = [share, offset, max(share, 1 / share) if share else 1, abs(fit.offset) / diameter if fit else math.nan]
        candidate = Candidate(
            (frame.index, 0), source, pose, np.array(row, np.float32), drawn.pack() if drawn else None
        )
        self._put(self.findings[frame.index].with_candidate(target, candidate))

    def _checks(self, candidate: Candidate) -> list[tuple[bool, Check]]:
        """With depth, the offset in space takes the place of the two in the picture."""
        (share, offset, ratio, depth), settings = candidate.row.tolist(), self._target.settings
        limits = (
            [Check("depth offset", depth, settings.max_depth_offset)]
            if math.isfinite(depth)
            else [
                Check("centre offset", offset, settings.max_centre_offset),
                Check("area ratio", ratio, settings.max_area_ratio),
            ]
        )
        enough = Check("mask share", share, settings.min_mask_share)
        return [(share >= enough.threshold, enough), *((check.value <= check.threshold, check) for check in limits)]

    def _holds(self, finding: Finding) -> bool:
        return bool(finding.candidates) and self._passes(finding.candidates[-1])

    def _passes(self, candidate: Candidate) -> bool:
        return candidate.source == "seed" or all(passed for passed, _ in self._checks(candidate))

    def _result(self, finding: Finding) -> Result:
        frame = finding.sighting.frame
        if not finding.candidates:
            return Result(frame, State.LOST)
        candidate, held = finding.candidates[-1], self._holds(finding)
        passed, checks = zip(*self._checks(candidate), strict=True)
        if not (held or passed[0]):
            return Result(frame, State.LOST, checks=checks)
        state, pose = (
            State.TRACKING if held else State.RECOVERING,
            candidate.pose @ self._target.model.model_from_object,
        )
        return Result(frame, state, float(held), pose, 1.0, candidate.packed_visible, checks)

    def _event(self, finding: Finding, previous: State) -> Event:
        to_object, sighting = self._target.model.model_from_object, finding.sighting
        attempts = tuple(Attempt(c.source, c.pose @ to_object, float(self._passes(c))) for c in finding.candidates)
        failed = (check for c in finding.candidates[-1:] for passed, check in self._checks(c) if not passed)
        check = next(failed, Check("mask share", 0, self._target.settings.min_mask_share))
        return Event(previous, check, attempts, sighting.packed_mask, sighting.frame, sighting.frame)

    def _put(self, finding: Finding) -> None:
        self.findings[finding.sighting.frame] = finding
        self.changed.add(finding.sighting.frame)
