"""What a seed's own frame says of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rgbtrack.appearance.colours import ColourModel, ColourSample
from rgbtrack.appearance.evidence import Evidence, gather_evidence
from rgbtrack.arrays import Pose
from rgbtrack.engine.target import Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.checkers import feature_network
from rgbtrack.hypotheses.findings import Candidate, Finding, Sighting
from rgbtrack.hypotheses.key_frame import KeyFrame
from rgbtrack.propose.registration import Registration, register
from rgbtrack.verify.measurements import against_picture, as_row
from rgbtrack.verify.verifier import Verifier, load_verifier

PLAUSIBLE = 0.3
"""The probability, from its frame alone, below which a pose that a person placed is in doubt."""
_MIRROR_LEAD = 0.15
"""In the share of patches that agree."""


@dataclass(frozen=True, eq=False)
class Registered:
    """A mask's poses, and what its frame alone says of them."""

    registration: Registration
    finding: Finding
    verifier: Verifier


def register_mask(
    target: Target, frame: Frame, mask: Region, z_range: tuple[float, float], near: Pose | None = None
) -> Registered:
    """See `register`."""
    network = None if target.settings.method == "paper" else feature_network(target.settings)
    key, verifier = KeyFrame(target, frame, mask, network), load_verifier("networks" if network else "masks")
    registration = register(key.target, frame, mask, z_range, near)
    return Registered(registration, examine_mask(key, registration.poses[0], registration.poses, verifier), verifier)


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
    row = as_row(against_picture(taught, evidence))
    candidate = Candidate.on(target, frame, (frame.index, 0), "seed", pose, row, evidence.visible_region)
    return Finding(Sighting(frame.index, frame.time, 0, True)).with_candidate(target, candidate), evidence


def fits_better_mirrored(key: KeyFrame, pose: Pose) -> bool:
    """Whether the file's pattern is found more surely in a seed's mirror image, as a front camera records it.

    Most shapes are their own mirror image, so no rival pose would tell.
    """
    target, frame, camera = key.target, key.frame, key.target.camera
    if not target.model.is_patterned or (own := key.evidence(pose).file.share) > 1 - _MIRROR_LEAD:
        return False
    target = replace(target, camera=camera.mirrored())
    mask = Region.from_mask(key.mask.to_mask(camera.width, camera.height)[:, ::-1])
    if mask is None:
        return False
    mirrored = KeyFrame(target, Frame(frame.index, frame.time, frame.image[:, ::-1].copy()), mask, None)
    # The seed's pose may merely be wrong.
    return (best := _best_pattern(mirrored) - _MIRROR_LEAD) > own and best > _best_pattern(key)


def _best_pattern(key: KeyFrame) -> float:
    proposals = key.registered()[:2]
    proposals += key.turned(proposals[0][1]) if proposals else []
    return max((key.evidence(found).file.share for _, found in proposals), default=0)


def plausibility(finding: Finding, verifier: Verifier) -> float:
    """The probability of a finding's first candidate, from that frame alone."""
    return 1 / (1 + math.exp(-float(verifier.log_odds(finding.inputs)[0])))
