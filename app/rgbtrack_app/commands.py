"""The one table of everything that can be done: its menu, title, key, icon, and when it applies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from rgbtrack.inputs.calibration import CAMERA_SUFFIXES
from rgbtrack.inputs.images import IMAGE_SUFFIXES
from rgbtrack.inputs.mesh import MESH_SUFFIXES
from rgbtrack.log import start_log
from rgbtrack.project import edits
from rgbtrack.project.store import SUFFIX
from rgbtrack.render.overlay import Fill
from rgbtrack_app.dialogs.camera import ask_calibration, ask_camera
from rgbtrack_app.dialogs.export import ask_export
from rgbtrack_app.dialogs.files import VIDEO_SUFFIXES, choose_file, choose_folder, choose_output
from rgbtrack_app.dialogs.object import ask_colour, ask_length, ask_symmetry
from rgbtrack_app.dialogs.settings import ask_settings
from rgbtrack_app.parts import Parts
from rgbtrack_app.views.tools import Tool

Test = Callable[[], object]


@dataclass(frozen=True)
class Command:
    """A row of the table."""

    name: str
    title: str
    keys: str
    """Separated by spaces; the first is shown."""
    icon: str
    run: Callable[[], object]
    applies: Test = lambda: True
    checked: Test | None = None


Menu = list[Command | None]
"""None is a separator."""


def menus(window: QWidget, parts: Parts) -> dict[str, Menu]:
    """The commands under their menus' titles. A slash makes a submenu."""
    return _Table(window, parts).menus()


