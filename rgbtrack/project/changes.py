"""What a correction has done to a track."""

from dataclasses import dataclass

import numpy as np

from rgbtrack.arrays import Floats, Mask
from rgbtrack.geometry.transforms import angles_between
from rgbtrack.project.spans import Spans
from rgbtrack.project.track import Track
from rgbtrack.render.model import Model
from rgbtrack.tracking.results import VOUCHED

_TURNED, _SHIFTED = 3.0, 0.05
"""Degrees and diameters. A smaller move is not worth a look."""


@dataclass(frozen=True, eq=False)
class Changes:
    """Each array has one entry per frame. Frames that are still to be tracked have not changed."""

    millimetres: Floats
    degrees: Floats
    """Of the centre and the orientation; 0 unless there is a pose both before and after."""
    moved: Mask
    gained: Mask
    doubted: Mask
    """Frames that are vouched for now and were not, and the reverse."""

    @staticmethod
    def between(before: Track, after: Track, model: Model) -> "Changes":
        """A turn to a like pose counts, since it is exported."""
        old, new = (track.poses() @ model.object_from_model for track in (before, after))
        done, was, now = ~after.open_frames(), before.where(*VOUCHED), after.where(*VOUCHED)
        shifts = np.nan_to_num(np.linalg.norm(new[:, :3, 3] - old[:, :3, 3], axis=1)) * done
        degrees = np.nan_to_num(np.degrees(angles_between(old, new))) * done
        moved = (degrees > _TURNED) | (shifts > _SHIFTED * model.diameter)
        return Changes(1000 * shifts, degrees, moved, now & ~was & done, was & ~now & done)

    @property
    def changed(self) -> Mask:
        """In any of the three ways."""
        return self.moved | self.gained | self.doubted

    def stretches(self) -> list[range]:
        """Of changed frames, the longest first."""
        return sorted(Spans.from_flags(self.changed).ranges(), key=lambda frames: -len(frames))

    def most_changed(self, frames: range) -> int:
        """The frame that shows a stretch's change best."""
        return frames[int(np.argmax(self.degrees[frames] + self.millimetres[frames]))]

    def describe(self, frames: range) -> str:
        """A few words on some frames."""
        moved, gained, doubted = (np.count_nonzero(flags[frames]) for flags in (self.moved, self.gained, self.doubted))
        by = f"by up to {self.degrees[frames].max():.0f}° and {self.millimetres[frames].max():.0f} mm"
        words = [f"{moved} moved {by}"] * bool(moved) + [f"{gained} now tracking"] * bool(gained)
        return ", ".join(words + [f"{doubted} no longer tracking"] * bool(doubted)) or "no frame changed"
