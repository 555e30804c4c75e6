"""The menus that place and track an object."""

from functools import partial

from rgbtrack.geometry.pins import COARSE
from rgbtrack.inputs.folders import IMAGE_SUFFIXES
from rgbtrack.project import edits
from rgbtrack_app.commands.command import Command, Context, Menu
from rgbtrack_app.dialogs.files import choose_file
from rgbtrack_app.dialogs.settings import ask_settings
from rgbtrack_app.views.tools import Tool


def pose_menu(app: Context) -> Menu:
    """The tools that make and correct a seed."""
    viewer, marking, posing, workspace = app.parts.viewer, app.parts.marking, app.parts.posing, app.workspace
    mask = partial(choose_file, app.window, "Open a mask", IMAGE_SUFFIXES, app.parts.importing.load_mask)

    def tool(tool: Tool, title: str, key: str, icon: str) -> Command:
        return Command(
            tool.name.lower(),
            title,
            key,
            icon,
            partial(viewer.use, tool),
            app.is_open,
            lambda: viewer.tools.tool is tool,
        )

    def masks() -> int:
        return len(marking.draft.candidates) if marking.draft else 0

    def on_seed() -> object:
        return workspace.thing and workspace.frame in workspace.thing.seeds

    return [
        tool(Tool.MARK, "Click or box", "M", "cursor-default-click-outline"),
        tool(Tool.BRUSH, "Brush", "B", "brush"),
        tool(Tool.ERASER, "Eraser", "E", "eraser"),
        tool(Tool.PINS, "Pins", "P", "pin-outline"),
        Command("smaller", "Smaller brush", "[", "", partial(marking.resize_brush, 0.75), app.is_open),
        Command("larger", "Larger brush", "]", "", partial(marking.resize_brush, 1 / 0.75), app.is_open),
        None,
        Command("open_mask", "Open mask…", "", "image-outline", mask, app.is_open),
        Command("cycle", "Next mask", "C", "autorenew", marking.cycle, lambda: masks() > 1),
        Command("register", "Register", "R", "target", marking.register, lambda: masks() and app.can_place()),
        None,
        Command("snap", "Snap to image", "S", "magnet", posing.snap, app.can_correct),
        Command(
            "confirm",
            "Confirm this pose",
            "K",
            "key-outline",
            posing.confirm,
            lambda: app.can_correct() and app.has_pose(),
        ),
        Command(
            "unseed",
            "Remove this seed",
            "Del",
            "",
            posing.remove_seed,
            on_seed,
        ),
    ]


def nudge_menu(app: Context) -> Menu:
    """A fine and a coarse step either way along and about each axis."""
    nudge = app.parts.posing.nudge
    pairs = [
        (("Move left", "Ctrl+Left"), ("Move right", "Ctrl+Right")),
        (("Move up", "Ctrl+Up"), ("Move down", "Ctrl+Down")),
        (("Move nearer", "Ctrl+PgDown"), ("Move further", "Ctrl+PgUp")),
        (("Tilt up", "Ctrl+Shift+Up"), ("Tilt down", "Ctrl+Shift+Down")),
        (("Turn right", "Ctrl+Shift+Right"), ("Turn left", "Ctrl+Shift+Left")),
        (("Roll anticlockwise", "Ctrl+Shift+PgUp"), ("Roll clockwise", "Ctrl+Shift+PgDown")),
    ]
    return [
        Command(
            title + far,
            title + far,
            key.replace("Ctrl", modifier),
            "",
            partial(nudge, axis, sign * steps),
            app.can_correct,
        )
        for steps, far, modifier in ((1, "", "Ctrl"), (COARSE, ", coarsely", "Alt"))
        for axis, pair in enumerate(pairs)
        for sign, (title, key) in zip((-1, 1), pair, strict=True)
    ]


def track_menu(app: Context) -> Menu:
    """Running the tracker."""
    tracking, workspace = app.parts.tracking, app.workspace

    def any_seed() -> bool:
        return any(thing.seeds for thing in workspace.objects)

    def toggle_pausing() -> None:
        tracking.pause_on_loss = not tracking.pause_on_loss

    def is_still() -> bool:
        return app.is_open() and workspace.document.settings.still

    def can_confine() -> object:
        return workspace.thing and workspace.thing.coverage.runs and workspace.selection and not is_still()

    def track_selection() -> None:
        if app.parts.comparing.track_selection():
            tracking.reseed()

    def toggle_still() -> None:
        if workspace.edit(edits.set_still, not is_still()):
            tracking.reseed()

    return [
        Command("track", "Track", "T", "ray-start-arrow", tracking.toggle, any_seed, lambda: tracking.running),
        Command(
            "track_selection",
            "Track only the selection",
            "Shift+T",
            "arrow-expand-horizontal",
            track_selection,
            can_confine,
        ),
        Command(
            "retrack",
            "Track everything again",
            "",
            "",
            lambda: tracking.start() if workspace.edit(edits.retrack_all) else None,
            any_seed,
        ),
        Command(
            "pause_on_loss",
            "Pause on loss",
            "",
            "pause-octagon-outline",
            toggle_pausing,
            checked=lambda: tracking.pause_on_loss,
        ),
        Command("still", "Still scene", "", "orbit-variant", toggle_still, app.is_open, is_still),
        None,
        Command(
            "settings", "Tracker settings…", "Ctrl+,", "tune", partial(ask_settings, app.window, workspace), app.is_open
        ),
    ]
