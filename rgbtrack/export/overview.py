"""What a person looks at before training on a data set: a contact sheet of its labels, and a summary."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from rgbtrack.arrays import Floats, Image
from rgbtrack.export.classes import ObjectClass
from rgbtrack.export.data_set import DataSet, Picture
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import sphere_directions, view_direction
from rgbtrack.inputs.clip import spread
from rgbtrack.project.assets import model_of
from rgbtrack.project.edits import COLOURS
from rgbtrack.render.overlay import Shape, Style, draw_pose, draw_region, parse_colour, thumbnail

SHEET, SUMMARY = "contact_sheet.jpg", "summary.txt"
_COLUMNS, _ROWS, _TILE, _CAPTION = 8, 5, 200, 18
_ROOM = 1.6
"""A tile's side, in sizes of its labels."""
_SIDES = sphere_directions(40)
"""About 32° apart."""


class Overview:
    """Watches a data set's pictures as they are written."""

    def __init__(self, data_set: DataSet) -> None:
        self._data_set, self._count = data_set, 0
        self._sampled = set(spread(range(data_set.picture_count), _COLUMNS * _ROWS))
        self._tiles: list[Image] = []
        self._labels: dict[ObjectClass, list[tuple[float, ...]]] = defaultdict(list)
        """For each: the side that it is seen from, its distance, its visible share and its two error bounds."""
        data_set.watch = self._take

    def write(self, folder: Path) -> str:
        """The two files. Returns the summary without its line for each clip."""
        tiles = self._tiles + [np.zeros_like(self._tiles[0])] * (-len(self._tiles) % min(_COLUMNS, len(self._tiles)))
        rows = [np.hstack(tiles[start : start + _COLUMNS]) for start in range(0, len(tiles), _COLUMNS)]
        PIL.Image.fromarray(np.vstack(rows)).save(folder / SHEET, quality=90)
        summary = "\n".join([*self._on_pictures(), *map(self._on_class, self._data_set.classes), *self._on_estimates()])
        clips = [
            f"{part.name}: {len(part.frames)} for {part.split}, {part.left_out.total()} left out"
            for part in self._data_set.parts
        ]
        (folder / SUMMARY).write_text("\n".join([summary, "", *clips, ""]), encoding="utf-8")
        return summary

    def _take(self, picture: Picture) -> None:
        if self._count in self._sampled:
            self._tiles.append(_tile(picture, self._data_set.classes))
        self._count += 1
        for label in picture.labels:
            found, kind = label.silhouette, label.object_class
            pose = label.pose @ model_of(kind.document, kind.thing).object_from_model
            share = np.count_nonzero(found.visible) / (np.count_nonzero(found.whole) or 1)
            side, errors = int(np.argmax(_SIDES @ view_direction(pose))), found.trajectory.errors[picture.frame.index]
            self._labels[kind].append((side, float(np.linalg.norm(pose[:3, 3])), 100 * share, *errors))

    def _on_pictures(self) -> list[str]:
        data_set, parts = self._data_set, [part for part in self._data_set.parts if part.frames]
        lines = [f"{data_set.picture_count} pictures from {len(parts)} of {len(data_set.parts)} projects."]
        for split in data_set.splits if len(data_set.splits) > 1 else ():
            own = [len(part.frames) for part in parts if part.split == split]
            lines[0] += f" For {split}: {sum(own)}, from {len(own)}."
        return lines + (data_set.why_left_out() or ["None was left out."])

    def _on_class(self, kind: ObjectClass) -> str:
        if not (labels := self._labels[kind]):
            return f"{kind.name}: no label."
        sides, distances, shares, mm, degrees = np.transpose(labels)
        lines = [
            f"{kind.name}: {len(labels)} labels, seen from {len(set(sides))} of {len(_SIDES)} sides.",
            f"Distance: {_range(distances, '.2f', ' m')}. Visible: {_range(shares, '.0f', '%')}.",
        ]
        if (known := np.isfinite(mm)).any():
            lines.append(f"Error bounds: {_range(mm[known], '.1f', ' mm')}; {_range(degrees[known], '.1f', '°')}.")
        lines += [f"{np.count_nonzero(~known)} have no error bounds."] * (not known.all())
        return "\n  ".join(lines)

    def _on_estimates(self) -> list[str]:
        projects = [part.reading.project for part in self._data_set.parts if part.frames]
        estimates = [estimate for project in projects for estimate in project.document.estimates()]
        lines = [f"Estimated in {estimates.count(e)} of the projects: {e}." for e in dict.fromkeys(estimates)]
        unchecked = sum(any(track.has_unchecked() for track in project.tracks.values()) for project in projects)
        lines += [f"{unchecked} have poses from a release that did not check them."] * bool(unchecked)
        return lines or ["No focal length or scale was estimated."]


def _range(values: Floats, form: str, unit: str) -> str:
    return f"{values.min():{form}} to {values.max():{form}}{unit}, median {np.median(values):{form}}"


def _tile(picture: Picture, classes: list[ObjectClass]) -> Image:
    """Each label's visible pixels as a tint, under the mesh's outline."""
    image, shapes, corners = picture.frame.image, list[Shape](), []
    for label in picture.labels:
        kind = label.object_class
        colour = parse_colour(COLOURS[classes.index(kind) % len(COLOURS)])
        shapes += [
            draw_region(region, colour, 0.3) for region in filter(None, [Region.from_mask(label.silhouette.visible)])
        ]
        shapes += draw_pose(model_of(kind.document, kind.thing), label.camera, label.pose, colour, Style(axes=False))
        corners += [region.corners for region in filter(None, [Region.from_mask(label.silhouette.whole)])]
    points = np.vstack(corners) if corners else np.array([(0, 0), image.shape[1::-1]])
    side = min(_ROOM * float(np.ptp(points, axis=0).max()), max(image.shape))
    left, top = ((points.min(axis=0) + points.max(axis=0) - side) / 2).tolist()
    caption = np.zeros((_CAPTION, _TILE, 3), np.uint8)
    text = f"{picture.part.name[-20:]} {picture.frame.index}"
    cv2.putText(caption, text, (3, 13), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255, 255, 255), 1, cv2.LINE_AA)
    return np.vstack([thumbnail(image, shapes, (left, top, side, side), _TILE), caption])
