"""Builds a project from the options of `rgbtrack track`."""

from pathlib import Path

import numpy as np

from rgbtrack.cli.console import progress_bar, say
from rgbtrack.cli.request import Request
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.units import Units
from rgbtrack.inputs.calibration import parse_calibration
from rgbtrack.inputs.camera import ShapeMismatchError, camera_doubt
from rgbtrack.inputs.clip import read_frame
from rgbtrack.inputs.depth import DepthUnitError, read_depth, states_depth_unit
from rgbtrack.inputs.intrinsics import AmbiguousLensError
from rgbtrack.inputs.layout import Layout, find_layout
from rgbtrack.inputs.mask import MaskFolder, SeveralIdsError, read_mask
from rgbtrack.inputs.mesh import AmbiguousUnitsError, describe_size, states_unit
from rgbtrack.inputs.pose import read_pose
from rgbtrack.inputs.settings_file import read_settings
from rgbtrack.inputs.text import parse_numbers
from rgbtrack.plugins import load_plugin
from rgbtrack.project import edits
from rgbtrack.project.assets import mesh_file, mesh_of
from rgbtrack.project.camera_choice import CameraChoice
from rgbtrack.project.document import CameraSource, Seed
from rgbtrack.project.focal import estimate_camera
from rgbtrack.project.objections import check_depth
from rgbtrack.project.project import Project
from rgbtrack.project.scale import recover_scale, refuse_if_another_unit, scale_for_length
from rgbtrack.project.seeding import seed_from_masks, seed_from_pose
from rgbtrack.segment.monocular import estimate_depth
from rgbtrack.segment.sam2 import Prompt, Segmenter
from rgbtrack.settings import PRESETS, Settings, SymmetryChoice

_ID = 1
_ANSWERS: dict[type[Exception], str] = {
    AmbiguousUnitsError: "--units",
    AmbiguousLensError: "--lens pinhole or --lens fisheye",
    DepthUnitError: "--depth-unit",
    SeveralIdsError: "--mask-id",
    ShapeMismatchError: "--centre-crop",
}


def build_project(request: Request) -> Project:
    """A project in memory with one object and its seed."""
    try:
        layout = find_layout(request.video)
        project = Project.create(layout.clip, request.fps)
        project.edit(edits.note_inputs, *request.inputs, layout.camera, *layout.folders)
        _add_object(project, request, layout)
        _set_settings(project, request)
        project.edit(edits.set_depth, request.depth, request.depth_unit if request.depth else None)
        for note in project.clip.notes:
            say(note)
        if not request.estimate_focal:
            _set_camera(project, request, layout)
        index = min(layout.masks or [0]) if request.frame is None and not request.seeds else request.frame or 0
        frame = read_frame(project.clip, index)
        masks = [] if request.pose else _masks(project, request, layout, frame)
        _estimate(project, request, frame, masks)
        project.edit(edits.set_seed, _ID, index, _seed(project, request, frame, masks))
    except tuple(_ANSWERS) as error:
        raise InputError(with_answer(str(error), type(error))) from error
    return project


def _add_object(project: Project, request: Request, layout: Layout) -> None:
    if request.mesh is None and len(layout.meshes) != 1:
        raise InputError("Give the object's CAD model with --mesh.")
    rescaled = request.scale_from or request.length or request.estimate_scale
    path, units = request.mesh or layout.meshes[0], request.units
    try:
        project.edit(edits.add_object, path, units)
    except AmbiguousUnitsError:
        if not rescaled:
            raise
        project.edit(edits.add_object, path, Units.METRES)
    if request.name is not None:
        project.edit(edits.rename, _ID, request.name)
    project.edit(edits.set_z_range, _ID, *request.z_range)
    project.edit(edits.set_masks, _ID, request.masks, request.mask_id if request.masks else None)
    thing = project.document.object(_ID)
    file = mesh_file(thing.mesh)
    unit = "its own unit" if states_unit(file.path) else thing.units
    say(f"{file.path.name}, read in {unit}, measures {describe_size(mesh_of(thing))}.")
    for note in file.notes:
        say(note)


def chosen_settings(request: Request, base: Settings) -> tuple[Settings, SymmetryChoice | None]:
    """Those of a settings file and of the options, over `base`."""
    settings, symmetry = read_settings(request.settings, base) if request.settings else (base, None)
    settings = settings.but(**request.overrides)
    load_plugin("engines", settings.engine)
    load_plugin("mask_trackers", settings.mask_tracker)
    load_plugin("renderers", settings.renderer)
    return settings, symmetry


