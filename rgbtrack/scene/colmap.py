"""Structure from motion by COLMAP, as a program of its own that reads and writes arrays in a folder.

Importing pycolmap takes over the process's signals, and a failed check in it aborts. A process can also be stopped.
"""

import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np

GIVEN, FOUND = "given.npz", "found.npz"
FLAG = "-P"
"""For Python: this file's neighbours must not shadow other modules. main.py knows the call by it."""
_WORST_MISS = 2.0
"""Pixels."""


def reconstruct(folder: Path) -> None:
    """Reads the camera, `pixels N` and `matches A B`. Writes nothing if the key frames give no scene."""
    import pycolmap

    pycolmap.logging.minloglevel, pycolmap.logging.logtostderr = pycolmap.logging.ERROR, True
    pycolmap.set_random_seed(0)
    given = dict(np.load(folder / GIVEN))
    (fx, fy, cx, cy, width, height), is_guess = given["camera"], bool(given["is_guess"])
    model, focals = ("SIMPLE_PINHOLE", [fx]) if is_guess else ("PINHOLE", [fx, fy])
    camera = pycolmap.Camera(model=model, width=int(width), height=int(height), params=[*focals, cx, cy])
    camera.has_prior_focal_length = True
    pixels = [given[f"pixels {n}"] for n in range(sum(name.startswith("pixels") for name in given))]
    verifying = pycolmap.TwoViewGeometryOptions(detect_watermark=False)
    verifying.ransac.random_seed, verifying.ransac.max_num_trials = 0, 500
    with pycolmap.Database.open(folder / "scene.db") as database:
        camera_id = database.write_camera(camera)
        for n, own in enumerate(pixels):
            database.write_image(pycolmap.Image(name=str(n), camera_id=camera_id, image_id=n + 1), True)
            database.write_keypoints(n + 1, own)
        for name, pairs in given.items():
            if name.startswith("matches"):
                a, b = map(int, name.split()[1:])
                geometry = pycolmap.estimate_two_view_geometry(camera, pixels[a], camera, pixels[b], pairs, verifying)
                database.write_two_view_geometry(a + 1, b + 1, geometry)

    options = pycolmap.IncrementalPipelineOptions(
        num_threads=1,
        random_seed=0,
        extract_colors=False,
        min_model_size=3,
        init_num_trials=30,
        structure_less_registration_fallback=False,
        ba_refine_focal_length=is_guess,
        ba_refine_extra_params=False,
        ba_global_frames_ratio=1.6,
        ba_global_points_ratio=1.6,
        ba_global_max_refinements=2,
        ba_local_max_refinements=1,
        ba_local_max_num_iterations=10,
        ba_global_function_tolerance=1e-5,
    )
    options.mapper.init_min_tri_angle, options.mapper.filter_max_reproj_error = 8, _WORST_MISS
    if not (scenes := pycolmap.incremental_mapping(folder / "scene.db", folder, folder, options)):
        return
    scene = max(scenes.values(), key=lambda option: option.num_reg_images())
    points: dict[str, Any] = {}
    for id in scene.reg_image_ids():
        points[f"points {id - 1}"] = [
            scene.point3D(seen.point3D_id).xyz if seen.has_point3D() else np.full(3, np.nan)
            for seen in scene.image(id).points2D
        ]
    np.savez(folder / FOUND, focal=scene.camera(camera_id).focal_length_x, **points)


def _end_with_parent(folder: Path) -> None:
    """Its end closes this process's input, even if it was killed."""
    os.read(0, 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=(Path(sys.argv[1]),), daemon=True).start()
    reconstruct(Path(sys.argv[1]))
