"""The overlay as an MP4 with the source's timing."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from rgbtrack.arrays import Image
from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import Selection
from rgbtrack.project.assets import model_of
from rgbtrack.render.encoder import write_video
from rgbtrack.render.overlay import Style, burn_in, draw_pose, parse_colour


def _write(selection: Selection, path: Path) -> None:
    write_video(path, _overlays(selection), selection.description)


def _overlays(selection: Selection) -> Iterator[tuple[float, Image]]:
    """Only a pose that is vouched for is drawn. Every object's state is written in the corner."""
    document, frames = selection.project.document, selection.frames
    for frame in selection.project.clip.frames(frames.start, frames.stop):
        selection.report(frame.index - frames.start, len(frames))
        image, size = frame.image.copy(), max(frame.image.shape) / 1200
        for line, trajectory in enumerate(selection.trajectories, 1):
            colour = parse_colour(trajectory.thing.colour)
            if trajectory.good[frame.index]:
                model, pose = model_of(document, trajectory.thing), trajectory.poses[frame.index]
                image = burn_in(image, draw_pose(model, document.required_camera(), pose, colour, Style()))
            text, place = f"{trajectory.thing.name}: {trajectory.states[frame.index]}", (8, round(36 * size * line))
            cv2.putText(
                image, text, (place[0] + 1, place[1] + 1), cv2.FONT_HERSHEY_SIMPLEX, size, (0, 0, 0), 1, cv2.LINE_AA
            )
            cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
        yield frame.time - selection.project.clip.times[frames.start], image


EXPORTER = Exporter("Overlay video", ".mp4", _write, camera_frame_only=True)