def chosen_camera(request: Request, otherwise: Path | None = None) -> CameraChoice | None:
    """That of the options, or else of the file `otherwise`."""
    if request.fov is not None:
        return CameraChoice(request.fov)
    if request.intrinsics is not None:
        calibration = parse_calibration(request.intrinsics, "--intrinsics")
        return CameraChoice(calibration, "--intrinsics", request.lens, request.centre_crop)
    file = request.camera or otherwise
    return CameraChoice.of_file(file, request.lens, request.centre_crop) if file else None


def with_answer(message: str, cause: type[Exception] | None) -> str:
    """A question that a file leaves open, with the option that answers it."""
    return f"{message} The option for that is {_ANSWERS[cause]}." if cause in _ANSWERS else message


def _set_settings(project: Project, request: Request) -> None:
    if request.preset not in PRESETS:
        raise InputError(f"There is no preset {request.preset!r}; choose {' or '.join(PRESETS)}.")
    settings, symmetry = chosen_settings(request, PRESETS[request.preset])
    project.edit(edits.set_settings, settings)
    project.edit(edits.set_symmetry, _ID, symmetry or "auto")


def _set_camera(project: Project, request: Request, layout: Layout) -> None:
    if (choice := chosen_camera(request, layout.camera)) is None:
        raise InputError("Give the camera with --camera, --intrinsics or --fov, or ask for --estimate-focal.")
    choice.apply(project)
    camera = project.document.required_camera()
    if request.fov is not None:
        say(f"The camera is taken from its field of view: a focal length of {camera.fx:.0f} pixels, and no distortion.")
    elif doubt := camera_doubt(camera):
        say(doubt)


def _estimate(project: Project, request: Request, frame: Frame, masks: list[Region]) -> None:
    """The focal length and the scale, if they were asked for."""
    settings, thing, clip = project.document.settings, project.document.object(_ID), project.clip
    if request.estimate_focal:
        with progress_bar("Estimating the focal length") as report:
            camera = estimate_camera(project.document, _ID, frame.index, masks[0], report)
        project.edit(edits.set_camera, camera, CameraSource.ESTIMATE)
        say(f"The focal length is estimated at {camera.fx:.0f} pixels. Distances are only as right as that.")
    if request.length is not None:
        factor = scale_for_length(thing, request.length)
    elif request.scale_from:
        depth = read_depth(request.scale_from, clip.presentation, request.depth_unit)
        factor = recover_scale(project.document, _ID, frame, masks[0], depth)
        if not (request.depth_unit or states_depth_unit(request.scale_from)):
            refuse_if_another_unit(factor)
    elif request.estimate_scale:
        factor = recover_scale(
            project.document, _ID, frame, masks[0], estimate_depth(frame.image, settings.depth_model, settings.device)
        )
    else:
        return
    project.edit(edits.set_size, _ID, thing.units, factor, request.estimate_scale)
    size = describe_size(mesh_of(project.document.object(_ID)))
    say(f"The mesh was scaled by {factor:.5g}, to {size}." + " That is an estimate." * request.estimate_scale)


def _seed(project: Project, request: Request, frame: Frame, masks: list[Region]) -> Seed:
    if request.pose:
        seed = seed_from_pose(project.document, _ID, frame, read_pose(request.pose))
    else:
        seed = seed_from_masks(project.document, _ID, frame, masks).seed
    if seed.doubt:
        say(f"The first pose is in doubt: {seed.doubt}. The footage may yet settle it.")
    elif request.depth:
        check_depth(project.document, _ID, frame, seed.pose)
    return seed


def _masks(project: Project, request: Request, layout: Layout, frame: Frame) -> list[Region]:
    clip = project.clip
    if request.box or request.click:
        include, exclude = ([_numbers(text, "X,Y") for text in texts] for texts in (request.click, request.exclude))
        box = np.sort(np.reshape(_numbers(request.box, "X0,Y0,X1,Y1"), (2, 2)), axis=0) if request.box else None
        prompt = Prompt(tuple(include), tuple(exclude), None if box is None else tuple(box.ravel()))  # type: ignore[arg-type]
        prompt.check(clip.width, clip.height)
        if not (found := Segmenter(frame, project.document.settings).candidates(prompt)):
            raise InputError("SAM2 found nothing there. Click on the object, or give a box around it.")
        return found
    file = request.mask or (layout.masks or {}).get(frame.index)
    if file is None and request.masks:
        file = MaskFolder(request.masks, clip, request.mask_id).files[frame.index]
    if file is None:
        raise InputError("Say where the object is with --box, --click, --mask or --pose.")
    return [read_mask(file, clip.width, clip.height, request.mask_id, clip.presentation.unstretched)]


def _numbers(text: str, form: str) -> tuple[float, ...]:
    numbers = parse_numbers(text, repr(text))
    if len(numbers) != form.count(",") + 1:
        raise InputError(f"Expected pixels as {form}, found {text!r}.")
    return tuple(numbers.tolist())
