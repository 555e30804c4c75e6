"""Tracks a sequence once and keeps its findings with their truth, so that other weights are tried in seconds."""

import hashlib
import os
import pickle
import time
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import PIL.Image

from benchmarks.measure import load_scorer
from benchmarks.sequence import Sequence
from rgbtrack.arrays import Floats, Pose
from rgbtrack.engine.target import Target
from rgbtrack.errors import RegistrationError
from rgbtrack.hypotheses.findings import Finding, SeedKind, Sighting
from rgbtrack.inputs.camera import read_camera
from rgbtrack.inputs.clip import read_frame
from rgbtrack.inputs.mask import read_mask
from rgbtrack.project import edits
from rgbtrack.project.assets import target_of
from rgbtrack.project.document import Document
from rgbtrack.project.project import Project
from rgbtrack.project.rows import finding_from_text
from rgbtrack.project.seeding import seed_from_masks
from rgbtrack.segment.sam2 import Prompt, Segmenter
from rgbtrack.settings import Settings
from rgbtrack.tracking.selection import Selector
from rgbtrack.tracking.solution import Solution


@dataclass(frozen=True, eq=False)
class Truth:
    """Judges poses as the scorer does, with its one factor on distance."""

    poses: Floats
    """For each frame, `camera_from_object`. NaN where there is no reference."""
    absent: Floats
    """Whether no pose is right on it."""
    points: Floats
    """(4, N): the model's extreme points."""
    like_points: Floats
    """The same in the object's frame, under each symmetry."""
    limit: float
    """Metres."""
    factor: float = 1.0

    def error(self, n: int, pose: Pose) -> float:
        """Of a `camera_from_model` on the nth frame, over the error that is still right."""
        if self.absent[n]:
            return np.inf
        theirs, ours = (self.poses[n] @ self.like_points)[:, :3], (pose @ self.points)[:3]
        gaps = [np.linalg.norm(theirs - ours - (factor - 1) * pose[:3, 3:], axis=1) for factor in (1, self.factor)]
        return float(np.max(gaps, axis=2).min() / self.limit)


@dataclass
class Recording:
    """One run on one clip or picture."""

    name: str
    corpus: str
    source: str
    """Recordings that share footage or an object share this, and are left out of a fit together."""
    document: Document
    findings: list[Finding]
    truth: Truth
    scored: Floats
    """Whether each frame counts for `held`."""
    hidden: Floats
    seconds: float

    @property
    def is_mistake(self) -> bool:
        """Whether it was given a wrong input on purpose."""
        return self.corpus == "another mesh" or self.corpus.endswith("stale")

    def first_frame(self) -> "Recording":
        """What registration had to go on, as a recording of one picture."""
        finding = self.findings[0]
        own = sum(candidate.inherited is None for candidate in finding.candidates)
        alone = Finding(finding.sighting, finding.candidates[:own], finding.distances[:own, :own])
        return replace(self, findings=[alone], scored=self.scored[:1], hidden=self.hidden[:1])

    @cached_property
    def errors(self) -> list[Floats]:
        """For each frame, each candidate's `Truth.error`."""
        return [np.array([self.truth.error(n, pose) for pose in f.poses]) for n, f in enumerate(self.findings)]

    @cached_property
    def target(self) -> Target:
        """The object."""
        return target_of(self.document, self.document.objects[0])

    @cached_property
    def transitions(self) -> list[Floats]:
        """Selection's, between each two frames."""
        return [self.selector.transition(*pair) for pair in pairwise(self.findings)]

    @cached_property
    def selector(self) -> Selector:
        """For its one seed."""
        return Selector(self.target, dict.fromkeys(self.document.objects[0].seeds, SeedKind.MARKED))


