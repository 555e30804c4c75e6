"""What became of an object's frames, in a few words."""

from dataclasses import dataclass

import numpy as np

from rgbtrack.project.spans import Spans
from rgbtrack.project.track import STATES, Track
from rgbtrack.tracking.results import State

_MOST_SPANS = 6


@dataclass(frozen=True)
class Summary:
    """Counts of the states, and the frames that a person should look at."""

    name: str
    counts: dict[State, int]
    to_check: Spans

    @staticmethod
    def of(track: Track) -> "Summary":
        """Sum up a track."""
        counts = dict(zip(STATES, np.bincount(track.codes(), minlength=len(STATES)).tolist(), strict=True))
        return Summary(track.thing.name, counts, Spans.from_flags(~track.where(State.TRACKING, State.ABSENT)))

    def __str__(self) -> str:
        text = f"{self.name}: " + ", ".join(f"{count} {state}" for state, count in self.counts.items() if count)
        more = ", …" if len(self.to_check.root) > _MOST_SPANS else ""
        return f"{text} (check frames {Spans(self.to_check.root[:_MOST_SPANS])}{more})" if self.to_check else text
