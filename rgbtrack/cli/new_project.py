"""Builds a project from the options of `rgbtrack track`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rgbtrack.cli.console import say
from rgbtrack.errors import InputError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.units import Units
from rgbtrack.inputs.calibration import parse_calibration
from rgbtrack.inputs.camera import ShapeMismatchError, camera_doubt, camera_from_fov, fit_camera, read_camera
from rgbtrack.inputs.clip import Clip, read_frame
from rgbtrack.inputs.layout import Layout, find_layout
from rgbtrack.inputs.mask import MaskFolder, SeveralIdsError, read_mask
from rgbtrack.inputs.mesh import AmbiguousUnitsError, describe_size
from rgbtrack.inputs.pose import read_pose
from rgbtrack.inputs.settings_file import read_settings
from rgbtrack.inputs.text import parse_numbers
from rgbtrack.plugins import load_plugin
from rgbtrack.project import edits
from rgbtrack.project.assets import mesh_file, mesh_of
from rgbtrack.project.document import CameraSource, Seed
from rgbtrack.project.project import Project
from rgbtrack.project.seeding import seed_from_masks, seed_from_pose
from rgbtrack.segment.sam2 import Prompt, Segmenter
from rgbtrack.settings import PRESETS

_ID = 1


@dataclass(frozen=True)
class Request:
    """The options, as `rgbtrack track --help` describes them."""

    video: Path
    mesh: Path | None
    name: str | None
    units: Units | None
    camera: Path | None
    intrinsics: str | None
    centre_crop: bool
    fov: float | None
    box: str | None
    click: list[str]
    exclude: list[str]
    mask: Path | None
    mask_id: int | None
    pose: Path | None
    frame: int | None
    z_range: tuple[float, float]
    depth: Path | None
    masks: Path | None
    fps: float
    preset: str
    settings: Path | None
    overrides: dict[str, str]

    @property
    def inputs(self) -> list[Path]:
        """Every file and folder that is named."""
        return [value for value in vars(self).values() if isinstance(value, Path)]


def build_project(request: Request) -> Project:
    """A project in memory with one object and its seed."""
    try:
        layout = find_layout(request.video)
        project = Project.create(layout.clip, request.fps)
        project.edit(edits.note_inputs, *request.inputs, layout.camera)
        _add_object(project, request, layout)
        _set_settings(project, request)
        project.edit(edits.set_camera, *_camera(request, layout, project.clip))
        project.edit(edits.set_depth, request.depth)
        index = min(layout.masks or [0]) if request.frame is None and not _names_seed(request) else request.frame or 0
        project.edit(edits.set_seed, _ID, index, _seed(project, request, layout, read_frame(project.clip, index)))
    except (AmbiguousUnitsError, SeveralIdsError, ShapeMismatchError) as error:
        option = {AmbiguousUnitsError: "--units", SeveralIdsError: "--mask-id", ShapeMismatchError: "--centre-crop"}
        raise InputError(f"{error} The option for that is {option[type(error)]}.") from error
    return project


def _add_object(project: Project, request: Request, layout: Layout) -> None:
    if request.mesh is None and len(layout.meshes) != 1:
        raise InputError("Give the object's CAD model with --mesh.")
    project.edit(edits.add_object, request.mesh or layout.meshes[0], request.units)
    if request.name is not None:
        project.edit(edits.rename, _ID, request.name)
    project.edit(edits.set_z_range, _ID, *request.z_range)
    project.edit(edits.set_masks, _ID, request.masks, request.mask_id if request.masks else None)
    thing = project.document.object(_ID)
    file = mesh_file(thing.mesh)
    unit = "its own unit" if file.states_unit else thing.units
    say(f"{file.path.name}, read in {unit}, measures {describe_size(mesh_of(thing))}.")
    for note in file.notes:
        say(note)


def _set_settings(project: Project, request: Request) -> None:
    if request.preset not in PRESETS:
        raise InputError(f"There is no preset {request.preset!r}; choose {' or '.join(PRESETS)}.")
    settings, symmetry = PRESETS[request.preset], None
    if request.settings:
        settings, symmetry = read_settings(request.settings, settings)
    settings = settings.but(**request.overrides)
    load_plugin("engines", settings.engine)
    load_plugin("mask_trackers", settings.mask_tracker)
    load_plugin("renderers", settings.renderer)
    project.edit(edits.set_settings, settings)
    project.edit(edits.set_symmetry, _ID, symmetry or "auto")


def _camera(request: Request, layout: Layout, clip: Clip) -> tuple[Camera, CameraSource]:
    if sum(option is not None for option in (request.camera, request.intrinsics, request.fov)) > 1:
        raise InputError("Give only one of --camera, --intrinsics and --fov.")
    if request.fov is not None:
        camera = camera_from_fov(request.fov, clip.width, clip.height)
        say(f"The camera is taken from its field of view: a focal length of {camera.fx:.0f} pixels, and no distortion.")
        return camera, CameraSource.FIELD_OF_VIEW
    try:
        if request.intrinsics is not None:
            camera = fit_camera(parse_calibration(request.intrinsics, "--intrinsics"), clip, "--intrinsics")
        elif file := request.camera or layout.camera:
            camera = read_camera(file, clip)
        else:
            raise InputError("Give the camera with --camera, --intrinsics or --fov, or ask for --estimate-focal.")
    except ShapeMismatchError as error:
        if not request.centre_crop:
            raise
        camera = error.centre_crop
    if doubt := camera_doubt(camera):
        say(doubt)
    return camera, CameraSource.CALIBRATION


def _names_seed(request: Request) -> int:
    return sum(map(bool, (request.box or request.click, request.mask, request.pose)))


def _seed(project: Project, request: Request, layout: Layout, frame: Frame) -> Seed:
    if _names_seed(request) > 1:
        raise InputError("Give one kind of seed: --box and --click, or --mask, or --pose.")
    if request.exclude and not (request.box or request.click):
        raise InputError("--exclude needs a --click or a --box.")
    if request.pose:
        seed = seed_from_pose(project.document, _ID, frame, read_pose(request.pose))
    else:
        seed = seed_from_masks(project.document, _ID, frame, _masks(project, request, layout, frame)).seed
    if seed.doubt:
        say(f"The first pose is in doubt: {seed.doubt}. Frames are `recovering` until the footage confirms it.")
    return seed


def _masks(project: Project, request: Request, layout: Layout, frame: Frame) -> list[Region]:
    clip = project.clip
    if request.box or request.click:
        include, exclude = ([_numbers(text, "X,Y") for text in texts] for texts in (request.click, request.exclude))
        box = np.sort(np.reshape(_numbers(request.box, "X0,Y0,X1,Y1"), (2, 2)), axis=0) if request.box else None
        prompt = Prompt(tuple(include), tuple(exclude), None if box is None else tuple(box.ravel()))  # type: ignore[arg-type]
        prompt.check(clip.width, clip.height)
        return Segmenter(frame, project.document.settings).candidates(prompt)
    file = request.mask or (layout.masks or {}).get(frame.index)
    if file is None and request.masks:
        file = MaskFolder(request.masks, clip, request.mask_id).files[frame.index]
    if file is None:
        raise InputError("Say where the object is with --box, --click, --mask or --pose.")
    return [read_mask(file, clip.width, clip.height, request.mask_id)]


def _numbers(text: str, form: str) -> tuple[float, ...]:
    numbers = parse_numbers(text, repr(text))
    if len(numbers) != form.count(",") + 1:
        raise InputError(f"Expected pixels as {form}, found {text!r}.")
    return tuple(numbers.tolist())
