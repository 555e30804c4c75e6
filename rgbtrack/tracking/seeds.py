"""What a seed's own frame says of it."""

import math
from collections.abc import Sequence

import numpy as np

from rgbtrack.appearance.colours import ColourModel, ColourSample
from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.arrays import Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.tracking.findings import Candidate, Finding, Sighting
from rgbtrack.tracking.key_frame import KeyFrame
from rgbtrack.verify.measurements import against_picture, as_row
from rgbtrack.verify.verifier import Verifier

PLAUSIBLE = 0.3
"""The probability, from its frame alone, below which a pose that a person placed is in doubt."""


def examine_mask(key: KeyFrame, given: Pose, registered: Sequence[Pose], verifier: Verifier) -> Finding:
    """A seed's pose as the first candidate, then its rivals: what was registered on the mask, and the leader turned."""
    finding = Finding(Sighting(key.frame.index, key.frame.time, 0, True, key.mask.pack()))
    finding = key.with_proposals(finding, [("seed", given)])
    if registered:
        finding = key.with_proposals(finding, key.best_new([("registration", p) for p in registered], finding.poses))
        leader = finding.poses[int(np.argmax(verifier.log_odds(finding.inputs)))]
        finding = key.with_proposals(finding, key.best_new(key.turned(leader), finding.poses))
    return finding


def examine_pose(target: Target, frame: Frame, pose: Pose, seeds: Sequence[ColourSample]) -> tuple[Finding, Evidence]:
    """A pose without a mask. The colours are the other seeds' and those under its own silhouette."""
    observation = target.observe(frame, pose)
    silhouette = target.model.depth(observation.crop.into(pose), observation.focal(0), observation.size(0)) > 0
    own = ColourSample.of(observation.bins, silhouette, observation.inside)
    taught = target.knowing(ColourModel([ColourSample(known.foreground, own.background) for known in seeds] or [own]))
    evidence = gather_evidence(taught.appearance, observation, pose)
    visible = evidence.visible_region
    row = as_row(against_picture(taught, evidence))
    candidate = Candidate((frame.index, 0), "seed", pose, row, visible.pack() if visible else None)
    return Finding(Sighting(frame.index, frame.time, 0, True)).with_candidate(target, candidate), evidence


def plausibility(finding: Finding, verifier: Verifier) -> float:
    """The probability of a finding's first candidate, from that frame alone."""
    return 1 / (1 + math.exp(-float(verifier.log_odds(finding.inputs)[0])))
