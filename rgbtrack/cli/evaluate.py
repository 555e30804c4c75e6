"""`rgbtrack eval`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from rgbtrack.cli.console import progress_bar, say
from rgbtrack.errors import InputError
from rgbtrack.geometry.units import Units


def evaluate(
    poses: Annotated[Path, typer.Argument(help="Our CSV, a folder of 4×4 matrices, or a BOP scene.")],
    truth: Annotated[Path, typer.Option(help="The reference, in any of those forms or with one flat matrix a line.")],
    mesh: Annotated[Path, typer.Option()],
    camera: Annotated[Path, typer.Option()],
    units: Annotated[Units | None, typer.Option(help="The mesh file's unit, if its size does not tell.")] = None,
    video: Annotated[Path | None, typer.Option(help="The clip, for its size, times and frame names.")] = None,
    depth: Annotated[Path | None, typer.Option(help="A folder of depth images, which tell VSD what is hidden.")] = None,
    depth_unit: Annotated[float | None, typer.Option(metavar="MM", help="What a depth value of 1 is.")] = None,
    object: Annotated[str | None, typer.Option(help="Which object of POSES, if it holds several.")] = None,
    truth_object: Annotated[
        str | None, typer.Option(help="Which of the reference; in a BOP scene, its obj_id.")
    ] = None,
    symmetry: Annotated[
        bool, typer.Option(help="Allow for the symmetries in models_info.json, or of a plain mesh.")
    ] = True,
    hidden: Annotated[
        list[str] | None, typer.Option(metavar="FIRST-LAST", help="Frames to leave out. Repeatable.")
    ] = None,
    fps: Annotated[float | None, typer.Option(min=0.001, help="Unless a video gives it (default 30).")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the errors over time into this .png, .svg or .pdf.")] = None,
) -> None:
    """Compare poses with a reference, and print the figures as JSON."""
    from rgbtrack.evaluation.bop_model import MODELS_INFO, stated_symmetry
    from rgbtrack.evaluation.errors import ErrorMeter, PoseErrors
    from rgbtrack.evaluation.recalls import summarise
    from rgbtrack.evaluation.trajectories import read_poses
    from rgbtrack.export.places import check_output
    from rgbtrack.geometry.symmetry import Symmetry
    from rgbtrack.inputs.calibration import read_calibration
    from rgbtrack.inputs.camera import fit_camera
    from rgbtrack.inputs.depth import read_depth
    from rgbtrack.inputs.folders import files_per_frame, list_files
    from rgbtrack.inputs.image_sequence import DEFAULT_FPS
    from rgbtrack.inputs.layout import find_layout
    from rgbtrack.inputs.media import open_clip
    from rgbtrack.inputs.mesh import read_mesh_file
    from rgbtrack.inputs.presentation import Presentation
    from rgbtrack.render.model import Model

    file = read_mesh_file(mesh)
    if plot:
        check_output(plot, [poses, truth, mesh, camera, *file.companions, *filter(None, (video, depth))])
    surface, calibration = file.mesh.scaled(file.units(units).metres), read_calibration(camera)
    clip = open_clip(find_layout(video).clip, fps) if video else None
    width, height = calibration.size or (round(2 * calibration.cx), round(2 * calibration.cy))
    if not (clip or calibration.size):
        say(f"{camera} states no picture size, so {width}×{height} is assumed. --video gives the true one.")
    shape = clip.presentation if clip else Presentation((width, height))
    lens = fit_camera(replace(calibration, may_be_fisheye=False), shape, str(camera)).without_distortion
    ours = read_poses(poses, surface.diameter, object, clip)
    theirs = read_poses(truth, surface.diameter, truth_object, clip, prefer=object)
    if not clip and ours and theirs:
        early, late = sorted((ours, theirs), key=min)
        if (min(early), min(late)) == (0, 1) and max(late) > max(early):
            raise InputError(
                "One side's frames start at 0, and the other's at 1. Give --video, so that they can be matched."
            )
    skipped = [_span(text) for text in hidden or ()]
    frames = [frame for frame in sorted(theirs) if not any(frame in span for span in skipped)]
    if not frames or (clip and frames[-1] >= len(clip.times)):
        raise InputError(f"{truth} has no poses, or has some beyond the clip's last frame.")
    depths = {}
    if depth and not clip:  # frames are then the files' numbers, which in a BOP scene have gaps
        depths = {int(file.stem): file for file in list_files(depth) if file.stem.isdecimal()}
    if depth and not depths.keys() >= set(frames):
        depths = dict(enumerate(files_per_frame(depth, len(clip.times) if clip else max(theirs) + 1, "depth")))
    stated = stated_symmetry(mesh, surface.centre) if symmetry else None
    group = stated or Symmetry()
    if symmetry and not (stated or surface.is_patterned):
        detected = Model(surface).symmetry
        group = replace(detected, pivot=detected.pivot + surface.centre)
    meter, errors = ErrorMeter(surface, lens, group), dict[int, PoseErrors | None]()
    with progress_bar("Comparing") as report:
        for frame in frames:
            report(len(errors), len(frames))
            scene = read_depth(depths[frame], shape, depth_unit) if depths else None
            errors[frame] = meter.measure(ours[frame], theirs[frame], scene) if frame in ours else None
    if plot:
        from rgbtrack.evaluation.chart import draw_errors

        draw_errors(errors, plot)
    figures = summarise(
        errors,
        {frame: clip.times[frame] if clip else frame / (fps or DEFAULT_FPS) for frame in frames},
        surface.diameter,
    )
    notes = {
        "symmetry": group.describe() + f" (from {MODELS_INFO})" * bool(stated),
        "VSD_visibility": "from depth" if depth else "nothing taken as hidden",
    }
    print(json.dumps({key: value and round(value, 4) for key, value in figures.items()} | notes, indent=1))


def _span(text: str) -> range:
    first, _, last = text.replace("–", "-").partition("-")
    try:
        low, high = sorted((int(first), int(last or first)))
    except ValueError:
        raise InputError(f"Expected frames as FIRST-LAST, found {text!r}.") from None
    return range(low, high + 1)
