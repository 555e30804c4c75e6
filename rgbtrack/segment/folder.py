"""The mask tracker that reads another tool's output, such as XMem's."""

from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.mask import MaskFolder
from rgbtrack.settings import Settings


class FolderMaskTracker:
    """See `MaskTracker`."""

    every_frame, reliable = True, True

    def __init__(self, settings: Settings, folder: MaskFolder | None) -> None:
        if folder is None:
            raise InputError("The mask tracker 'folder' needs a folder of masks.")
        self._folder = folder

    def learn(self, frame: Frame, mask: Region) -> None:
        """The files cannot learn."""

    resume = learn

    def find(self, frame: Frame, expected: Region) -> Region | None:
        """The frame's file."""
        return self._folder.on(frame.index)
