"""How promptly the window answers. It needs a display; `xvfb-run -a` gives one."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.costs import REPEATS
from benchmarks.measure import Figures
from benchmarks.processes import in_fresh_processes
from benchmarks.sequence import Sequence
from rgbtrack.demo.clip import demo_folder, demo_project
from rgbtrack.project import edits
from rgbtrack.project.project import Project
from rgbtrack.project.runner import Progress, Update
from rgbtrack.render.encoder import write_video
from rgbtrack_app.launch import make_window

_LONG = 20_000
_START = """
from rgbtrack.cli.main import main
from PySide6.QtWidgets import QApplication
import os
QApplication.exec = lambda self: (self.processEvents(), os._exit(0))
main([])
"""


def report_window(data: Path, work: Path) -> Iterator[str]:
    """Lines for docs/benchmarks.md."""
    os.environ.update(dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str((work / "home").resolve())))
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", _START], check=True)
        seconds.append(time.perf_counter() - start)
    yield f"from the command to a window that takes input: {statistics.median(seconds):.1f} s"
    for function, place in ((_first_job, data), (_long_project, _write_long_project(work))):
        yield from (f"{name}: {value:.0f} ms" for name, value in in_fresh_processes(function, [(place,)])[0].items())


def run_until(done: Callable[[], object]) -> tuple[float, float]:
    """Run the event loop. Returns the milliseconds that it took, and the longest that a timer had to wait."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=2), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return 1000 * (ticks[-1] - ticks[0]), 1000 * np.diff(ticks).max()


def run_for(milliseconds: float) -> tuple[float, float]:
    """The same for a time."""
    end = time.perf_counter() + milliseconds / 1000
    return run_until(lambda: time.perf_counter() > end)


def _first_job(data: Path) -> Figures:
    _application, window, sequence = QApplication([]), make_window(), Sequence(data / "mustard0_occluded")
    parts, (x, y) = window.parts, sequence.info["click"]
    window.show()

    def timed(action: Callable[[], None]) -> tuple[float, float]:
        action()
        return run_until(lambda: not parts.busy)

    timed(lambda: window.dropping.drop([sequence.path("video")]))
    timed(lambda: window.dropping.drop([sequence.path("mesh"), sequence.folder / "cam_K.txt"]))
    loading = timed(lambda: parts.marking.click((x, y), True))
    clicks = [timed(lambda step=step: parts.marking.click((x + step, y + step), True))[0] for step in (4, -4, 8)]  # type: ignore[misc]
    timed(parts.marking.register)
    window.docks["Plots"].raise_()
    stall = timed(parts.tracking.start)[1]
    window.close()
    return {
        "the first SAM2 click, loading included": loading[0],
        "the longest stall meanwhile": loading[1],
        "a further click, the slowest of three": max(clicks),
        "the longest stall while tracking mustard0_occluded": stall,
    }


def _long_project(path: Path) -> Figures:
    _application, window = QApplication([]), make_window()
    parts, workspace = window.parts, window.parts.workspace
    window.show()
    parts.projects.open(path)
    opening, waits = run_until(lambda: parts.viewer.shown_frame == 0)[0], []
    run_until(lambda: not parts.busy)
    window.docks["Plots"].raise_()
    for frame in np.random.default_rng(0).integers(_LONG, size=60).tolist():
        workspace.go_to(frame)
        waits.append(run_until(lambda: parts.viewer.shown_frame == workspace.frame))
    window.commands["sheet"].trigger()
    sheet, bar = parts.sheet, parts.sheet.verticalScrollBar()
    drawing = run_until(lambda: sheet.is_drawn)
    sheet.zoom(_LONG.bit_length() - 5)
    stalls = []
    for value in [*range(0, 200 * bar.singleStep(), bar.singleStep()), *range(0, bar.maximum(), bar.maximum() // 100)]:
        bar.setValue(value)
        stalls.append(run_for(16)[1])
    resting = run_until(lambda: not parts.busy and sheet.is_drawn)[0]
    assert sheet.stride == 1
    window.close()
    return {
        "its contact sheet is open and all drawn in": drawing[0],
        "the longest stall meanwhile": drawing[1],
        "the longest stall while scrolling through every frame of it": max(stalls),
        "the last page is then drawn in": resting,
        f"a project of {_LONG:,} frames opens in": opening,
        "a jump to any frame shows it in, median": statistics.median(wait for wait, _ in waits),
        "the longest stall while scrubbing": max(stall for _, stall in waits),
    }


def _write_long_project(work: Path) -> Path:
    """The demo's clip and its tracked results, over and over."""
    if not (path := work / "long.rgbtrack").exists():
        (demo := demo_project()).track()
        count, images = (
            demo.document.frame_count,
            [frame.image for frame in demo.clip.frames(0, demo.document.frame_count)],
        )
        write_video(work / "long.mp4", ((index / 30, images[index % count]) for index in range(_LONG)))
        with Project.create(work / "long.mp4") as project:
            project.edit(edits.set_camera, demo.document.required_camera())
            project.edit(edits.add_object, demo_folder() / "carton.glb")
            project.edit(edits.set_seed, 1, 0, demo.document.object(1).seeds[0])
            results = [replace(demo.result(1, index % count), frame=index) for index in range(_LONG)]
            project.accept(Progress(project.revision, (Update(1, results, notes=()),), 0, None, _LONG, _LONG))
            project.save_as(path)
    return path
