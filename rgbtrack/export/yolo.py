"""Segmentation labels as Ultralytics' YOLO reads them: one polygon for each object."""

from collections import deque
from pathlib import Path

import cv2
import numpy as np
import yaml
from scipy.spatial import KDTree

from rgbtrack.arrays import Integers, Mask
from rgbtrack.export.data_set import DataSet, Picture
from rgbtrack.export.seam import DataSetExporter


def one_polygon(mask: Mask) -> Integers:
    """(N, 2) pixels, at least three, of a polygon that fills to the mask.

    A second polygon would be a second object. So each further part or hole is reached from the nearest point of the
    others, along a line that has no width because it is also the way back.
    """
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    polygon, *rest = sorted((contour[:, 0] for contour in contours), key=len, reverse=True)
    while rest:
        gaps, nearest = zip(*map(KDTree(polygon).query, rest), strict=True)
        n = int(np.argmin([gap.min() for gap in gaps]))
        part, start = rest.pop(n), int(np.argmin(gaps[n]))
        at = nearest[n][start]
        polygon = np.vstack([polygon[: at + 1], part[start:], part[: start + 1], polygon[at:]])
    steps = np.roll(polygon, -1, axis=0) - polygon
    corners = polygon[(steps != np.roll(steps, 1, axis=0)).any(axis=1)]
    return corners if len(corners) >= 3 else np.repeat(polygon, 3, axis=0)


def _write(data_set: DataSet, path: Path) -> None:
    for folder in (path / kind / split for kind in ("images", "labels") for split in data_set.splits):
        folder.mkdir(parents=True)

    def write(picture: Picture) -> None:
        picture.save_jpeg(path / "images" / picture.part.split / f"{picture.name}.jpg")
        lines, size = [], picture.frame.image.shape[1::-1]
        for label in picture.labels:
            shares = ((one_polygon(label.silhouette.visible) + 0.5) / size).ravel()
            lines.append(f"{data_set.classes.index(label.object_class)} {' '.join(f'{x:.6f}' for x in shares)}\n")
        (path / "labels" / picture.part.split / f"{picture.name}.txt").write_text("".join(lines), encoding="ascii")

    deque(data_set.pictures(write), 0)
    # Without a `path`, the folders are taken to lie beside this file, so the data set can be moved.
    folders = {"train": f"images/{data_set.splits[0]}", "val": f"images/{data_set.splits[-1]}"}
    names = {"names": dict(enumerate(object_class.name for object_class in data_set.classes))}
    remarks = [data_set.description, "No clip is set aside, so scores on `val` are scores on the training pictures"]
    text = "".join(f"# {remark}.\n" for remark in remarks[: 3 - len(data_set.splits)])
    text += yaml.safe_dump(folders | names, allow_unicode=True, sort_keys=False)
    (path / "data.yaml").write_text(text, encoding="utf-8")


EXPORTER = DataSetExporter("YOLO data set", _write)
