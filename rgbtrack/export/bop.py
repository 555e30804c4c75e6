"""A whole BOP data set with one scene, and BOP's results file."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image

from rgbtrack.arrays import Mask, Pose
from rgbtrack.export.bop_ids import image_ids, object_ids, scene_id
from rgbtrack.export.bop_models import MM, write_model
from rgbtrack.export.masks import write_mask
from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import Selection
from rgbtrack.export.silhouettes import Silhouette, silhouettes
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.project.assets import mesh_of
from rgbtrack.render.picture import window_of
from rgbtrack.render.raster import rasterise


def _write_data_set(selection: Selection, path: Path) -> None:
    document, clip = selection.project.document, selection.project.clip
    scene, images = path / "test" / f"{scene_id(clip):06d}", image_ids(clip)
    lens, ids = document.required_camera(), object_ids(document)
    camera = lens.without_distortion
    for folder in (path / "models", scene / "rgb", scene / "mask", scene / "mask_visib"):
        folder.mkdir(parents=True)
    things = {ids[trajectory.thing.id]: trajectory.thing for trajectory in selection.trajectories}
    models = {id: write_model(document, thing, path / "models" / f"obj_{id:06d}.ply") for id, thing in things.items()}
    cameras, poses, infos = {}, {}, {}
    for frame in clip.frames(selection.frames.start, selection.frames.stop):
        index, image = frame.index, images[frame.index]
        selection.report(index - selection.frames.start, len(selection.frames))
        if not (found := silhouettes(selection, index, camera)):
            continue
        PIL.Image.fromarray(lens.undistorted(frame.image)).save(scene / "rgb" / f"{image:06d}.png", compress_level=1)
        cameras[image] = {"cam_K": camera.matrix.ravel().tolist()}
        poses[image] = [_annotation(ids[s.trajectory.thing.id], s.trajectory.poses[index]) for s in found]
        infos[image] = [_info(s, mesh_of(s.trajectory.thing), camera, s.trajectory.poses[index]) for s in found]
        for position, silhouette in enumerate(found):
            write_mask(silhouette.whole, scene / "mask" / f"{image:06d}_{position:06d}.png")
            write_mask(silhouette.visible, scene / "mask_visib" / f"{image:06d}_{position:06d}.png")
    files = {
        path / "camera.json": {key: getattr(camera, key) for key in ("width", "height", "fx", "fy", "cx", "cy")},
        path / "models" / "models_info.json": models,
        scene / "scene_camera.json": cameras,
        scene / "scene_gt.json": poses,
        scene / "scene_gt_info.json": infos,
    }
    for file, content in files.items():
        file.write_text(json.dumps(content), encoding="utf-8")
    (path / "dataset_info.md").write_text(f"{selection.description}.\n", encoding="utf-8")


def _annotation(id: int, pose: Pose) -> dict[str, Any]:
    return {"obj_id": id, "cam_R_m2c": pose[:3, :3].ravel().tolist(), "cam_t_m2c": (pose[:3, 3] * MM).tolist()}


def _info(silhouette: Silhouette, mesh: Mesh, camera: Camera, pose: Pose) -> dict[str, Any]:
    """As in the toolkit, the whole object is counted on a canvas of three times the picture's size."""
    canvas = camera.window(-camera.width, -camera.height, 3 * camera.width, 3 * camera.height)
    count, box = 0, _box(silhouette.whole)
    if window := window_of(mesh, canvas, pose):
        whole = rasterise(mesh, pose, canvas.window(window.left, window.top, window.width, window.height))[0] > 0
        count, box = int(np.count_nonzero(whole)), _box(whole, window.left - camera.width, window.top - camera.height)
    visible = int(np.count_nonzero(silhouette.visible))
    return {
        "bbox_obj": box if visible else [-1] * 4,
        "bbox_visib": _box(silhouette.visible) if visible else [-1] * 4,
        "px_count_all": count,
        "px_count_valid": int(np.count_nonzero(silhouette.whole)),
        "px_count_visib": visible,
        "visib_fract": min(visible / max(count, 1), 1.0),
    }


def _box(mask: Mask, left: int = 0, top: int = 0) -> list[int]:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return [x + left, y + top, width - 1, height - 1]


def _write_results(selection: Selection, path: Path) -> None:
    ids, lines = object_ids(selection.project.document), ["scene_id,im_id,obj_id,score,R,t,time"]
    scene, images = scene_id(selection.project.clip), image_ids(selection.project.clip)
    for frame in selection.walk():
        for trajectory in selection.trajectories:
            if trajectory.good[frame]:
                entry = _annotation(id := ids[trajectory.thing.id], trajectory.poses[frame])
                rotation, shift = (
                    " ".join(f"{value:.8f}" for value in entry[key]) for key in ("cam_R_m2c", "cam_t_m2c")
                )
                lines.append(f"{scene},{images[frame]},{id},{trajectory.confidences[frame]:.3f},{rotation},{shift},-1")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


DATA_SET = Exporter("BOP data set", None, _write_data_set, camera_frame_only=True)
RESULTS = Exporter("BOP results", ".csv", _write_results, camera_frame_only=True)
