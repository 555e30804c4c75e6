"""Everything that a project says, as one frozen value. Tracked poses are stored apart; `Coverage` points at them."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import numpy as np
from pydantic import Field

from rgbtrack.arrays import Pose
from rgbtrack.errors import InputError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.units import Units
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.project.media import Media, ProjectPath
from rgbtrack.project.spans import FrameIndex, Spans
from rgbtrack.settings import DEFAULT_Z_RANGE, Positive, Settings, Share, Strict, SymmetryChoice
from rgbtrack.tracking.results import Check

MeshChoice = tuple[Media, Units, float]
"""A file, and the unit and scale at which it is read."""


class CameraSource(StrEnum):
    """Where the intrinsics came from."""

    CALIBRATION = "calibration"
    FIELD_OF_VIEW = "field of view"
    ESTIMATE = "estimate"


class Seed(Strict):
    """What the person says about one frame."""

    matrix: Annotated[tuple[float, ...], Field(min_length=16, max_length=16)]
    """`camera_from_object`, row by row."""
    kind: SeedKind = SeedKind.PLACED
    packed_mask: bytes | None = None
    mask_is_stale: bool = False
    """The clip has changed since the mask was made, so it is kept but not believed."""
    confidence: Share = 1.0
    """From its own frame alone. It and `doubt` stand until the frames around it are solved."""
    doubt: Check | None = None
    """Why the pose cannot be vouched for."""

    @staticmethod
    def of(
        pose: Pose,
        mask: Region | None = None,
        confidence: float = 1.0,
        doubt: Check | None = None,
        kind: SeedKind = SeedKind.PLACED,
    ) -> "Seed":
        """A seed from a pose and the object's visible pixels."""
        packed = mask.pack() if mask else None
        return Seed(
            matrix=tuple(pose.ravel().tolist()), packed_mask=packed, confidence=confidence, doubt=doubt, kind=kind
        )

    @property
    def pose(self) -> Pose:
        """`camera_from_object`."""
        return np.reshape(self.matrix, (4, 4))

    @property
    def mask(self) -> Region | None:
        """The object's visible pixels, if they were given for this clip."""
        return Region.unpack(self.packed_mask) if self.packed_mask and not self.mask_is_stale else None


class Verdict(Strict):
    """What the footage said of the camera, the depth and the scene, when it was last tracked."""

    frames: Spans = Spans()
    """However well their poses fit, these are not `tracking` unless a person has vouched for them."""
    notes: tuple[str, ...] = ()
    looks_still: bool = False
    """Although the settings did not say so."""


class Coverage(Strict):
    """Which stored results stand for an object's frames."""

    runs: dict[int, Spans] = Field(default_factory=dict)
    """The frames that each run supplies."""
    stale: Spans = Spans()
    unsettled: Spans = Spans()
    """In a stretch whose run was stopped. Later frames may yet change them."""
    unchecked: Spans = Spans()
    """Tracked by a release that had no verifier."""
    only: Spans = Spans()
    """While any of these frames is still to be tracked, a run changes no other."""
    attempt: int = 0
    """How often the person has asked for all of it to be tracked afresh."""
    notes: tuple[str, ...] = ()
    """What the last run had to say of its results as a whole."""
    verdict: Verdict = Verdict()


class Search(Strict):
    """What came of looking for an object with no click."""

    frames: FrameIndex
    """How many were searched at first."""
    found: tuple[FrameIndex, ...] = ()
    """The frames on which it gave seeds."""
    searches_left: FrameIndex = 0
    searched: Spans = Spans()
    """How often a doubtful stretch may yet be searched, and the frames that need not be again."""
    held: FrameIndex | None = None
    """While the last of those seeds is on trial: how many frames were `tracking` without it."""
    another: FrameIndex | None = None
    """A frame that shows one more of it than the project has."""
    remark: str = ""