def record(folder: Path, data: Path, out: Path, start: str, mask_tracker: str, mesh_of: Path | None = None) -> None:
    """Write `out`, unless it exists. The witness's masks are kept beside its folder.

    `start` is `mask`, `click`, or `stale` for the first mask on single later frames, which it may no longer fit.
    With the mesh of another sequence, no pose is right. That teaches what "none of these" looks like.
    """
    if out.exists():
        return
    os.environ["OMP_NUM_THREADS"] = "1"
    sequence, reference = Sequence(folder), load_scorer(data).Reference(folder)
    if "images" in sequence.info:
        inputs = [
            (folder.parent / "rgb" / f"{name}.jpg", folder / "masks" / f"{name}.png", n)
            for n, name in enumerate(sequence.info["images"])
        ]
    elif start == "stale":
        inputs, frames = [], sequence.clip.frames(0, len(sequence.poses))
        out.parent.mkdir(parents=True, exist_ok=True)
        for frame in islice(frames, 12, None, len(sequence.poses) // 2):
            PIL.Image.fromarray(frame.image).save(picture := out.with_suffix(f".{frame.index}.png"))
            inputs.append((picture, sequence.path("mask"), frame.index))
    else:
        inputs = [(sequence.path("video"), sequence.path("mask"), 0)]
    recordings = []
    for video, mask, first in inputs:
        began = time.perf_counter()
        try:
            document, findings = _track(
                sequence,
                Sequence(mesh_of or folder).path("mesh"),
                video,
                mask,
                start,
                mask_tracker,
                out.parents[1] / "witness",
            )
        except RegistrationError:
            continue
        source = folder.parent.name if "images" in sequence.info else _source(folder.name)
        truth, scored, hidden = _truth(reference, folder, document, findings, first)
        recordings.append(
            Recording(
                out.stem,
                "another mesh" if mesh_of else f"{folder.parent.name} from a {start}",
                source,
                document,
                findings,
                replace(truth, absent=np.ones_like(hidden)) if mesh_of else truth,
                scored,
                hidden,
                time.perf_counter() - began,
            )
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(pickle.dumps(recordings))


def _source(name: str) -> str:
    """The first word names who made the footage. Each rendered clip is a source of its own."""
    return name if name.startswith(("rendered", "impostor")) else name.split("_")[0]


def _track(
    sequence: Sequence, mesh: Path, video: Path, mask: Path, start: str, mask_tracker: str, kept: Path
) -> tuple[Document, list[Finding]]:
    with Project.create(video) as project:
        clip, settings = project.clip, Settings(mask_tracker=mask_tracker)
        project.edit(edits.set_settings, settings)
        project.edit(edits.set_camera, read_camera(sequence.folder / sequence.info.get("camera", "cam_K.txt"), clip))
        project.edit(edits.add_object, mesh)
        frame = read_frame(clip, sequence.info.get("frame", 0))
        if start == "click":
            masks = Segmenter(frame, settings).candidates(Prompt(include=(tuple(sequence.info["click"]),)))
        else:
            masks = [read_mask(mask, clip.width, clip.height)]
        seed = seed_from_masks(project.document, 1, frame, masks).seed
        project.edit(edits.set_seed, 1, frame.index, seed)
        walk, texts = Solution._sightings, {}

        def sightings(solution: Solution, keys: list[int], frames: range) -> Generator[list[Sighting]]:
            name = hashlib.blake2b(repr((video, seed.packed_mask, frames, mask_tracker)).encode(), digest_size=8)
            if not (file := kept / name.hexdigest()).exists():
                kept.mkdir(parents=True, exist_ok=True)
                file.write_bytes(pickle.dumps(list(walk(solution, keys, frames))))
            yield from pickle.loads(file.read_bytes())

        with patch.object(Solution, "_sightings", sightings):
            project.track(lambda p: texts.update({n: text for u in p.updates for _, n, text in u.findings}))
        return project.document, [finding_from_text(texts[n]) for n in sorted(texts)]


def _truth(
    reference: Any, folder: Path, document: Document, findings: list[Finding], first: int
) -> tuple[Truth, Floats, Floats]:
    """With the frames that are scored, and those that are hidden."""
    frames, model = np.arange(len(findings)) + first, target_of(document, document.objects[0]).model
    hidden = np.isin(frames, list(reference.hidden))
    truths = reference.poses[frames]
    scored = np.isfinite(truths).all(axis=(1, 2)) & ~hidden
    if (folder / "truth.txt").exists():
        truths = np.loadtxt(folder / "truth.txt")[frames, :16].reshape(-1, 4, 4)
    points = np.column_stack([model.shape.extreme_points, np.ones(len(model.shape.extreme_points))]).T
    like = np.array(reference.symmetries) @ model.object_from_model @ points
    limit = reference.info.get("wrong", 0.2) * reference.diameter
    truth = Truth(truths, hidden, points, like, limit)
    ratios = [
        np.linalg.norm((truths[n] @ model.object_from_model)[:3, 3]) / np.linalg.norm(pose[:3, 3])
        for n, finding in enumerate(findings)
        for pose in finding.poses[:1]
        if truth.error(n, pose) * limit < 0.4 * reference.diameter
    ]
    return replace(truth, factor=float(np.clip(np.median(ratios or np.ones(1)), 0.95, 1.05))), scored, hidden
