"""Every change that a person can make, as a function from one document to the next. Each marks what it makes stale."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from rgbtrack.arrays import Mask, Pose
from rgbtrack.errors import InputError, ProjectError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.pins import pose_for_camera
from rgbtrack.geometry.transforms import make_pose
from rgbtrack.geometry.units import Units
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.names import unused_name
from rgbtrack.project.assets import mesh_file, mesh_of
from rgbtrack.project.document import CameraSource, Coverage, Document, Search, Seed, TrackedObject, Verdict
from rgbtrack.project.media import Media
from rgbtrack.project.spans import Spans
from rgbtrack.settings import NOT_FOR_POSES, Settings, SymmetryChoice
from rgbtrack.tracking.results import Check

COLOURS = ("#00d0ff", "#ff5fd2", "#7dff5a", "#ffe14d", "#b48cff", "#ff8a3d")


def add_object(document: Document, mesh: Path, units: Units | None = None, name: str | None = None) -> Document:
    """Add an object at the end of the list. Its name is numbered if another has it."""
    id = max((thing.id for thing in document.objects), default=0) + 1
    name = unused_name(name or mesh.stem, (thing.name for thing in document.objects))
    file = mesh_file(media := Media.of(mesh))
    thing = TrackedObject(
        id=id, name=name, colour=COLOURS[(id - 1) % len(COLOURS)], mesh=media, units=file.units(units)
    )
    return note_inputs(document, *file.companions).but(objects=(*document.objects, thing))


def copy_object(document: Document, id: int) -> Document:
    """Add another object with the same mesh, size and symmetry, and no poses."""
    thing = document.object(id)
    document = add_object(document, thing.mesh.path, thing.units, thing.name)
    shared = {key: getattr(thing, key) for key in ("scale", "scale_is_estimate", "symmetry", "z_range")}
    document = document.with_object(thing.but(search=thing.search and thing.search.but(another=None)))
    return document.with_object(document.objects[-1].but(**shared))


def take_objects(document: Document, objects: Sequence[TrackedObject]) -> Document:
    """Give a project that has no object those of another."""
    document = note_inputs(document, *(file for thing in objects for file in mesh_file(thing.mesh).companions))
    return document.but(objects=tuple(thing.for_another_clip for thing in objects))


def take_find(
    document: Document, id: int, search: Search, seeds: Mapping[int, Seed] | None = None, only: range | None = None
) -> Document:
    """Note what came of looking for an object, with any seeds that it gave. Given `only`, no other frame goes stale."""
    coverage = document.object(id).coverage
    document = document.with_object(document.object(id).but(search=search))
    for frame, seed in (seeds or {}).items():
        document = set_seed(document, id, frame, seed)
    return track_only(document, id, only, coverage) if only else document


def remove_object(document: Document, id: int) -> Document:
    """Remove an object with its seeds and poses."""
    return document.but(objects=tuple(thing for thing in document.objects if thing.id != id))


def rename(document: Document, id: int, name: str) -> Document:
    """Give an object a name that no other has."""
    if not (name := " ".join(name.split())):
        raise InputError("An object needs a name.")
    if any(thing.name == name and thing.id != id for thing in document.objects):
        raise InputError(f"Another object is already called {name!r}.")
    return document.with_object(document.object(id).but(name=name))


def set_colour(document: Document, id: int, colour: str) -> Document:
    """Draw an object in `#rrggbb`."""
    return document.with_object(document.object(id).but(colour=colour))


def set_z_range(document: Document, id: int, low: float, high: float) -> Document:
    """Set the distances, in metres, between which the next registration looks."""
    if not 0 < low < high < np.inf:
        raise InputError(f"The distance interval must rise from above zero; it is {low:g} to {high:g} m.")
    return document.with_object(document.object(id).but(z_range=(low, high)))


def set_size(document: Document, id: int, units: Units, scale: float, is_estimate: bool = False) -> Document:
    """Change how large the mesh is. Seeds move along their rays, so they still fit the picture."""
    if not 1e-4 <= scale <= 1e4:
        raise InputError(f"The scale must be between 0.0001 and 10000, not {scale:g}.")
    thing = document.object(id)
    factor = units.metres * scale / (thing.units.metres * thing.scale)
    if factor != 1:
        refuse_if_approved(thing, thing.approved)
        poses = {frame: make_pose(seed.pose[:3, :3], seed.pose[:3, 3] * factor) for frame, seed in thing.seeds.items()}
        thing = _with_seed_poses(thing, poses).but(coverage=Coverage())
    return document.with_object(thing.but(units=units, scale=scale, scale_is_estimate=is_estimate))


def set_symmetry(document: Document, id: int, symmetry: SymmetryChoice) -> Document:
    """Override the detected symmetry, or return to it."""
    return document.with_object(staled(document.object(id).but(symmetry=symmetry), range(document.frame_count)))


def set_masks(document: Document, id: int, folder: Path | None, mask_id: int | None = None) -> Document:
    """Check an object's poses against another tracker's masks, or stop doing so."""
    thing = document.object(id).but(masks=folder and Media.of(folder), mask_id=mask_id)
    return document.with_object(staled(thing, range(document.frame_count)))


def set_depth(document: Document, folder: Path | None, unit: float | None = None) -> Document:
    """Use a depth image for each frame, or stop doing so. `unit` is the millimetres that a value of 1 stands for."""
    return retrack_all(document.but(depth=folder and Media.of(folder), depth_unit=unit))


def set_camera(
    document: Document,
    camera: Camera,
    source: CameraSource = CameraSource.CALIBRATION,
    file: Path | None = None,
    rectified: Camera | None = None,
) -> Document:
    """Change the camera. Seeds are moved so that the mesh stays where it was in the picture.

    Tracking takes the `rectified` camera instead if the footage fits that better.
    """
    old = document.camera
    if old is not None and old != camera:
        for thing in document.objects:
            refuse_if_approved(thing, thing.approved)
            document = document.with_object(_seen_by(thing, old, camera).but(coverage=Coverage()))
    return note_inputs(document, file).but(
        camera=camera, camera_source=source, rectified_camera=rectified, focal_spread=None
    )


def refined_focal(document: Document, factor: float, spread: float) -> Document:
    """Take in what a run has found of a guessed focal length. Its results are under the new one, and stay."""
    if factor != 1:
        camera = document.required_camera().with_focal(factor)
        for thing in document.objects:
            document = document.with_object(_seen_by(thing, document.required_camera(), camera))
        document = document.but(camera=camera, camera_source=CameraSource.ESTIMATE)
    return document.but(focal_spread=spread)


def set_settings(document: Document, settings: Settings) -> Document:
    """Change the tracker's settings."""
    settings = settings.with_absolute_folders()
    same = settings.model_dump(exclude=NOT_FOR_POSES) == document.settings.model_dump(exclude=NOT_FOR_POSES)
    same &= settings.check_camera <= document.settings.check_camera
    for thing in () if settings.check_camera else document.objects:
        document = document.with_object(thing.but(coverage=thing.coverage.but(verdict=Verdict())))
    for thing in document.objects if settings.still else ():
        verdict = thing.coverage.verdict.but(looks_still=False)
        document = document.with_object(thing.but(coverage=thing.coverage.but(verdict=verdict)))
    return (document if same else _all_stale(document)).but(settings=settings)


