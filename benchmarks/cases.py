"""The cases of each suite. Whatever they need is generated once, into the work folder."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import Case
from benchmarks.scenes import SCENES, write_scene
from benchmarks.sequence import Sequence
from benchmarks.variations import VARIATIONS, write_variation
from rgbtrack.export.masks import write_mask
from rgbtrack.inputs.mask import read_mask
from rgbtrack.inputs.mesh import read_mesh

REAL = (
    "mustard0",
    "bcot_cat",
    "visp_dragon",
    "visp_cube",
    "realman_box",
    "visp_cube_hand",
    "mustard0_occluded",
    "mustard0_fast",
)


def real(data: Path, work: Path) -> Iterator[Case]:
    """Every real sequence from its first mask."""
    return (Case(name, data / name) for name in REAL)


def prompts(data: Path, work: Path) -> Iterator[Case]:
    """From SAM2 instead: the box around the first mask, and the sequence's one click."""
    for name in REAL[:6]:
        sequence = Sequence(data / name)
        box = read_mask(sequence.path("mask"), *sequence.info["size"]).corners[(0, 2), :].round().ravel()
        yield Case(f"{name} --box", data / name, {"--mask": None, "--box": ",".join(map(str, box))})
        yield Case(
            f"{name} --click", data / name, {"--mask": None, "--click": ",".join(map(str, sequence.info["click"]))}
        )


def generate(name: str, data: Path, work: Path) -> Path:
    """The folder of a variation or a scene."""
    if not (folder := work / name).exists():
        if name in VARIATIONS:
            write_variation(VARIATIONS[name], data, folder)
        else:
            write_scene(SCENES[name], data, folder)
    return folder


def generated(data: Path, work: Path) -> Iterator[Case]:
    """Variations of the real sequences, and rendered scenes."""
    return (Case(name, generate(name, data, work)) for name in (*VARIATIONS, *SCENES))


def extras(data: Path, work: Path) -> Iterator[Case]:
    """Depth, an unknown scale, and an unknown focal length."""
    rgbd, bottle = data / "mustard0_rgbd", Sequence(data / "mustard0")
    yield Case("mustard0_rgbd", rgbd)
    yield Case("mustard0_rgbd --depth", rgbd, {"--depth": rgbd / "depth"})
    read_mesh(bottle.path("mesh")).scaled(3).to_trimesh().export(large := work / "three_times.glb")
    mask = read_mask(bottle.path("mask"), *bottle.info["size"]).to_mask(*bottle.info["size"])
    mask[: int(np.percentile(np.nonzero(mask)[0], 30))] = False
    write_mask(mask, covered := work / "covered.png")
    depth = bottle.folder / "depth.png"
    yield Case("mustard0, mesh 3×, --scale-from", bottle.folder, {"--mesh": large, "--scale-from": depth})
    yield Case(
        "the same, 30% of the mask covered", bottle.folder, {"--mesh": large, "--scale-from": depth, "--mask": covered}
    )
    yield Case("mustard0, mesh 3×, --estimate-scale", bottle.folder, {"--mesh": large, "--estimate-scale": ""})
    for folder in (data / "realman_box", data / "visp_cube_hand", data / "bcot_cat", generate("drill", data, work)):
        yield Case(f"{folder.name} --estimate-focal", folder, {"--camera": None, "--estimate-focal": ""})


def paper(data: Path, work: Path) -> Iterator[Case]:
    """The published method, with the built-in engine."""
    return (Case(name, data / name, {"--preset": "paper"}) for name in REAL)


SUITES: dict[str, Callable[[Path, Path], Iterator[Case]]] = {
    suite.__name__: suite for suite in (real, prompts, generated, extras, paper)
}
