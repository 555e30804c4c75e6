"""What is stored of one object on some frames, copied out so that any thread may work on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from rgbtrack.engine.target import Target
from rgbtrack.hypotheses.findings import Finding
from rgbtrack.project.assets import target_of
from rgbtrack.project.document import Document
from rgbtrack.project.rows import finding_from_text
from rgbtrack.project.track import Track
from rgbtrack.tracking.results import Result


@dataclass(frozen=True, eq=False)
class Excerpt:
    """From `Project.excerpt`."""

    document: Document
    track: Track
    frames: range
    results: Mapping[int, Result]
    """As their runs left them, whatever has been said since."""
    packed_findings: Mapping[int, str]

    @cached_property
    def findings(self) -> dict[int, Finding]:
        """For the frames whose hypotheses are stored."""
        return {frame: finding_from_text(text) for frame, text in self.packed_findings.items()}

    @cached_property
    def target(self) -> Target:
        """The object."""
        return target_of(self.document, self.track.thing)