def set_still(document: Document, still: bool = True) -> Document:
    """Say that the objects do not move, or take that back. Stored hypotheses serve either way."""
    return set_settings(document, document.settings.but(still=still))


def retrack_all(document: Document) -> Document:
    """Make every tracked frame stale that is not approved, and set the stored hypotheses aside."""
    objects = (thing.but(coverage=thing.coverage.but(attempt=thing.coverage.attempt + 1)) for thing in document.objects)
    return _all_stale(document.but(objects=tuple(objects)))


def set_seed(document: Document, id: int, frame: int, seed: Seed | None) -> Document:
    """Put a seed on a frame, or remove it. The frames up to the next seed or approved pose on each side go stale."""
    thing, here = document.object(id), Spans.of(range(frame, frame + 1))
    if not 0 <= frame < document.frame_count:
        raise InputError(f"The clip has frames 0 to {document.frame_count - 1}; there is no frame {frame}.")
    refuse_if_approved(thing, here)
    seeds = {other: kept for other, kept in thing.seeds.items() if other != frame}
    around = _around(thing, range(frame, frame + 1), document.frame_count)
    if seed is not None:
        seeds[frame], thing = seed, thing.but(absent=thing.absent - here)
    return document.with_object(staled(thing.but(seeds=dict(sorted(seeds.items()))), around))


