"""COCO's instances: boxes, and visible masks as run lengths."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rgbtrack.arrays import Mask
from rgbtrack.export.data_set import DataSet, Label, Picture
from rgbtrack.export.seam import DataSetExporter


def run_lengths(mask: Mask) -> list[int]:
    """Down each column in turn, beginning with the pixels that are not set."""
    left, _, width, _ = cv2.boundingRect(mask.view(np.uint8))
    edges = np.flatnonzero(np.diff(mask[:, left : left + width].ravel("F"), prepend=False, append=False))
    runs = np.diff(edges + left * len(mask), prepend=0, append=mask.size).tolist()
    return runs if runs[-1] else runs[:-1]


def _write(data_set: DataSet, path: Path) -> None:
    categories = [{"id": c.id, "name": c.name, "supercategory": "object"} for c in data_set.classes]
    files: dict[str, dict[str, Any]] = {}
    for split in data_set.splits:
        (path / "images" / split).mkdir(parents=True)
        about = {"description": data_set.description}
        files[split] = {"info": about, "licenses": [], "categories": categories, "images": [], "annotations": []}

    def write(picture: Picture) -> tuple[str, list[dict[str, Any]]]:
        picture.save_jpeg(path / (name := f"images/{picture.part.split}/{picture.name}.jpg"))
        return name, [_annotation(label) for label in picture.labels]

    count = 0
    for id, (picture, (name, annotations)) in enumerate(data_set.pictures(write), 1):
        file, (height, width) = files[picture.part.split], picture.frame.image.shape[:2]
        file["images"].append({"id": id, "file_name": name, "width": width, "height": height})
        file["annotations"] += [{"id": (count := count + 1), "image_id": id, **entry} for entry in annotations]
    for split, file in files.items():
        (path / f"instances_{split}.json").write_text(json.dumps(file, separators=(",", ":")), encoding="utf-8")


def _annotation(label: Label) -> dict[str, Any]:
    mask = label.silhouette.visible
    return {
        "category_id": label.object_class.id,
        "bbox": cv2.boundingRect(mask.view(np.uint8)),
        "area": int(np.count_nonzero(mask)),
        "iscrowd": 0,
        "segmentation": {"size": mask.shape, "counts": run_lengths(mask)},
    }


EXPORTER = DataSetExporter("COCO data set", _write)