class _Table:
    def __init__(self, window: QWidget, parts: Parts) -> None:
        self.window, self.parts, self.workspace = window, parts, parts.workspace

    def menus(self) -> dict[str, Menu]:
        return {
            "&File": self.file(),
            "&Edit": self.edit(),
            "&Camera": self.camera(),
            "&Object": self.object(),
            "&Pose": self.pose(),
            "&Pose/Nudge": self.nudge(),
            "&Track": self.track(),
            "&Go": self.go(),
            "&View": self.view(),
            "&Help": [Command("log", "Open the log's folder", "", "", _open_log_folder)],
        }

    def is_open(self) -> bool:
        return self.workspace.project is not None

    def has_object(self) -> bool:
        return self.workspace.thing is not None

    def can_place(self) -> bool:
        return self.has_object() and self.workspace.document.camera is not None

    def has_seed(self) -> bool:
        return bool(self.workspace.thing and self.workspace.thing.seeds)

    def has_pose(self) -> bool:
        return (track := self.workspace.track) is not None and track.pose(self.workspace.frame) is not None

    def on_object(self, edit: Callable[..., object], *arguments: object) -> None:
        assert self.workspace.thing
        self.workspace.edit(edit, self.workspace.thing.id, *arguments)  # type: ignore[arg-type]

    def file(self) -> Menu:
        window, projects, importing = self.window, self.parts.projects, self.parts.importing
        video = partial(choose_file, window, "Open a video", [*VIDEO_SUFFIXES, *IMAGE_SUFFIXES], projects.open)
        folder = partial(choose_folder, window, "Open a folder of images", projects.open)
        project = partial(choose_file, window, "Open a project", [SUFFIX], projects.open)
        reference = partial(
            choose_file, window, "Open a reference track", [".csv", ".txt", ".json"], importing.load_reference
        )
        references = partial(choose_folder, window, "Open a folder of reference poses", importing.load_reference)
        save_as = partial(choose_output, window, "Save the project", f"project{SUFFIX}", projects.save_as)

        def save() -> None:
            save_as() if projects.is_unnamed else self.workspace.tell("Every change is saved as you make it.")

        return [
            Command("open_video", "Open video…", "Ctrl+N", "movie-open-outline", video),
            Command("open_folder", "Open image folder…", "Ctrl+Shift+N", "folder-image", folder),
            Command("open_project", "Open project…", "Ctrl+O", "folder-open-outline", project),
            Command("demo", "Open the demo", "", "play-box-outline", projects.open_demo),
            None,
            Command("save", "Save", "Ctrl+S", "content-save-outline", save, self.is_open),
            Command("save_as", "Save as…", "Ctrl+Shift+S", "", save_as, self.is_open),
            Command("export", "Export…", "Ctrl+E", "export", partial(ask_export, window, self.parts), self.has_seed),
            None,
            Command("reference", "Compare with a reference file…", "", "", reference, self.can_place),
            Command("references", "Compare with a reference folder…", "", "", references, self.can_place),
            None,
            Command("close", "Close project", "Ctrl+W", "", projects.close, self.is_open),
            Command("quit", "Quit", "Ctrl+Q", "", window.close),
        ]

    def edit(self) -> Menu:
        parts, navigation = self.parts, self.parts.navigation

        def history(side: int) -> object:
            return self.workspace.project and self.workspace.project.history_labels()[side]

        return [
            Command("undo", "Undo", "Ctrl+Z", "undo", parts.undo, lambda: parts.marking.draft or history(0)),
            Command("redo", "Redo", "Ctrl+Shift+Z Ctrl+Y", "redo", parts.redo, lambda: history(1)),
            None,
            Command("select_from", "Select from this frame", "I", "", navigation.select_from_here, self.is_open),
            Command("select_to", "Select up to this frame", "O", "", navigation.select_to_here, self.is_open),
            Command("select_all", "Select all frames", "Ctrl+A", "", navigation.select_all, self.is_open),
            Command("clear", "Clear mask, pins and selection", "Esc", "", parts.clear, self.is_open),
            None,
            Command(
                "approve",
                "Approve frames",
                "A",
                "check-decagram-outline",
                partial(navigation.approve, True),
                self.has_seed,
            ),
            Command("unapprove", "Withdraw approval", "Shift+A", "", partial(navigation.approve, False), self.has_seed),
            Command(
                "absent",
                "Mark frames absent",
                "X",
                "eye-off-outline",
                partial(navigation.mark_absent, True),
                self.has_object,
            ),
            Command(
                "present",
                "Unmark absent frames",
                "Shift+X",
                "",
                partial(navigation.mark_absent, False),
                self.has_object,
            ),
        ]

    def camera(self) -> Menu:
        window, parts = self.window, self.parts
        file = partial(choose_file, window, "Open a calibration", CAMERA_SUFFIXES, parts.importing.load_camera)

        def has_depth() -> object:
            return self.is_open() and self.workspace.document.depth

        def toggle_depth() -> None:
            if has_depth():
                self.workspace.edit(edits.set_depth, None)
            else:
                choose_folder(window, "The folder of depth images", parts.importing.use_depth)

        return [
            Command("open_camera", "Open calibration…", "Ctrl+K", "camera-outline", file, self.is_open),
            Command(
                "type_camera", "Type it in…", "", "pencil-outline", partial(ask_camera, window, parts), self.is_open
            ),
            Command(
                "calibrate", "Calibrate from a board…", "", "checkerboard", partial(ask_calibration, window, parts)
            ),
            Command("estimate_focal", "Estimate it", "", "auto-fix", parts.measuring.estimate_focal, self.has_object),
            None,
            Command("depth", "Use depth images…", "", "", toggle_depth, self.is_open, has_depth),
        ]

    def object(self) -> Menu:
        window, workspace, importing, measuring = (
            self.window,
            self.workspace,
            self.parts.importing,
            self.parts.measuring,
        )
        mesh = partial(choose_file, window, "Open a CAD model", MESH_SUFFIXES, importing.add_mesh)
        depth = partial(choose_file, window, "This frame's depth image", [".png", ".npy"], measuring.scale_from_file)

        def copy() -> None:
            self.on_object(edits.copy_object)
            workspace.choose(workspace.objects[-1].id)

        def has_masks() -> object:
            return workspace.thing and workspace.thing.masks

        def toggle_masks() -> None:
            if has_masks():
                self.on_object(edits.set_masks, None)
            else:
                choose_folder(window, "The folder of masks", importing.use_masks)

        return [
            Command("open_mesh", "Open CAD model…", "Ctrl+M", "cube-outline", mesh, self.is_open),
            Command("copy", "Add a copy of the object", "Ctrl+D", "content-copy", copy, self.has_object),
            Command(
                "remove",
                "Remove the object",
                "",
                "delete-outline",
                partial(self.on_object, edits.remove_object),
                self.has_object,
            ),
            None,
            Command(
                "colour", "Colour…", "", "palette-outline", partial(ask_colour, window, workspace), self.has_object
            ),
            Command(
                "symmetry", "Symmetry…", "", "pencil-outline", partial(ask_symmetry, window, workspace), self.has_object
            ),
            Command("masks", "Use another tracker's masks…", "", "", toggle_masks, self.has_object, has_masks),
            None,
            Command(
                "scale_length",
                "Scale from a measured length…",
                "",
                "ruler",
                partial(ask_length, window, workspace),
                self.has_object,
            ),
            Command("scale_depth", "Scale from a depth image…", "", "", depth, self.can_place),
            Command(
                "scale_network",
                "Estimate the scale with a depth network",
                "",
                "",
                measuring.scale_from_network,
                self.can_place,
            ),
        ]

    def pose(self) -> Menu:
        viewer, marking, posing, workspace = self.parts.viewer, self.parts.marking, self.parts.posing, self.workspace
        mask = partial(choose_file, self.window, "Open a mask", IMAGE_SUFFIXES, self.parts.importing.load_mask)

        def tool(tool: Tool, title: str, key: str, icon: str) -> Command:
            return Command(
                tool.name.lower(),
                title,
                key,
                icon,
                partial(viewer.use, tool),
                self.is_open,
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
            Command("smaller", "Smaller brush", "[", "", partial(marking.resize_brush, 0.75), self.is_open),
            Command("larger", "Larger brush", "]", "", partial(marking.resize_brush, 1 / 0.75), self.is_open),
            None,
            Command("open_mask", "Open mask…", "", "image-outline", mask, self.is_open),
            Command("cycle", "Next mask", "C", "autorenew", marking.cycle, lambda: masks() > 1),
            Command("register", "Register", "R", "target", marking.register, lambda: masks() and self.can_place()),
            None,
            Command("snap", "Snap to image", "S", "magnet", posing.snap, self.has_seed),
            Command("confirm", "Confirm this pose", "K", "key-outline", posing.confirm, self.has_pose),
            Command(
                "unseed",
                "Remove this seed",
                "Del",
                "",
                lambda: self.on_object(edits.set_seed, workspace.frame, None),
                on_seed,
            ),
        ]

    def nudge(self) -> Menu:
        pairs = [
            (("Move left", "Ctrl+Left"), ("Move right", "Ctrl+Right")),
            (("Move up", "Ctrl+Up"), ("Move down", "Ctrl+Down")),
            (("Move nearer", "Ctrl+PgDown"), ("Move further", "Ctrl+PgUp")),
            (("Tilt up", "Ctrl+Shift+Up"), ("Tilt down", "Ctrl+Shift+Down")),
            (("Turn right", "Ctrl+Shift+Right"), ("Turn left", "Ctrl+Shift+Left")),
            (("Roll anticlockwise", "Ctrl+Shift+PgUp"), ("Roll clockwise", "Ctrl+Shift+PgDown")),
        ]
        return [
            Command(title, title, key, "", partial(self.parts.posing.nudge, axis, sign), self.has_seed)
            for axis, pair in enumerate(pairs)
            for sign, (title, key) in zip((-1, 1), pair, strict=True)
        ]

    def track(self) -> Menu:
        tracking, workspace = self.parts.tracking, self.workspace

        def any_seed() -> bool:
            return any(thing.seeds for thing in workspace.objects)

        def toggle_pausing() -> None:
            tracking.pause_on_loss = not tracking.pause_on_loss

        return [
            Command("track", "Track", "T", "ray-start-arrow", tracking.toggle, any_seed, lambda: tracking.running),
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
            None,
            Command(
                "settings",
                "Tracker settings…",
                "Ctrl+,",
                "tune",
                partial(ask_settings, self.window, workspace),
                self.is_open,
            ),
        ]

    def go(self) -> Menu:
        go, far = self.parts.navigation, 10**9
        return [
            Command("play", "Play", "Space", "play", go.toggle_play, self.is_open, lambda: go.playing),
            Command("previous", "Previous frame", "Left", "chevron-left", partial(go.step, -1), self.is_open),
            Command("next", "Next frame", "Right", "chevron-right", partial(go.step, 1), self.is_open),
            Command("back", "Ten frames back", "Shift+Left", "", partial(go.step, -10), self.is_open),
            Command("on", "Ten frames on", "Shift+Right", "", partial(go.step, 10), self.is_open),
            Command("first", "First frame", "Home", "page-first", partial(go.step, -far), self.is_open),
            Command("last", "Last frame", "End", "page-last", partial(go.step, far), self.is_open),
            None,
            Command("next_seed", "Next seed", "Up", "", partial(go.to_seed, 1), self.has_seed),
            Command("previous_seed", "Previous seed", "Down", "", partial(go.to_seed, -1), self.has_seed),
            Command("next_event", "Next event", "N", "", partial(go.to_event, 1), self.has_seed),
            Command("previous_event", "Previous event", "Shift+N", "", partial(go.to_event, -1), self.has_seed),
            Command(
                "next_doubt", "Next doubtful frame", "D", "help-circle-outline", partial(go.to_doubt, 1), self.has_seed
            ),
            Command(
                "previous_doubt", "Previous doubtful frame", "Shift+D", "", partial(go.to_doubt, -1), self.has_seed
            ),
        ]

    def view(self) -> Menu:
        viewer = self.parts.viewer

        def switch(field: str, title: str, key: str, icon: str) -> Command:
            def shown() -> bool:
                return getattr(viewer.overlay, field)

            return Command(field, title, key, icon, lambda: viewer.restyle(**{field: not shown()}), checked=shown)

        def fill(fill: Fill, title: str, key: str, icon: str) -> Command:
            def shown() -> bool:
                return viewer.overlay.fill is fill

            return Command(
                fill.value, title, key, icon, lambda: viewer.restyle(fill=Fill.NONE if shown() else fill), checked=shown
            )

        return [
            switch("outline", "Outline", "1", "vector-square"),
            fill(Fill.SHADED, "Shaded", "2", "cube"),
            fill(Fill.TEXTURED, "Textured", "3", "texture-box"),
            switch("axes", "Axes", "4", "axis-arrow"),
            switch("box", "Box", "5", "cube-scan"),
            switch("mask", "Visible mask", "6", "drama-masks"),
            None,
            Command(
                "lock",
                "Lock the view onto the object",
                "L",
                "image-filter-center-focus",
                lambda: viewer.lock(not viewer.locked),
                self.has_seed,
                lambda: viewer.locked,
            ),
            Command(
                "fit", "Show the whole picture", "F", "fit-to-screen-outline", partial(viewer.lock, False), self.is_open
            ),
            None,
        ]


def _open_log_folder() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str((start_log() or Path()).parent)))
