"""`rgbtrack inspect` and `rgbtrack calibrate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from rgbtrack.cli.console import progress_bar, say
from rgbtrack.errors import InputError
from rgbtrack.geometry.lens import Lens
from rgbtrack.geometry.units import Units


def inspect(
    file: Annotated[Path, typer.Argument(help="A video, image, folder, mesh, camera file or project.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    units: Annotated[Units | None, typer.Option(help="A mesh file's unit, if its size does not tell.")] = None,
    video: Annotated[Path | None, typer.Option(help="Show a camera as it is fitted to this clip.")] = None,
    lens: Annotated[Lens | None, typer.Option(help="How a camera file that allows several readings is meant.")] = None,
) -> None:
    """Show what is read from a file."""
    from rgbtrack.inputs.calibration import CAMERA_SUFFIXES
    from rgbtrack.inputs.mesh import MESH_SUFFIXES

    suffix = "" if file.is_dir() else file.suffix.lower()
    if suffix in MESH_SUFFIXES:
        facts = _mesh(file, units)
    elif suffix in CAMERA_SUFFIXES:
        facts = _camera(file, video, lens)
    else:
        facts = _project(file, as_json) if suffix == ".rgbtrack" else _clip(file)
    print(json.dumps(facts) if as_json else "\n".join(f"{key}: {value}" for key, value in facts.items()))


def calibrate(
    video: Annotated[
        Path, typer.Argument(help="A video or folder of images that shows a chessboard or ChArUco board.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The calibration to write, as .yml or .json.")],
    lens: Annotated[Lens | None, typer.Option(help="pinhole or fisheye (default: whichever the board shows).")] = None,
) -> None:
    """Make a camera file from a clip of a board. The board's size is found from the clip."""
    from rgbtrack.export.places import check_output
    from rgbtrack.inputs.board import calibrate, write_calibration
    from rgbtrack.inputs.calibration import CAMERA_SUFFIXES
    from rgbtrack.inputs.media import open_clip

    if output.suffix.lower() not in CAMERA_SUFFIXES or output.suffix.lower() == ".xml":
        raise InputError(f"{output} must end in .yml, .yaml, .txt or .json.")
    check_output(output, [video])
    with progress_bar("Finding the board") as report:
        found = calibrate(open_clip(video), report, lens)
    write_calibration(found, output)
    say(str(found))
    print(output)


def _mesh(path: Path, units: Units | None) -> dict[str, Any]:
    from rgbtrack.inputs.mesh import read_mesh_file, states_unit
    from rgbtrack.render.model import Model

    file = read_mesh_file(path)
    mesh = file.mesh.scaled(file.units(units).metres)
    for note in file.notes:
        say(note)
    return {
        "kind": "mesh",
        "faces": len(mesh.faces),
        "units": "stated in the file" if states_unit(path) else file.units(units).value,
        "extents_m": mesh.extents.round(7).tolist(),
        "centre_m": mesh.centre.round(7).tolist(),
        "diameter_m": round(mesh.diameter, 7),
        "colour": "texture" if mesh.texture is not None else "none" if mesh.colours is None else "vertex colours",
        "symmetry": Model(mesh).symmetry.describe(),
    }


def _camera(path: Path, video: Path | None, lens: Lens | None) -> dict[str, Any]:
    from rgbtrack.inputs.calibration import read_calibration
    from rgbtrack.inputs.camera import read_camera
    from rgbtrack.inputs.intrinsics import AmbiguousLensError
    from rgbtrack.inputs.layout import find_layout
    from rgbtrack.inputs.media import open_clip

    try:
        stated = read_calibration(path).read_as(lens, str(path))
    except AmbiguousLensError as error:
        raise InputError(f"{error} The option for that is --lens pinhole or --lens fisheye.") from error
    clip = video and open_clip(find_layout(video).clip)
    camera = read_camera(path, clip, lens) if clip else stated
    width, height = (clip.width, clip.height) if clip else stated.size or (None, None)
    numbers = {key: getattr(camera, key) for key in ("fx", "fy", "cx", "cy")}
    return {
        "kind": "camera",
        **numbers,
        "distortion": list(camera.distortion or [0.0] * 5),
        "lens": str(stated.lens),
        "width": width,
        "height": height,
    }


def _clip(path: Path) -> dict[str, Any]:
    from rgbtrack.inputs.layout import find_layout
    from rgbtrack.inputs.media import open_clip

    clip = open_clip(find_layout(path).clip)
    for note in clip.notes:
        say(note)
    count, duration = len(clip.times), float(clip.times[-1])
    return {
        "kind": "video",
        "frames": count,
        "width": clip.width,
        "height": clip.height,
        "last_frame_s": round(duration, 6),
        "mean_fps": round((count - 1) / duration, 3) if duration else None,
        "turned_deg": 90 * (clip.presentation.quarter_turns % 4),
        "mirrored": clip.presentation.mirrored,
        "pixel_aspect": round(clip.presentation.pixel_aspect, 6),
    }


def _project(path: Path, as_json: bool) -> dict[str, Any]:
    from rgbtrack.project.project import Project
    from rgbtrack.project.review import review
    from rgbtrack.project.summary import Summary

    with Project.open(path, read_only=True) as project:
        doubts = review(project.tracks)
        lines = "".join(f"\n  {doubt.describe(project.document)}" for doubt in doubts) or "nothing needs a look"
        return {
            "kind": "project",
            "frames": project.document.frame_count,
            "media": [str(media.path) for media in project.document.media()],
            "objects": [str(Summary.of(track)) for track in project.tracks.values()],
            "estimates": project.document.estimates(),
            "review": [doubt.as_dict() for doubt in doubts] if as_json else lines,
        }