def track_only(document: Document, id: int, frames: range, rest: Coverage | None = None) -> Document:
    """Make some frames stale, and keep the next run to them. Given `rest`, all others go back to those results."""
    thing = document.object(id)
    thing = staled(thing.but(coverage=rest or thing.coverage), frames)
    return document.with_object(thing.but(coverage=thing.coverage.but(only=Spans.of(frames))))


def supply(document: Document, id: int, run: int, frames: Spans) -> Document:
    """Let a stored run's results stand for some frames. See `Project.overwrite`."""
    thing = document.object(id)
    refuse_if_approved(thing, frames)
    runs = {other: left for other, spans in thing.coverage.runs.items() if (left := spans - frames)}
    return document.with_object(thing.but(coverage=thing.coverage.but(runs=runs | {run: frames})))


def turn_seeds(document: Document, id: int, frames: range, turn: Pose, more: Mapping[int, Seed]) -> Document:
    """Turn the seeds on some frames, and add `more`. Nothing goes stale: the caller supplies the results."""
    thing = document.object(id)
    refuse_if_approved(thing, Spans.of(frames))
    thing = _with_seed_poses(
        thing, {n: seed.pose @ turn if n in frames else seed.pose for n, seed in thing.seeds.items()}
    )
    return document.with_object(thing.but(seeds=dict(sorted({**more, **thing.seeds}.items()))))


def take_poses(document: Document, id: int, poses: Mapping[int, Pose], again: range) -> Document:
    """Approve frames on which a person has chosen the poses. The caller supplies the results.

    The frames `again` that are not among them go stale, as do those up to the next seed or approved pose on each side.
    """
    thing, frames = document.object(id), Spans.of_frames(poses)
    vouched = {"kind": SeedKind.CONFIRMED, "confidence": 1.0, "doubt": None}
    seeds = {n: seed.but(**vouched) if n in poses else seed for n, seed in thing.seeds.items()}
    thing = _with_seed_poses(thing.but(seeds=seeds), {n: poses.get(n, seed.pose) for n, seed in seeds.items()})
    coverage = thing.coverage.but(stale=thing.coverage.stale - frames, unchecked=thing.coverage.unchecked - frames)
    document = set_approved(document.with_object(thing.but(coverage=coverage)), id, frames)
    thing = document.object(id)
    return document.with_object(staled(thing, _around(thing, again, document.frame_count))) if again else document


def set_absent(document: Document, id: int, frames: range, absent: bool = True) -> Document:
    """Say that the object is not there, or take that back. Seeds in the range are removed."""
    thing, marked = document.object(id), Spans.of(frames)
    refuse_if_approved(thing, marked)
    if not absent:
        for freed in (thing.absent & marked).ranges():
            thing = staled(thing, freed)
        return document.with_object(thing.but(absent=thing.absent - marked))
    for frame in filter(frames.__contains__, thing.seeds):
        document = set_seed(document, id, frame, None)
    return document.with_object(document.object(id).but(absent=thing.absent | marked))


