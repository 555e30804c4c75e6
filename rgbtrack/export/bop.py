"""A whole BOP data set with a scene for each project, and BOP's results file."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image

from rgbtrack.arrays import Mask, Pose
from rgbtrack.export.bop_ids import image_ids, scene_ids
from rgbtrack.export.bop_models import MM, write_model
from rgbtrack.export.classes import classes_of
from rgbtrack.export.data_set import VAL, DataSet, Label, Picture
from rgbtrack.export.masks import write_mask
from rgbtrack.export.seam import DataSetExporter, Exporter
from rgbtrack.export.selection import Selection
from rgbtrack.project.assets import mesh_of
from rgbtrack.render.picture import window_of
from rgbtrack.render.raster import rasterise

_PICTURES = ("rgb", "mask", "mask_visib")


def _write_data_set(data_set: DataSet, path: Path) -> None:
    clips = [part.reading.project.document.clip.path for part in data_set.parts]
    scenes = {
        part: path / (part.split if VAL in data_set.splits else "test") / f"{id:06d}"
        for part, id in zip(data_set.parts, scene_ids(clips), strict=True)
        if part.frames
    }
    images = {part: image_ids(part.reading.project.clip) for part in scenes}
    for folder in (path / "models", *(scene / name for scene in scenes.values() for name in _PICTURES)):
        folder.mkdir(parents=True)
    models = {c.id: write_model(c.document, c.thing, path / "models" / f"obj_{c.id:06d}.ply") for c in data_set.classes}
    camera = next(iter(scenes)).reading.project.document.required_camera()
    files: dict[Path, dict[Any, Any]] = defaultdict(dict)
    files[path / "camera.json"] = {key: getattr(camera, key) for key in ("width", "height", "fx", "fy", "cx", "cy")}
    files[path / "models" / "models_info.json"] = models

    def write(picture: Picture) -> list[dict[str, Any]]:
        scene, image = scenes[picture.part], images[picture.part][picture.frame.index]
        PIL.Image.fromarray(picture.frame.image).save(scene / "rgb" / f"{image:06d}.png", compress_level=1)
        for position, label in enumerate(picture.labels):
            write_mask(label.silhouette.whole, scene / "mask" / f"{image:06d}_{position:06d}.png")
            write_mask(label.silhouette.visible, scene / "mask_visib" / f"{image:06d}_{position:06d}.png")
        return [_info(label) for label in picture.labels]

    for picture, infos in data_set.pictures(write):
        scene, image, labels = scenes[picture.part], images[picture.part][picture.frame.index], picture.labels
        files[scene / "scene_camera.json"][image] = {"cam_K": labels[0].camera.matrix.ravel().tolist()}
        files[scene / "scene_gt.json"][image] = [_annotation(label.object_class.id, label.pose) for label in labels]
        files[scene / "scene_gt_info.json"][image] = infos
    for file, content in files.items():
        file.write_text(json.dumps(content), encoding="utf-8")
    origins = [f"- {scene.relative_to(path).as_posix()}: `{part.name}`" for part, scene in scenes.items()]
    (path / "dataset_info.md").write_text("\n".join([f"{data_set.description}.\n", *origins, ""]), encoding="utf-8")


def _annotation(id: int, pose: Pose) -> dict[str, Any]:
    return {"obj_id": id, "cam_R_m2c": pose[:3, :3].ravel().tolist(), "cam_t_m2c": (pose[:3, 3] * MM).tolist()}


def _info(label: Label) -> dict[str, Any]:
    """As in the toolkit, the whole object is counted on a canvas of three times the picture's size."""
    silhouette, camera, pose, mesh = label.silhouette, label.camera, label.pose, mesh_of(label.object_class.thing)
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
    classes, lines = classes_of([selection.project.document]), ["scene_id,im_id,obj_id,score,R,t,time"]
    [scene], images = scene_ids([selection.project.clip.path]), image_ids(selection.project.clip)
    for frame in selection.walk():
        for trajectory in selection.trajectories:
            if trajectory.good[frame]:
                entry = _annotation(id := classes[trajectory.thing.mesh_choice].id, trajectory.poses[frame])
                rotation, shift = (
                    " ".join(f"{value:.8f}" for value in entry[key]) for key in ("cam_R_m2c", "cam_t_m2c")
                )
                lines.append(f"{scene},{images[frame]},{id},{trajectory.confidences[frame]:.3f},{rotation},{shift},-1")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


DATA_SET = DataSetExporter("BOP data set", _write_data_set, has_poses=True)
RESULTS = Exporter("BOP results", ".csv", _write_results, camera_frame_only=True)
