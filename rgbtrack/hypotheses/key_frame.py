"""A key frame: proposes poses on the witness's mask, and measures them against it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from rgbtrack.appearance.colours import ColourModel, ColourSample
from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.appearance.key_view import KeyView
from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.target import RIGHT, Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.findings import Candidate, Finding
from rgbtrack.hypotheses.neighbours import Neighbour, behind, is_taken
from rgbtrack.propose.keypoints import match_keypoints
from rgbtrack.propose.registration import best_by_engine, best_by_flow, observe_mask, polish, register_roughly
from rgbtrack.propose.search import is_new, narrow, onto_mask, poses_around, rank, settle_symmetry
from rgbtrack.propose.turns import half_turns, loose_turns, mirror_tilt
from rgbtrack.verify.comparer import corrected
from rgbtrack.verify.measurements import SEED_RELATIVE, Values, WitnessedView, against_picture, as_row

Proposals = list[tuple[str, Pose]]
"""Each with the name of its source."""

_MEASURED = 6
"""Of one round's proposals, the best by the engine's score."""
_CORRECTIONS = 5
_ON_IT = 0.35
"""The least share of a mask that a pose must cover for the mask to say what hides it."""


class KeyFrame:
    """It knows the colours of its own mask and of the seeds', and nothing that was seen along a hypothesis."""

    def __init__(
        self,
        target: Target,
        frame: Frame,
        mask: Region,
        network: Any | None,
        seeds: Sequence["KeyFrame"] = (),
        neighbours: Sequence[Neighbour] = (),
    ) -> None:
        """Without `seeds` it is one itself."""
        self.frame, self.mask, self._neighbours = frame, mask, neighbours
        self._view = WitnessedView(observe_mask(target, frame, mask), mask, network)
        self._seeds = [seed._view for seed in seeds] or [self._view]
        self.target = target.knowing(ColourModel([self.colours], [seed.colours for seed in self._seeds]))
        self._references = [seed._reference for seed in seeds]
        self._reference: Values = {}
        self._by_seeds = target.knowing(ColourModel([seed.colours for seed in self._seeds]))

    @property
    def colours(self) -> ColourSample:
        """Inside the mask and around it."""
        return self._view.colours

    def set_reference(self, pose: Pose) -> None:
        """On a seed: note how well its pose agrees with the mesh file, which tells what to expect of this object."""
        self._reference = against_picture(self.target, self.evidence(pose))
        self._reference |= self._view.measure(self.target, [pose], self._seeds)[0]

    def evidence(self, pose: Pose) -> Evidence:
        """With what the mask lacks taken to be hidden, unless the mask is mostly of something else."""
        target = self.target
        observation = behind(target.observe(self.frame, pose), target.model, pose, self._neighbours)
        evidence = gather_evidence(target.appearance, observation.with_mask(self.mask), pose)
        shown = evidence.visible_region
        if shown and shown.area > _ON_IT * self.mask.area:
            return evidence
        return gather_evidence(self._by_seeds.appearance, observation, pose)

    def measure(self, poses: Sequence[Pose]) -> list[tuple[Floats, Region | None]]:
        """Each pose's row of `MEASUREMENTS`, and its visible pixels."""
        measured = []
        for pose, values in zip(poses, self._view.measure(self.target, poses, self._seeds), strict=True):
            evidence = self.evidence(pose)
            own = against_picture(self.target, evidence)
            values |= {} if evidence.observation.masks else {"shading": own["shading"]}
            values = own | values
            for name in SEED_RELATIVE:
                if known := [seed[name] for seed in self._references if name in seed and name in values]:
                    values[f"{name} short of the seeds'"] = max(min(known) - values[name], 0)
            measured.append((as_row(values), evidence.visible_region))
        return measured

    def turned(self, pose: Pose) -> Proposals:
        """A pose fitted to the mask, those with much the same outline, and the pose as the comparer would have it."""
        starts = [("fitted to the mask", pose), *(("half turn", turn) for turn in half_turns(self.target, pose))]
        evidence = self.evidence(pose)
        starts += [("loose turn", turn) for turn in loose_turns(self.target, evidence)]
        if (mirrored := mirror_tilt(evidence)) is not None:
            starts.append(("mirror tilt", mirrored))
        sources, poses = [source for source, _ in starts], [start for _, start in starts]
        for effort in (Effort.ROUGH, Effort.FINE):
            poses = self.target.engine.refine(self._view.observation, poses, effort)
        return [*zip(sources, poses, strict=True), ("flow", corrected(self.target, self.frame, pose, _CORRECTIONS))]

    def registered(self) -> Proposals:
        """With no history."""
        return [("registration", pose) for pose in best_by_engine(self.target, self._view.observation, self._rough)]

    def registered_by_flow(self) -> Proposals:
        """The same, with the mask as a start alone."""
        return [("registration by flow", pose) for pose in best_by_flow(self.target, self.frame, self._rough)]

    @cached_property
    def _rough(self) -> list[Pose]:
        return register_roughly(self.target, self._view.observation)

    def recovered(self, last: Pose, views: Sequence[KeyView]) -> Proposals:
        """The paper's rotations around the last believed pose, and keypoints against its key views."""
        target, observation = self.target, self._view.observation
        around = poses_around(onto_mask(target, last, self.mask), target.settings.recovery_hypotheses)
        matched = [pose for pose in match_keypoints(observation, views) if target.can_see(pose)]
        return [
            *(("around the last pose", entry.pose) for entry in narrow(target, observation, around, 3)[:2]),
            *(("keypoints", pose) for pose in target.engine.refine(observation, matched, Effort.FINE)),
        ]

    def stayed(self, pose: Pose) -> Proposals:
        """An earlier pose, fitted to the picture and not to the mask."""
        refined = self._by_seeds.engine.refine(self.target.observe(self.frame, pose), [pose], Effort.FINE)[0]
        return [("where it was", refined if self.target.distance(refined, pose) < RIGHT else pose)]

    def best_new(self, proposals: Proposals, known: Sequence[Pose]) -> Proposals:
        """The few that are worth measuring, moved onto the picture's edges."""
        target, known = self.target, list(known)
        best: Proposals = []
        proposals = [(source, pose) for source, pose in proposals if is_new(target, pose, known)]
        poses = [pose for _, pose in proposals]
        for entry in rank(target.engine, self._view.observation, poses, Effort.FINE) if poses else ():
            if len(best) < _MEASURED and is_new(target, entry.pose, known):
                pose = polish(target, self.frame, self.mask, entry.pose)
                if is_new(target, pose, known) and not is_taken(target.model, pose, self._neighbours):
                    known.append(pose)
                    best.append((proposals[entry.source][0], pose))
        return best

    def with_proposals(self, finding: Finding, proposals: Proposals) -> Finding:
        """This frame's finding, with a new hypothesis for each."""
        for (source, pose), (row, visible) in zip(proposals, self.measure([p for _, p in proposals]), strict=True):
            hypothesis = self.frame.index, len(finding.candidates)
            candidate = Candidate.on(self.target, self.frame, hypothesis, source, pose, row, visible)
            finding = finding.with_candidate(self.target, candidate)
        return finding

    def settled(self, pose: Pose, last: Pose, views: Sequence[KeyView]) -> Pose:
        """Of a pose's like poses, the one that key views favour, or else the nearest to the last believed one."""
        taught = self.target.knowing(self.target.appearance.colours, views)
        return settle_symmetry(taught, taught.observe(self.frame, pose), pose, last)