def set_approved(document: Document, id: int, frames: Spans, approved: bool = True) -> Document:
    """Freeze frames, which must all be `tracking` (see `Track.approvable_in`), or release them."""
    thing = document.object(id)
    coverage = thing.coverage.but(unsettled=thing.coverage.unsettled - frames) if approved else thing.coverage
    marked = thing.approved | frames if approved else thing.approved - frames
    return document.with_object(thing.but(approved=marked, coverage=coverage))


def relink(document: Document, old: Media, new: Media) -> Document:
    """Point at another file. If its content differs, whatever was tracked with it goes stale, seeds too."""

    def swapped(media: Media | None) -> Media | None:
        return new if media == old else media

    changed = new.fingerprint != old.fingerprint
    for thing in document.objects:
        if changed and old in (document.clip, document.depth, thing.mesh, thing.masks):
            thing = staled(thing, range(document.frame_count))
        if changed and old in (document.clip, thing.mesh):
            doubted = {
                n: in_doubt(seed, old == document.clip) for n, seed in thing.seeds.items() if n not in thing.approved
            }
            thing = thing.but(seeds=thing.seeds | doubted)
        document = document.with_object(thing.but(mesh=swapped(thing.mesh), masks=swapped(thing.masks)))
    return document.but(clip=swapped(document.clip), depth=swapped(document.depth))


def note_inputs(document: Document, *paths: Path | None) -> Document:
    """Protect files from being replaced by an export."""
    noted = (*document.other_inputs, *(path.resolve() for path in paths if path))
    return document.but(other_inputs=tuple(dict.fromkeys(noted)))


def fixed_frames(thing: TrackedObject, frame_count: int) -> Mask:
    """The frames that tracking starts from and never changes: seeds and approved frames."""
    fixed = thing.approved.flags(frame_count)
    fixed[list(thing.seeds)] = True
    return fixed


def staled(thing: TrackedObject, frames: range) -> TrackedObject:
    """The object with its results on those frames out of date, unless they are approved."""
    stale = thing.coverage.stale | (Spans.of(frames) - thing.approved)
    unsettled, unchecked = (
        thing.coverage.unsettled - stale,
        thing.coverage.unchecked - (Spans.of(frames) - thing.approved),
    )
    return thing.but(coverage=thing.coverage.but(stale=stale, unsettled=unsettled, unchecked=unchecked, only=Spans()))


def refuse_if_approved(thing: TrackedObject, frames: Spans) -> None:
    """Nothing changes an approved frame."""
    if frozen := thing.approved & frames:
        raise ProjectError(
            f"This would change approved frames of {thing.name} ({frozen}). Withdraw the approval first."
        )


def _around(thing: TrackedObject, frames: range, frame_count: int) -> range:
    """Some frames, and all up to the next fixed one on each side."""
    fixed = np.flatnonzero(fixed_frames(thing, frame_count))
    return range(fixed[fixed < frames.start].max(initial=-1) + 1, fixed[fixed >= frames.stop].min(initial=frame_count))


def _all_stale(document: Document) -> Document:
    return document.but(objects=tuple(staled(thing, range(document.frame_count)) for thing in document.objects))


def in_doubt(seed: Seed, other_pictures: bool) -> Seed:
    """What the person said was of another mesh, or of other pictures."""
    kind = SeedKind.PLACED if other_pictures or seed.kind is SeedKind.CONFIRMED else seed.kind
    doubt, stale = Check("checked against the new file", 0, 1), other_pictures or seed.mask_is_stale
    return seed.but(kind=kind, mask_is_stale=stale, confidence=0.0, doubt=doubt)


def _seen_by(thing: TrackedObject, old: Camera, new: Camera) -> TrackedObject:
    points = mesh_of(thing).extreme_points
    return _with_seed_poses(thing, {n: pose_for_camera(seed.pose, old, new, points) for n, seed in thing.seeds.items()})


def _with_seed_poses(thing: TrackedObject, poses: dict[int, Pose]) -> TrackedObject:
    seeds = {frame: seed.but(matrix=tuple(poses[frame].ravel().tolist())) for frame, seed in thing.seeds.items()}
    return thing.but(seeds=seeds)
