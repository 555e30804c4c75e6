"""Carries a project over to the way in which its clip and meshes are read since format 3.

Formats 1 and 2 ignored edit lists, repeated stamps, mirror flags, the pixels' shape, interlacing and more. This half of
the migration needs the files themselves, so it waits until they are there.
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from rgbtrack.errors import InputError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.inputs.camera import camera_from_fov
from rgbtrack.inputs.clip import read_frame
from rgbtrack.inputs.folders import IMAGE_SUFFIXES, list_files
from rgbtrack.inputs.image_sequence import ImageSequence
from rgbtrack.inputs.images import aligned, read_deep
from rgbtrack.project import edits
from rgbtrack.project.assets import mesh_file, open_media
from rgbtrack.project.document import CameraSource, Document, Seed, TrackedObject
from rgbtrack.project.replacement import fits_its_seeds
from rgbtrack.project.seeding import judge_pose
from rgbtrack.project.spans import Spans
from rgbtrack.tracking.results import Result

_SAMPLED_FRAMES = 8
_CLEARLY = 0.3
"""By this much more probable a seed must be on another picture than on the one that a seek gave."""
_NOTE = "An earlier release misread {}. The seeds are where they were made; what was tracked needs tracking again."


class Rereading:
    """From a project's clip as it was read, to the clip as it is."""

    def __init__(self, document: Document) -> None:
        self._clip: Any = open_media(document.clip, document.fps)
        self._shape, self._count = self._clip.presentation, len(self._clip.times)
        sources, self._repainted = (
            _of_folder(self._clip) if isinstance(self._clip, ImageSequence) else _of_video(self._clip)
        )
        self._sources = sources or [[frame] for frame in range(self._count)]
        """For each old frame, the new ones that it could show, the likeliest first."""
        self._moves_pixels = self._shape.mirrored or self._shape.shown != self._shape.unstretched
        self.moves_results = sources is not None or self._moves_pixels
        self._chosen: dict[object, int] = {}

    def document(self, old: Document) -> Document:
        """One step of the history."""
        camera = old.camera and self._camera(old.camera, old.camera_source)
        document = old.but(frame_count=self._count, camera=camera, is_read_the_old_way=False)
        poses_hold = not self._shape.mirrored and (
            camera == old.camera or old.camera_source is CameraSource.CALIBRATION
        )
        return document.but(objects=tuple(self._object(document, thing, poses_hold) for thing in old.objects))

    def result(self, old: Result) -> Result | None:
        """On its frame's new number and pixels. An event's evidence is of other frames too, and is dropped."""
        if not (frames := self._frames(old.frame)):
            return None
        return replace(old, frame=frames[0], packed_mask=self._mask(old.packed_mask), event=None)

    def _frames(self, old: int) -> list[int]:
        return self._sources[old] if old < len(self._sources) else []

    def _spans(self, old: Spans) -> Spans:
        flags = np.zeros(self._count, bool)
        flags[[new for frames in old.ranges() for frame in frames for new in self._frames(frame)[:1]]] = True
        return Spans.from_flags(flags)

    def _mask(self, packed: bytes | None) -> bytes | None:
        if not (packed and self._moves_pixels):
            return packed
        shape = self._shape
        mask = aligned(
            Region.unpack(packed).to_mask(*shape.unstretched), self._clip.path, shape.shown, shape.unstretched
        )
        region = Region.from_mask(np.flip(mask, shape.quarter_turns % 2) if shape.mirrored else mask)
        return region.pack() if region else None

    def _camera(self, old: Camera, source: CameraSource) -> Camera:
        """A calibration was of the stored pixels. A guess took them to be square, which they now are."""
        if source is not CameraSource.CALIBRATION:
            degrees = np.degrees(2 * np.arctan(max(old.width, old.height) / 2 / old.fx))
            return old if (old.width, old.height) == self._shape.shown else camera_from_fov(degrees, *self._shape.shown)
        if self._shape.mirrored and self._shape.quarter_turns % 4 == 2:  # the mirror was taken for a half turn
            old = old.turned().turned()
        return old if (old.width, old.height) == self._shape.shown else old.resized(*self._shape.shown)

    def _object(self, document: Document, thing: TrackedObject, poses_hold: bool) -> TrackedObject:
        reshaped, old, seeds = _is_reshaped(thing), thing.coverage, {}
        for frame, seed in thing.seeds.items():
            seed = seed.but(packed_mask=self._mask(seed.packed_mask))
            seed = seed if poses_hold and not reshaped and self._frames(frame) else self._in_doubt(seed)
            if self._frames(frame):
                seeds[self._picture_of(document, thing, frame, seed)] = seed
            elif isinstance(self._clip, ImageSequence):
                seeds.setdefault(_partner(self._clip, frame), seed)
        if reshaped and seeds and not fits_its_seeds(document, thing):  # its unit or scale made up for the misreading
            thing = thing.but(units=mesh_file(thing.mesh).units(), scale=1.0)
        marks = {name: self._spans(getattr(old, name)) for name in ("stale", "unsettled", "unchecked")}
        runs = {run: moved for run, spans in old.runs.items() if (moved := self._spans(spans))}
        everything, unsure = Spans.of(range(self._count)), np.zeros(self._count, bool)
        unsure[[new for frames in self._sources if len(frames) > 1 for new in frames]] = True
        void = Spans.from_flags(unsure) if poses_hold and not reshaped else everything
        withdrawn = self._spans(thing.approved) & void
        thing = thing.but(
            seeds=dict(sorted(seeds.items())),
            absent=self._spans(thing.absent),
            approved=self._spans(thing.approved) - void,
            coverage=old.but(runs=runs, **marks),
        )
        if not (runs and (void or self._repainted)):
            return thing
        notes: tuple[str, ...] = (_NOTE.format((thing.mesh if reshaped else document.clip).path.name),)
        notes += (f"The approval of frames {withdrawn} is withdrawn.",) * bool(withdrawn)
        thing = thing.but(coverage=thing.coverage.but(notes=notes))
        for frames in (everything if self._repainted else void).ranges():
            thing = edits.staled(thing, frames)
        return thing

    def _in_doubt(self, seed: Seed) -> Seed:
        """No rigid pose is another's mirror image, so that only says where to look. A mask is registered afresh."""
        if self._shape.mirrored:
            across = np.diag([-1, 1, 1, 1] if self._shape.quarter_turns % 2 else [1, -1, 1, 1])
            seed = seed.but(matrix=tuple((across @ seed.pose @ np.diag([-1, 1, 1, 1])).ravel().tolist()))
        seed = edits.in_doubt(seed, other_pictures=False)
        return seed.but(kind=SeedKind.MARKED) if seed.mask else seed

    def _picture_of(self, document: Document, thing: TrackedObject, frame: int, seed: Seed) -> int:
        """Playing up to a frame could show another picture than a seek did, and the project does not say which."""
        options, key = self._frames(frame), (thing.id, frame, seed.matrix)
        if len(options) > 1 and key not in self._chosen and thing.mesh.path.is_file():
            bare = document.but(depth=None, objects=(thing.but(seeds={}, masks=None),))
            beliefs = [judge_pose(bare, thing.id, read_frame(self._clip, n), seed.pose) or 0 for n in options]
            self._chosen[key] = options[int(np.argmax(beliefs)) if max(beliefs) > beliefs[0] + _CLEARLY else 0]
        return self._chosen.get(key, options[0])


