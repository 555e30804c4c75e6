"""The menus that check a clip, and mend it by choosing."""

from functools import partial

from rgbtrack.project.rivals import MOST_SHOWN
from rgbtrack_app.commands.command import Command, Context, Menu
from rgbtrack_app.work.previewing import Scope
from rgbtrack_app.workspace import Page


def review_menu(app: Context) -> Menu:
    """The review list, the contact sheet and the rivals."""
    workspace, sheet, rivalry = app.workspace, app.parts.sheet, app.parts.rivalry

    def on_sheet() -> bool:
        return workspace.page is Page.SHEET

    def can_visit() -> object:
        return app.has_seed() or app.parts.clips.current or app.parts.reviewing.doubts

    def toggle_sheet() -> None:
        workspace.show(Page.PICTURE if on_sheet() else Page.SHEET)

    def take(place: int) -> Command:
        run, key = partial(rivalry.take, place), str(place + 1)
        return Command(f"rival_{key}", f"Take rival {key}", key, "", run, lambda: place < len(rivalry.rivals))

    return [
        Command("worst", "Next to look at", "W", "flag-outline", app.parts.collecting.visit_next, can_visit),
        None,
        Command("sheet", "Contact sheet", "G", "view-grid-outline", toggle_sheet, app.has_seed, on_sheet),
        Command("more", "More frames", "+ =", "magnify-plus-outline", partial(sheet.zoom, 1), on_sheet),
        Command("fewer", "Fewer frames", "-", "magnify-minus-outline", partial(sheet.zoom, -1), on_sheet),
        None,
        Command("rivals", "Rivals", "V", "compare", rivalry.toggle, app.has_seed, lambda: rivalry.rivals),
        *map(take, range(MOST_SHOWN)),
    ]


def turn_menu(app: Context) -> Menu:
    """Each turn is a preview, until it is taken for some frames."""
    workspace, previewing = app.workspace, app.parts.previewing

    def can_turn() -> object:
        return app.has_pose() and app.on_picture() and workspace.thing and workspace.model(workspace.thing)

    def is_symmetric() -> object:
        return can_turn() and previewing.has_like_poses

    def turn(axis: int, quarters: int) -> Command:
        name, colour = "xyz"[axis], ("red", "green", "blue")[axis]
        title = f"{'Quarter' if quarters == 1 else 'Half'} turn about {name} ({colour})"
        run = partial(previewing.turn, axis, quarters)
        return Command(f"turn_{name}{quarters}", title, "Ctrl+" * (quarters - 1) + "789"[axis], "", run, can_turn)

    def is_turned() -> object:
        return previewing.preview and previewing.preview.frame is None

    def take(name: str, title: str, modifier: str, scope: Scope) -> Command:
        def applies() -> object:
            is_shown = previewing.pose_on(workspace.frame) is not None
            return (is_shown or scope is Scope.CLIP) and (is_turned() or scope is Scope.IN_HAND)

        return Command(name, title, f"{modifier}Return {modifier}Enter", "", partial(previewing.take, scope), applies)

    return [
        Command(
            "like", "Next like pose", "Y", "rotate-3d-variant", partial(previewing.next_like_pose, 1), is_symmetric
        ),
        Command("like_back", "Previous like pose", "Shift+Y", "", partial(previewing.next_like_pose, -1), is_symmetric),
        None,
        *(turn(axis, quarters) for quarters in (1, 2) for axis in range(3)),
        None,
        take("take", "Take it", "", Scope.IN_HAND),
        take("take_stretch", "For the stretch", "Shift+", Scope.STRETCH),
        take("take_clip", "For the clip", "Ctrl+", Scope.CLIP),
    ]
