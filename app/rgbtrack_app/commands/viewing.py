"""The menus that choose what is shown."""

from functools import partial

from rgbtrack.render.overlay import Fill
from rgbtrack_app.commands.command import Command, Context, Menu


def go_menu(app: Context) -> Menu:
    """Moving the playhead."""
    go, far = app.parts.navigation, 10**9
    return [
        Command("play", "Play", "Space", "play", go.toggle_play, app.is_open, lambda: go.playing),
        Command("previous", "Previous frame", "Left", "chevron-left", partial(go.step, -1), app.is_open),
        Command("next", "Next frame", "Right", "chevron-right", partial(go.step, 1), app.is_open),
        Command("back", "Ten frames back", "Shift+Left", "", partial(go.step, -10), app.is_open),
        Command("on", "Ten frames on", "Shift+Right", "", partial(go.step, 10), app.is_open),
        Command("first", "First frame", "Home", "page-first", partial(go.step, -far), app.is_open),
        Command("last", "Last frame", "End", "page-last", partial(go.step, far), app.is_open),
        None,
        Command("next_seed", "Next seed", "Up", "", partial(go.to_seed, 1), app.has_seed),
        Command("previous_seed", "Previous seed", "Down", "", partial(go.to_seed, -1), app.has_seed),
        Command("next_event", "Next event", "N", "", partial(go.to_event, 1), app.has_seed),
        Command("previous_event", "Previous event", "Shift+N", "", partial(go.to_event, -1), app.has_seed),
        Command("next_doubt", "Next doubtful frame", "D", "help-circle-outline", partial(go.to_doubt, 1), app.has_seed),
        Command("previous_doubt", "Previous doubtful frame", "Shift+D", "", partial(go.to_doubt, -1), app.has_seed),
    ]


def view_menu(app: Context) -> Menu:
    """What is drawn over the picture."""
    viewer = app.parts.viewer

    def applies() -> bool:
        """The rivals take the number keys."""
        return not app.parts.rivalry.rivals

    def switch(field: str, title: str, key: str, icon: str) -> Command:
        def shown() -> bool:
            return getattr(viewer.overlay, field)

        return Command(field, title, key, icon, lambda: viewer.restyle(**{field: not shown()}), applies, shown)

    def fill(fill: Fill, title: str, key: str, icon: str) -> Command:
        def shown() -> bool:
            return viewer.overlay.fill is fill

        return Command(
            fill.value, title, key, icon, lambda: viewer.restyle(fill=Fill.NONE if shown() else fill), applies, shown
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
            app.has_seed,
            lambda: viewer.locked,
        ),
        Command("fit", "Show the whole picture", "F", "fit-to-screen-outline", viewer.fit, app.is_open),
        None,
    ]