def _is_reshaped(thing: TrackedObject) -> bool:
    try:
        return mesh_file(thing.mesh).reshaped
    except InputError:  # whatever needs the mesh will say so
        return False


def _of_folder(clip: ImageSequence) -> tuple[list[list[int]] | None, bool]:
    """Where the frames went if any moved, and whether tracking saw something else. Every image was a frame."""
    old = list_files(clip.path, IMAGE_SUFFIXES) if clip.path.is_dir() else clip.files
    numbers = {file: [n] for n, file in enumerate(clip.files)}
    was_dark = clip.bits < 16 and np.ndim(read_deep(clip.files[0])) == 3  # type: ignore[arg-type]
    return [numbers.get(file, []) for file in old] if old != clip.files else None, was_dark or old != clip.files


def _partner(clip: ImageSequence, old: int) -> int:
    """For a depth image or a mask that was taken for a frame: the frame with the same numbers in its name."""
    numbers = re.findall(r"\d+", list_files(clip.path, IMAGE_SUFFIXES)[old].stem)
    return next((n for n, file in enumerate(clip.files) if re.findall(r"\d+", file.stem) == numbers), 0)


def _of_video(video: Any) -> tuple[list[list[int]] | None, bool]:
    """The same. Each stamp was one frame, and showed the first picture with it after a seek to the keyframe before."""
    for index in np.linspace(0, len(video.times) - 1, _SAMPLED_FRAMES).astype(int).tolist():
        list(video.frames(index, index + 1))  # a change of shape shows only in decoding
    stamps, repainted = [place.stamp for place in video.index.places], video.is_interlaced or bool(video.fault)
    if video.index.counted or stamps == sorted(set(stamps)):
        return None, repainted
    numbers: dict[int, list[int]] = {stamp: [] for stamp in sorted(set(stamps))}
    for number, stamp in enumerate(stamps):
        numbers[stamp].append(number)
    with video.open() as container:
        stream, first = container.streams.video[0], min(numbers)
        keys = sorted({p.pts for p in container.demux(stream) if p.is_keyframe and p.pts is not None})
        for key, following in zip(keys, [*keys[1:], np.inf], strict=True):
            container.seek(key, stream=stream)
            seen = set()
            for packet in container.demux(stream):
                if packet.pts in seen or (packet.is_keyframe and (packet.pts or 0) >= following):
                    break
                shown = video.index.number_of(packet)
                if shown is not None and key <= packet.pts != first:  # frame 0 was never sought
                    numbers[packet.pts].sort(key=shown.__ne__)
                seen.add(packet.pts)
    return list(numbers.values()), repainted