class TrackedObject(Strict):
    """One rigid thing in the clip."""

    id: int
    name: str
    colour: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
    mesh: Media
    units: Units
    scale: Positive = 1.0
    scale_is_estimate: bool = False
    symmetry: SymmetryChoice = "auto"
    z_range: tuple[Positive, Positive] = DEFAULT_Z_RANGE
    masks: Media | None = None
    """A folder of masks from another tracker."""
    mask_id: int | None = None
    """The object's id in those masks, if they mark several."""
    seeds: dict[FrameIndex, Seed] = Field(default_factory=dict)
    search: Search | None = None
    absent: Spans = Spans()
    approved: Spans = Spans()
    coverage: Coverage = Coverage()

    @property
    def mesh_choice(self) -> MeshChoice:
        """The same for copies of an object."""
        return self.mesh, self.units, self.scale

    @property
    def for_another_clip(self) -> "TrackedObject":
        """Without all that belongs to this one."""
        own = ("id", "name", "colour", "mesh", "units", "scale", "scale_is_estimate", "symmetry", "z_range")
        return TrackedObject(**{key: getattr(self, key) for key in own})

    @property
    def was_not_found(self) -> bool:
        """Whether it was looked for in vain, and nobody has marked it since."""
        return self.search is not None and not self.search.found and not self.seeds

    @property
    def unclaimed(self) -> int | None:
        """A frame on which one more like it was found, until a person has added a copy or approved that frame."""
        frame = self.search.another if self.search else None
        return None if frame is None or frame in self.approved else frame

    @property
    def stated(self) -> "TrackedObject":
        """What the person has said of it, without what tracking has made of that."""
        return self.but(coverage=Coverage())


class Document(Strict):
    """A clip, its camera, the settings and the objects."""

    identity: str = ""
    """Random, so that an export can tell this project from another that has come to lie at its path."""
    clip: Media
    frame_count: FrameIndex
    fps: Positive | None = None
    """The rate of a folder of images, if it was given."""
    depth: Media | None = None
    depth_unit: Positive | None = None
    """Millimetres, if it was given."""
    camera: Camera | None = None
    rectified_camera: Camera | None = None
    """The calibration's other reading, if it has one and nobody has said which is meant."""
    camera_source: CameraSource = CameraSource.CALIBRATION
    focal_spread: Positive | None = None
    """The standard deviation of the focal length's logarithm, if a run has held a guess against the footage."""
    settings: Settings = Settings()
    objects: tuple[TrackedObject, ...] = ()
    other_inputs: tuple[ProjectPath, ...] = ()
    """Calibrations, masks and the like that were read once. They are listed so that no export replaces them."""
    is_read_the_old_way: bool = False
    """From format 1 or 2, and its files have not been there since: see `rgbtrack.project.rereading`."""

    def object(self, key: int | str) -> TrackedObject:
        """The object with this id or name."""
        for thing in self.objects:
            if key in (thing.id, thing.name):
                return thing
        raise InputError(f"There is no object {key!r}; the objects are {[thing.name for thing in self.objects]}.")

    def with_object(self, changed: TrackedObject) -> "Document":
        """The same, with the object of that id replaced."""
        return self.but(objects=tuple(changed if thing.id == changed.id else thing for thing in self.objects))

    def required_camera(self) -> Camera:
        """The camera, for work that cannot do without."""
        if self.camera is None:
            raise InputError("The project has no camera yet.")
        return self.camera

    def media(self) -> Iterator[Media]:
        """Every file that the project refers to."""
        per_object = [media for thing in self.objects for media in (thing.mesh, thing.masks)]
        return (media for media in (self.clip, self.depth, *per_object) if media)

    def estimates(self) -> list[str]:
        """What every pose rests on that was not measured, in words that exports carry along."""
        notes = [] if self.camera_source is CameraSource.CALIBRATION else [f"focal length from {self.camera_source}"]
        return notes + ["scale from estimated depth"] * any(thing.scale_is_estimate for thing in self.objects)
