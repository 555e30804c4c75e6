"""What became of an object's frames, in a few words."""

from dataclasses import dataclass

import numpy as np

from rgbtrack.project.document import TrackedObject
from rgbtrack.project.spans import Spans
from rgbtrack.project.track import STATES, Track
from rgbtrack.tracking.results import VOUCHED, State

UNCHECKED = (
    "These poses are from an earlier release, which could be wrong without saying so. "
    "To check them, choose Track everything again in the window, or run `rgbtrack track PROJECT --again`."
)
STILL = (
    "The scene looks still. If nothing in it moves, `--still` or Still scene in the Track menu "
    "is more exact, and places the object where it is hidden."
)


@dataclass(frozen=True)
class Summary:
    """Counts of the states, and the frames that a person should look at."""

    name: str
    counts: dict[State, int]
    to_check: Spans
    notes: tuple[str, ...] = ()

    @staticmethod
    def of(track: Track) -> "Summary":
        """Sum up a track."""
        counts = dict(zip(STATES, np.bincount(track.codes(), minlength=len(STATES)).tolist(), strict=True))
        notes = track.notes + track.verdict.notes + (UNCHECKED,) * track.has_unchecked()
        notes += (STILL,) * track.verdict.looks_still + _on_search(track.thing)
        return Summary(track.thing.name, counts, Spans.from_flags(~track.where(*VOUCHED, State.ABSENT)), notes)

    def __str__(self) -> str:
        text = f"{self.name}: " + ", ".join(f"{count} {state}" for state, count in self.counts.items() if count)
        text += f" (check frames {self.to_check})" if self.to_check else ""
        return f"{text}. {' '.join(self.notes)}" if self.notes else text


def _on_search(thing: TrackedObject) -> tuple[str, ...]:
    if (search := thing.search) is None:
        return ()
    if thing.was_not_found:
        return (f"It was not found on the {search.frames} frames that were searched. {search.remark}".strip(),)
    if thing.unclaimed is None:
        return ()
    return (f"Frame {thing.unclaimed} shows one more thing like it. Add a copy for that, or approve the frame.",)
