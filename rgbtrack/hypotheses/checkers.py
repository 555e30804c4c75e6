"""What there is to check poses with. Without a model the same design runs on less, and doubts more."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rgbtrack.errors import ModelUnavailableError
from rgbtrack.inputs.mask import MaskFolder
from rgbtrack.plugins import load_plugin
from rgbtrack.segment.seam import MaskTracker
from rgbtrack.settings import Settings
from rgbtrack.verify.features import load_dinov2
from rgbtrack.verify.verifier import Grade


@dataclass(frozen=True, eq=False)
class Checkers:
    """The mask tracker and the network that could be had."""

    settings: Settings
    folder: MaskFolder | None
    tracker_name: str
    network: Any | None
    grade: Grade
    note: str | None
    """One line for the person, if the checks are weaker than they could be."""

    @staticmethod
    def load(settings: Settings, folder: MaskFolder | None) -> "Checkers":
        """A mask tracker that was asked for by name must load; `auto` falls back on `fast`."""
        name, cause = "folder" if folder else settings.mask_tracker, None
        try:
            reliable = load_plugin("mask_trackers", name)(settings, folder).reliable
        except ModelUnavailableError:
            if name != "auto":
                raise
            name, reliable, cause = "fast", False, f"{settings.sam2_model} cannot be loaded"
        wanted = reliable and settings.method != "paper"
        network = feature_network(settings) if wanted else None
        if not cause and (not reliable or (wanted and settings.mask_tracker == "fast")):
            cause = f"the mask tracker {settings.mask_tracker!r} does without SAM2 and DINOv2"
        elif wanted and not network:
            cause = f"{settings.dinov2_model} cannot be loaded"
        grade: Grade = "networks" if network else "masks" if reliable else "no model"
        return Checkers(settings, folder, name, network, grade, cause and f"The checks are weaker: {cause}.")

    def mask_tracker(self) -> MaskTracker:
        """A new one."""
        return load_plugin("mask_trackers", self.tracker_name)(self.settings, self.folder)


def feature_network(settings: Settings) -> Any | None:
    """DINOv2, unless it cannot be had or the settings ask for no download."""
    return None if settings.mask_tracker == "fast" else _if_available(settings.dinov2_model, settings.device)


@lru_cache(1)
def _if_available(name: str, device: str) -> Any | None:
    try:
        return load_dinov2(name, device)
    except ModelUnavailableError:
        return None
