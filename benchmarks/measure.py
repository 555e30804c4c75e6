"""Tracks one sequence as the command line does, and measures it."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.sequence import Sequence
from rgbtrack.cli.main import main
from rgbtrack.export.output import export
from rgbtrack.project.project import Project

Figures = dict[str, float]

_STAGES = {
    "register": ("rgbtrack.cli.new_project", "_seed"),
    "run": ("rgbtrack.project.project", "Project.track"),
    "step": ("rgbtrack.hypotheses.following", "Follower.step"),
    "witness": ("rgbtrack.segment.sam2_memory", "Sam2MaskTracker.find"),
    "rivals": ("rgbtrack.hypotheses.growth", "Hypotheses._find_rivals"),
}


@dataclass(frozen=True)
class Case:
    """A sequence, and options that are added to its command or take the place of the same ones."""

    name: str
    folder: Path
    options: dict[str, str | Path | None] = field(default_factory=dict)


@cache
def load_scorer(data: Path) -> Any:
    """The module `score.py`, which lies beside the data folder and shares no code with the product."""
    sys.path.append(str(data.resolve().parent))
    return import_module("score")


def command_for(case: Case, output: Path) -> list[str]:
    """The arguments of `rgbtrack`."""
    sequence = Sequence(case.folder)
    options = {
        "--mesh": sequence.path("mesh"),
        "--camera": case.folder / sequence.info.get("camera", "cam_K.txt"),
        "--mask": sequence.path("mask"),
        "--frame": sequence.info.get("frame", 0),
        "-o": output,
    } | case.options
    words = [word for key, value in options.items() if value is not None for word in (key, str(value)) if word]
    return ["track", str(sequence.path("video")), *words]


def measure(case: Case, data: Path, output: Path) -> Figures:
    """The scorer's figures, times by stage and peak memory. Call it once in a fresh process."""
    times: dict[str, list[float]] = defaultdict(list)
    for name, place in _STAGES.items():
        _time_calls(*place, times[name].append)
    (project_file := output.with_suffix(".rgbtrack")).unlink(missing_ok=True)
    try:
        main(command_for(case, project_file))
    except SystemExit as exit:
        if exit.code:
            return {"held": 0.0}
    # Unlike getrusage's, this peak is not inherited from the parent process.
    memory = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    with Project.open(project_file, read_only=True) as project:
        export(project, "csv", output)
        document = project.document
    project_file.unlink()
    scorer = load_scorer(data)
    return {
        **scorer.score(scorer.Reference(case.folder), scorer.read_trajectory(output), scorer.read_bounds(output)),
        "register_s": sum(times["register"]),
        "run_s": sum(times["run"]),
        "fps": len(Sequence(case.folder).poses) / sum(times["run"]),
        "key_frames": len(times["witness"]),
        **{f"{name}_ms": 1000 * float(np.mean(times[name])) for name in ("step", "witness", "rivals") if times[name]},
        "memory_mb": memory,
        **({"mesh_scale": document.object(1).scale} if document.object(1).scale != 1 else {}),
        **(
            {"focal_ratio": document.required_camera().fx / Sequence(case.folder).camera.fx}
            if "--estimate-focal" in case.options
            else {}
        ),
    }


def _time_calls(module: str, name: str, record: Callable[[float], None]) -> None:
    *owners, attribute = name.split(".")
    owner = getattr(import_module(module), owners[0]) if owners else import_module(module)
    function = getattr(owner, attribute)

    def timed(*args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        try:
            return function(*args, **kwargs)
        finally:
            record(time.perf_counter() - start)

    setattr(owner, attribute, timed)
