"""Registration alone, on Linemod-Occluded."""

from pathlib import Path

import numpy as np

from benchmarks.measure import Figures, load_scorer
from benchmarks.sequence import Sequence
from rgbtrack.errors import RegistrationError
from rgbtrack.inputs.camera import read_camera
from rgbtrack.inputs.clip import read_frame
from rgbtrack.inputs.mask import read_mask
from rgbtrack.project import edits
from rgbtrack.project.project import Project
from rgbtrack.project.seeding import seed_from_masks


def measure_object(folder: Path, data: Path) -> Figures:
    """Counts of one object's images: clear and partly hidden ones, those of each that are held, and wrong ones."""
    sequence, rows = Sequence(folder), {}
    for index, name in enumerate(sequence.info["images"]):
        with Project.create(folder.parent / "rgb" / f"{name}.jpg") as project:
            project.edit(edits.set_camera, read_camera(folder / "cam_K.txt", project.clip))
            project.edit(edits.add_object, sequence.path("mesh"))
            mask = read_mask(folder / "masks" / f"{name}.png", project.clip.width, project.clip.height)
            try:
                seed = seed_from_masks(project.document, 1, read_frame(project.clip, 0), [mask]).seed
            except RegistrationError:
                continue
            project.edit(edits.set_seed, 1, 0, seed)
            rows[index] = (project.tracks[1].state(0).value, seed.pose)
    scorer = load_scorer(data)
    figures, clear = scorer.score(scorer.Reference(folder), rows), np.array(sequence.info["visible"]) >= 0.9
    return {
        "clear": clear.sum(),
        "clear_held": round(figures.get("held_clear", 0) * clear.sum()),
        "occluded": (~clear).sum(),
        "occluded_held": round(figures.get("held_occluded", 0) * (~clear).sum()),
        "wrong": round(figures["silently_wrong"] * len(clear)),
    }
