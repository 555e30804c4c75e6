"""`rgbtrack track` and `rgbtrack demo`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rgbtrack.cli.patterns import expanded
from rgbtrack.errors import InputError
from rgbtrack.geometry.lens import Lens
from rgbtrack.geometry.units import Units
from rgbtrack.plugins import load_plugin
from rgbtrack.settings import DEFAULT_Z_RANGE, Settings


def _option(panel: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


_WITH_LIKE = {*"inputs output like jobs scheduler camera intrinsics fov lens centre_crop fps z_range settings".split()}  # noqa: SIM905
Output = Annotated[Path | None, typer.Option("--output", "-o", help="A .csv file, or a .rgbtrack project.")]


def track(
    context: typer.Context,
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="VIDEO... | PROJECT...", help="A video, a folder of images, one image, or projects."),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .csv file or a .rgbtrack project; with --like, a folder.")
    ] = None,
    mesh: Annotated[Path | None, _option("Object", "OBJ, PLY, STL, glTF, 3MF or STEP.")] = None,
    units: Annotated[Units | None, _option("Object", "The mesh file's unit, if its size does not tell.")] = None,
    scale_from: Annotated[
        Path | None, _option("Object", "The seed frame's depth image, to recover the scale from.")
    ] = None,
    length: Annotated[float | None, _option("Object", "Its longest side in metres, to set the scale by.")] = None,
    estimate_scale: Annotated[bool, _option("Object", "Estimate the scale with a monocular depth network.")] = False,
    name: Annotated[str | None, _option("Object", "Its name in the output (default: the mesh file's).")] = None,
    camera: Annotated[Path | None, _option("Camera", "A calibration file.")] = None,
    lens: Annotated[Lens | None, _option("Camera", "How a file that allows several readings is meant.")] = None,
    centre_crop: Annotated[bool, _option("Camera", "The clip is the middle of the calibrated picture.")] = False,
    intrinsics: Annotated[str | None, _option("Camera", "Typed in, in pixels.", "FX,FY,CX,CY")] = None,
    fov: Annotated[float | None, _option("Camera", "Degrees across the picture's longer side.")] = None,
    estimate_focal: Annotated[bool, _option("Camera", "Estimate it from the mesh in the footage.")] = False,
    box: Annotated[str | None, _option("Seed", "A box around the object, for SAM2.", "X0,Y0,X1,Y1")] = None,
    click: Annotated[list[str] | None, _option("Seed", "A pixel on the object, for SAM2. Repeatable.", "X,Y")] = None,
    exclude: Annotated[list[str] | None, _option("Seed", "A pixel off the object. Repeatable.", "X,Y")] = None,
    mask: Annotated[Path | None, _option("Seed", "An image that marks the object.")] = None,
    mask_id: Annotated[int | None, _option("Seed", "The object's id, if the masks mark several.")] = None,
    pose: Annotated[Path | None, _option("Seed", "A 4×4 camera_from_object in metres.")] = None,
    frame: Annotated[int | None, _option("Seed", "The seed's frame (default 0). Both sides of it are tracked.")] = None,
    z_range: Annotated[
        tuple[float, float], _option("Seed", "The object's distance in metres (default 0.1 5).", "MIN MAX")
    ] = DEFAULT_Z_RANGE,
    depth: Annotated[Path | None, _option("More input", "A folder with a depth image for each frame.")] = None,
    depth_unit: Annotated[
        float | None, _option("More input", "What a depth value of 1 is, in millimetres; also for --scale-from.", "MM")
    ] = None,
    masks: Annotated[Path | None, _option("More input", "A folder with another tracker's mask for each frame.")] = None,
    fps: Annotated[
        float | None, _option("More input", "Of a folder of images (default: by their names, or 30).")
    ] = None,
    still: Annotated[bool, _option("Method", "The objects do not move; the camera does.")] = False,
    preset: Annotated[str, _option("Method", "`default`, or `paper` for the published method.")] = "default",
    settings: Annotated[Path | None, _option("Method", "A TOML file of thresholds, symmetry and smoothing.")] = None,
    engine: Annotated[str | None, _option("Method", "`builtin` or `foundationpose`.")] = None,
    mask_tracker: Annotated[str | None, _option("Method", "`auto`, `sam2` for every frame, or `fast`.")] = None,
    renderer: Annotated[str | None, _option("Method", "`numba` or `nvdiffrast`.")] = None,
    device: Annotated[str | None, _option("Method", "Where networks run: auto, cpu, cuda, mps.")] = None,
    sam2_model: Annotated[str | None, _option("Method", "A name on the Hugging Face hub, or a folder.")] = None,
    dinov2_model: Annotated[str | None, _option("Method", "The same, for the verifier.")] = None,
    depth_model: Annotated[str | None, _option("Method", "The same, for --estimate-scale.")] = None,
    foundationpose_model: Annotated[str | None, _option("Method", "The same, for FoundationPose's ONNX files.")] = None,
    like: Annotated[
        Path | None, _option("Projects", "Find this finished project's objects in each clip, with no seed.", "PROJECT")
    ] = None,
    again: Annotated[bool, _option("Projects", "Track and check every frame again that is not approved.")] = False,
    jobs: Annotated[int, _option("Projects", "How many projects to track at once (default 1).")] = 1,
    scheduler: Annotated[
        str | None, _option("Projects", "A Dask scheduler whose workers share the files.", "ADDRESS")
    ] = None,
) -> None:
    """Track an object through a clip, a project's objects through more clips, or whatever is stale in projects."""
    from rgbtrack.cli.new_project import build_project
    from rgbtrack.cli.request import Request
    from rgbtrack.cli.run import check_track_output, track_into

    given = {key for key in context.params if getattr(context.get_parameter_source(key), "name", "") != "DEFAULT"}
    inputs = expanded(inputs)
    if jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}.")
    if not like and all(path.suffix.lower() == ".rgbtrack" for path in inputs):
        from rgbtrack.cli.batch import track_projects

        if unused := sorted(given - {"inputs", "output", "again", "still", "jobs", "scheduler"}):
            raise InputError(
                f"--{unused[0].replace('_', '-')} does not apply to a project, which holds its own inputs."
            )
        raise typer.Exit(track_projects(inputs, output, again, jobs, scheduler, still))
    if len(inputs) > 1 and not like:
        raise InputError(f"Give one clip, only projects, or --like; {inputs[0]} and {inputs[1]} were both given.")
    if output is None:
        kind = "a folder for the projects" if like else "a .csv file, or a .rgbtrack project"
        raise InputError(f"Say where the result goes with -o: {kind}.")
    values: dict[str, Any] = locals() | {"video": inputs[0], "click": click or [], "exclude": exclude or []}
    values["overrides"] = {key: values[key] for key in given & set(Settings.model_fields)}
    request = Request(**{key: values[key] for key in Request.__dataclass_fields__})
    if like:
        from rgbtrack.cli.batch import track_like

        if unused := sorted(given - _WITH_LIKE - set(Settings.model_fields)):
            raise InputError(f"--{unused[0].replace('_', '-')} does not apply with --like, which finds the objects.")
        raise typer.Exit(track_like(inputs, like, output, request, given, jobs, scheduler))
    check_track_output(output, request.inputs)
    with build_project(request) as project:
        track_into(project, output)


def demo(output: Output = None) -> None:
    """Open the window on a generated clip. With -o, track it without a window."""
    if output is None:
        raise typer.Exit(load_plugin("windows", "qt")(None, demo=True))
    from rgbtrack.cli.run import check_track_output, track_into
    from rgbtrack.demo.clip import demo_project

    check_track_output(output, [])
    with demo_project() as project:
        track_into(project, output)
