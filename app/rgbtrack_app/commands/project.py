"""The menus for the project as a whole."""

from functools import partial

from rgbtrack.inputs.collection import VIDEO_SUFFIXES
from rgbtrack.inputs.folders import IMAGE_SUFFIXES
from rgbtrack.project.store import SUFFIX
from rgbtrack_app.commands.command import Command, Context, Menu
from rgbtrack_app.dialogs.export import ask_export
from rgbtrack_app.dialogs.files import choose_file, choose_folder, choose_output


def file_menu(app: Context) -> Menu:
    """Opening, saving and exporting."""
    window, projects, importing = app.window, app.parts.projects, app.parts.importing
    reusing = app.parts.reusing
    video = partial(choose_file, window, "Open a video", [*VIDEO_SUFFIXES, *IMAGE_SUFFIXES], projects.open)
    folder = partial(choose_folder, window, "Open a folder of images", projects.open)
    project = partial(choose_file, window, "Open a project", [SUFFIX], projects.open)
    reference = partial(
        choose_file, window, "Open a reference track", [".csv", ".txt", ".json"], importing.load_reference
    )
    references = partial(choose_folder, window, "Open a folder of reference poses", importing.load_reference)
    save_as = partial(choose_output, window, "Save the project", f"project{SUFFIX}", projects.save_as)

    def can_export() -> object:
        return app.shows_what_is_saved() or (app.parts.clips.current and not app.has_seed())

    def save() -> None:
        assert app.workspace.project
        with app.workspace.guarded():
            app.workspace.project.check_file()
            save_as() if projects.is_unnamed else app.workspace.tell("Every change is saved as you make it.")

    return [
        Command("open_video", "Open video…", "Ctrl+N", "movie-open-outline", video),
        Command("open_folder", "Open image folder…", "Ctrl+Shift+N", "folder-image", folder),
        Command("open_project", "Open project…", "Ctrl+O", "folder-open-outline", project),
        Command("reuse", "Use the last camera and meshes", "U", "history", reusing.take, lambda: reusing.offer),
        Command("demo", "Open the demo", "", "play-box-outline", projects.open_demo),
        None,
        Command("save", "Save", "Ctrl+S", "content-save-outline", save, app.is_open),
        Command("save_as", "Save as…", "Ctrl+Shift+S", "", save_as, app.is_open),
        Command("export", "Export…", "Ctrl+E", "export", partial(ask_export, window, app.parts), can_export),
        None,
        Command("reference", "Compare with a reference file…", "", "", reference, app.can_place),
        Command("references", "Compare with a reference folder…", "", "", references, app.can_place),
        Command(
            "no_reference",
            "Stop comparing",
            "",
            "",
            lambda: app.workspace.compare_with({}),
            lambda: app.workspace.reference,
        ),
        None,
        Command("close", "Close project", "Ctrl+W", "", projects.close, app.is_open),
        Command("quit", "Quit", "Ctrl+Q", "", window.close),
    ]


def clips_menu(app: Context) -> Menu:
    """The list of clips."""
    clips, collecting = app.parts.clips, app.parts.collecting
    add = partial(choose_folder, app.window, "A folder of videos, or of projects", lambda path: collecting.take([path]))

    def toggle() -> None:
        clips.pause() if clips.steps else clips.track(clips.unfinished)

    def can_take() -> object:
        return collecting.waiting and collecting.is_finished

    return [
        Command("add_clips", "Add a folder of clips…", "Ctrl+Shift+O", "folder-plus-outline", add),
        Command(
            "other_clips", "Find it in the other clips", "", "movie-search-outline", collecting.take_waiting, can_take
        ),
        Command(
            "track_clips",
            "Track the rest of the list",
            "",
            "play",
            toggle,
            lambda: clips.steps or clips.unfinished,
            lambda: clips.steps,
        ),
        Command("no_clips", "Close the list", "", "", clips.clear, lambda: clips.entries),
    ]


def edit_menu(app: Context) -> Menu:
    """History, the selection, and marks on frames."""
    parts, navigation = app.parts, app.parts.navigation

    def history(side: int) -> object:
        return app.workspace.project and app.workspace.project.history_labels()[side]

    return [
        Command(
            "undo",
            "Undo",
            "Ctrl+Z",
            "undo",
            parts.undo,
            lambda: parts.previewing.preview or parts.marking.draft or history(0),
        ),
        Command("redo", "Redo", "Ctrl+Shift+Z Ctrl+Y", "redo", parts.redo, lambda: history(1)),
        None,
        Command("select_from", "Select from this frame", "I", "", navigation.select_from_here, app.is_open),
        Command("select_to", "Select up to this frame", "O", "", navigation.select_to_here, app.is_open),
        Command("select_all", "Select all frames", "Ctrl+A", "", navigation.select_all, app.is_open),
        Command("clear", "Clear preview, mask, pins and selection", "Esc", "", parts.clear, app.is_open),
        None,
        Command(
            "approve",
            "Approve frames",
            "A",
            "check-decagram-outline",
            partial(navigation.approve, True),
            app.shows_what_is_saved,
        ),
        Command("unapprove", "Withdraw approval", "Shift+A", "", partial(navigation.approve, False), app.has_seed),
        Command(
            "absent",
            "Mark frames absent",
            "X",
            "eye-off-outline",
            partial(navigation.mark_absent, True),
            app.has_object,
        ),
        Command(
            "present", "Unmark absent frames", "Shift+X", "", partial(navigation.mark_absent, False), app.has_object
        ),
    ]
