"""Redraws the pictures of the docs from the demo. Run it in the checkout, with a display."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QApplication

from benchmarks.window import run_until
from rgbtrack.demo.clip import demo_folder
from rgbtrack.inputs.media import open_clip
from rgbtrack.render.encoder import write_video
from rgbtrack.render.overlay import Fill
from rgbtrack_app.launch import make_window
from rgbtrack_app.views.tools import Tool


def main() -> None:
    """Work through the demo as the guide does."""
    _application, window = QApplication([]), make_window()
    parts, workspace = window.parts, window.parts.workspace
    window.resize(1280, 700)
    window.show()

    def settle(name: str | None = None) -> None:
        ticks = iter(range(400))
        run_until(lambda: not parts.busy and next(ticks, None) is None)
        if name:
            window.banner.hide()
            window.grab().save(str(Path("resources", name)), quality=0)

    window.dropping.drop([demo_folder() / name for name in ("video.mp4", "carton.glb", "cam_K.txt")])
    settle()
    parts.marking.click((110, 240), include=True)
    settle()
    parts.marking.register()
    settle("registering.png")
    parts.tracking.start()
    settle()
    workspace.go_to(36)
    settle("window.png")
    window.commands["sheet"].trigger()
    settle("sheet.png")
    workspace.select(range(30, 42))
    window.commands["rivals"].trigger()
    run_until(lambda: parts.rivalry.rivals)
    parts.navigation.stop()
    settle("rivals.png")
    parts.clear()
    parts.clear()
    window.commands["dark"].trigger()
    workspace.go_to(100)
    parts.viewer.use(Tool.PINS)
    parts.viewer.restyle(fill=Fill.TEXTURED)
    parts.viewer.lock(True)
    for pixel in ((455, 170), (480, 270)):
        parts.posing.grab(pixel, 1)
        parts.posing.release()
    parts.posing.nudge(4, 5)
    settle()
    window.docks["Review"].raise_()
    settle("pins.png")
    with TemporaryDirectory() as folder:
        _film(Path(folder))
        parts.viewer.use(Tool.MARK)
        parts.viewer.restyle(fill=Fill.NONE)
        parts.viewer.lock(False)
        window.commands["light"].trigger()
        window.dropping.drop([Path(folder)])
        run_until(lambda: len(parts.clips.steps) == 2 and next(iter(parts.clips.steps.values())).done > 10)
        window.banner.hide()
        window.grab().save(str(Path("resources", "clips.png")), quality=0)
        window.close()


def _film(folder: Path) -> None:
    """Parts of the demo, as further clips. The second shows only the pillar."""
    clip = open_clip(demo_folder() / "video.mp4")
    for take, (start, stop) in enumerate(((0, 24), (58, 62), (30, 90), (95, 120), (10, 80), (70, 120)), 1):
        pictures = ((frame.time - clip.times[start], frame.image) for frame in clip.frames(start, stop))
        write_video(folder / f"take {take}.mp4", pictures)


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ.update(XDG_DATA_HOME=home, XDG_CONFIG_HOME=home)
        main()
