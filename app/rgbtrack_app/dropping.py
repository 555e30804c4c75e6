"""Decides what dropped files are."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt

from rgbtrack.inputs.calibration import CAMERA_SUFFIXES
from rgbtrack.inputs.collection import VIDEO_SUFFIXES
from rgbtrack.inputs.folders import IMAGE_SUFFIXES
from rgbtrack.inputs.mesh import MESH_SUFFIXES
from rgbtrack.project.store import SUFFIX
from rgbtrack_app.parts import Parts
from rgbtrack_app.work.collecting import are_many


class Dropping(QObject):
    """Files that need a project wait for the video that was dropped with them."""

    def __init__(self, parts: Parts) -> None:
        super().__init__()
        self._parts = parts
        self._waiting: list[Path] = []
        parts.workspace.worker.busy_changed.connect(self._take_waiting, Qt.ConnectionType.QueuedConnection)
        self._before: object = None

    def drop(self, paths: list[Path]) -> None:
        """A video, folder or project opens. Meshes, a calibration and a mask go into the project.

        Several clips or projects go into the list of clips, and a calibration that comes with them is theirs.
        A mesh that comes with them is of new work, which begins with the first.
        """
        workspace = self._parts.workspace
        known = {*MESH_SUFFIXES, *CAMERA_SUFFIXES, *IMAGE_SUFFIXES}
        clips = [path for path in paths if path.is_dir() or path.suffix.lower() not in known]
        if not clips and not workspace.project:
            clips = [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES]
        if not clips and not workspace.project:
            workspace.tell("Open a video first, or drop it together with these files.")
            return
        rest = [path for path in paths if path not in clips]
        # A mesh's material may have been dropped with it.
        clips = [path for path in clips if path.is_dir() or path.suffix.lower() in (*VIDEO_SUFFIXES, SUFFIX)] or clips[
            :1
        ]
        self._before = workspace.project if clips else None
        with workspace.guarded():
            if are_many(clips):
                afresh = not workspace.project or any(path.suffix.lower() in MESH_SUFFIXES for path in rest)
                camera = next((path for path in rest if path.suffix.lower() in CAMERA_SUFFIXES), None)
                self._parts.collecting.take(clips, camera, afresh)
            elif clips:
                self._parts.projects.open(clips[0])
        self._waiting = rest
        self._take_waiting()

    def _take_waiting(self) -> None:
        workspace, importing = self._parts.workspace, self._parts.importing
        if any(job.key == "project" for job in workspace.worker.jobs):
            return
        waiting, self._waiting = self._waiting, []
        for path in waiting if workspace.project and workspace.project is not self._before else ():
            if path.suffix.lower() in MESH_SUFFIXES:
                importing.add_mesh(path)
            else:
                (importing.load_camera if path.suffix.lower() in CAMERA_SUFFIXES else importing.load_mask)(path)
