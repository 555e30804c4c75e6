"""Start-up, mesh preparation, and how cost grows with a clip's length."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.measure import Case, Figures, command_for, measure
from benchmarks.processes import in_fresh_processes
from benchmarks.sequence import Sequence, write_sequence
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.inputs.clip import read_frame
from rgbtrack.inputs.mask import read_mask
from rgbtrack.inputs.mesh import read_mesh
from rgbtrack.project import edits
from rgbtrack.project.project import Project
from rgbtrack.project.seeding import seed_from_masks

REPEATS = 3
_TIMES_LONGER = 10
_SUBDIVISIONS = 3
"""Each makes four faces of one. With a part of them split once more, 16,000 become two million."""


def report_costs(data: Path, work: Path) -> Iterator[str]:
    """Lines for docs/benchmarks.md. Short measurements are the median of three."""
    base = Case("mustard0", data / "mustard0")
    command, seconds = [sys.executable, "-m", "rgbtrack", *command_for(base, work / "start.csv")], []
    for _ in range(REPEATS):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    yield f"mustard0 from start to exit: {statistics.median(seconds):.1f} s"

    [once] = in_fresh_processes(measure, [(base, data, work / "costs.csv")])
    yield f"a following step: {once['step_ms']:.1f} ms; {once['key_frames']} key frames"

    for mesh in (Sequence(base.folder).path("mesh"), _dense_mesh(data, work)):
        [found] = in_fresh_processes(_first_pose, [(data, mesh)])
        yield f"a new mesh of {found['faces']:,} faces to the first pose: {found['seconds']:.1f} s"

    [long] = in_fresh_processes(measure, [(Case("long", _long_clip(data, work)), data, work / "costs.csv")])
    seconds_once, memory_once = once["run_s"], once["memory_mb"]
    yield f"{_TIMES_LONGER} times the frames: {long['run_s'] / seconds_once:.1f} times the time, held {long['held']}"
    yield f"peak memory: {memory_once:.0f} MB, and then {long['memory_mb']:.0f} MB"


def _first_pose(data: Path, mesh: Path) -> Figures:
    """Reading the file, preparing it and registering, in a process that has done the same for another mesh."""
    for sequence, path in ((cat := Sequence(data / "bcot_cat"), cat.path("mesh")), (Sequence(data / "mustard0"), mesh)):
        project = Project.create(sequence.path("video"))
        project.edit(edits.set_camera, sequence.camera)
        frame, mask = read_frame(project.clip, 0), read_mask(sequence.path("mask"), *sequence.info["size"])
        start = time.perf_counter()
        project.edit(edits.add_object, path)
        seed_from_masks(project.document, 1, frame, [mask])
    return {"seconds": time.perf_counter() - start, "faces": len(read_mesh(mesh).faces)}


def _dense_mesh(data: Path, work: Path) -> Path:
    if not (path := work / "dense.ply").exists():
        mesh = read_mesh(Sequence(data / "mustard0").path("mesh"))
        assert mesh.uv is not None
        vertices, faces = np.hstack([mesh.vertices, mesh.uv]), mesh.faces
        for _ in range(_SUBDIVISIONS):
            vertices, faces = trimesh.remesh.subdivide(vertices, faces)
        vertices, faces = trimesh.remesh.subdivide(vertices, faces, np.arange(len(faces) // 3))
        colours = Mesh(vertices[:, :3], faces, uv=vertices[:, 3:], texture=mesh.texture).vertex_colours()
        Mesh(vertices[:, :3], faces, colours).to_trimesh().export(path)
    return path


def _long_clip(data: Path, work: Path) -> Path:
    """mustard0 forwards and backwards in turn. Only every tenth frame keeps its reference, so that scoring is quick."""
    if not (folder := work / "long").exists():
        source = Sequence(data / "mustard0")
        images = [frame.image for frame in source.clip.frames(0, len(source.poses))]
        order = list(islice(cycle([*range(len(images)), *range(len(images))[::-1]]), _TIMES_LONGER * len(images)))
        poses = np.where(np.arange(len(order))[:, None, None] % 10, np.nan, source.poses[order])
        mask = read_mask(source.path("mask"), *source.info["size"]).to_mask(*source.info["size"])
        hidden, info = np.zeros(len(order), bool), {"mesh": str(source.path("mesh"))}
        write_sequence(folder, (images[index] for index in order), source.camera, poses, mask, hidden, info)
    return folder
