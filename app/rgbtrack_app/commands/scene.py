"""The menus that set up the camera and the objects."""

from functools import partial

from rgbtrack.inputs.calibration import CAMERA_SUFFIXES
from rgbtrack.inputs.mesh import MESH_SUFFIXES
from rgbtrack.project import edits
from rgbtrack_app.commands.command import Command, Context, Menu
from rgbtrack_app.dialogs.camera import ask_calibration, ask_camera
from rgbtrack_app.dialogs.files import choose_file, choose_folder
from rgbtrack_app.dialogs.object import ask_colour, ask_length, ask_symmetry
from rgbtrack_app.dialogs.questions import ask_depth_unit


def camera_menu(app: Context) -> Menu:
    """Where the calibration and depth come from."""
    window, parts = app.window, app.parts
    file = partial(choose_file, window, "Open a calibration", CAMERA_SUFFIXES, parts.importing.load_camera)

    def has_depth() -> object:
        return app.is_open() and app.workspace.document.depth

    def toggle_depth() -> None:
        if has_depth():
            app.workspace.edit(edits.set_depth, None)
        else:
            choose_folder(
                window, "The folder of depth images", partial(ask_depth_unit, window, parts.importing.use_depth)
            )

    return [
        Command("open_camera", "Open calibration…", "Ctrl+K", "camera-outline", file, app.is_open),
        Command("type_camera", "Type it in…", "", "pencil-outline", partial(ask_camera, window, parts), app.is_open),
        Command("calibrate", "Calibrate from a board…", "", "checkerboard", partial(ask_calibration, window, parts)),
        Command("estimate_focal", "Estimate it", "", "auto-fix", parts.measuring.estimate_focal, app.has_object),
        None,
        Command("depth", "Use depth images…", "", "", toggle_depth, app.is_open, has_depth),
    ]


def object_menu(app: Context) -> Menu:
    """The objects, their looks and their scale."""
    window, workspace, importing, measuring = app.window, app.workspace, app.parts.importing, app.parts.measuring
    mesh = partial(choose_file, window, "Open a CAD model", MESH_SUFFIXES, importing.add_mesh)
    scale = partial(ask_depth_unit, window, measuring.scale_from_file)
    depth = partial(choose_file, window, "This frame's depth image", [".png", ".npy"], scale)

    def copy() -> None:
        app.on_object(edits.copy_object)
        workspace.choose(workspace.objects[-1].id)

    def has_masks() -> object:
        return workspace.thing and workspace.thing.masks

    def toggle_masks() -> None:
        if has_masks():
            app.on_object(edits.set_masks, None)
        else:
            choose_folder(window, "The folder of masks", importing.use_masks)

    return [
        Command("open_mesh", "Open CAD model…", "Ctrl+M", "cube-outline", mesh, app.is_open),
        Command("copy", "Add a copy of the object", "Ctrl+D", "content-copy", copy, app.has_object),
        Command(
            "remove",
            "Remove the object",
            "",
            "delete-outline",
            partial(app.on_object, edits.remove_object),
            app.has_object,
        ),
        None,
        Command("colour", "Colour…", "", "palette-outline", partial(ask_colour, window, workspace), app.has_object),
        Command(
            "symmetry", "Symmetry…", "", "pencil-outline", partial(ask_symmetry, window, workspace), app.has_object
        ),
        Command("masks", "Use another tracker's masks…", "", "", toggle_masks, app.has_object, has_masks),
        None,
        Command(
            "scale_length",
            "Scale from a measured length…",
            "",
            "ruler",
            partial(ask_length, window, workspace),
            app.has_object,
        ),
        Command("scale_depth", "Scale from a depth image…", "", "", depth, app.can_place),
        Command(
            "scale_network",
            "Estimate the scale with a depth network",
            "",
            "",
            measuring.scale_from_network,
            app.can_place,
        ),
    ]
