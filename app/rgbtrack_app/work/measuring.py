"""Finds the camera or the mesh's scale from the footage."""

from collections.abc import Callable
from pathlib import Path

from rgbtrack.arrays import Floats
from rgbtrack.export.places import check_output
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.board import BoardCalibration, calibrate, write_calibration
from rgbtrack.inputs.camera import read_camera
from rgbtrack.inputs.clip import read_frame
from rgbtrack.inputs.depth import read_depth
from rgbtrack.inputs.media import open_clip
from rgbtrack.project import edits
from rgbtrack.project.document import CameraSource
from rgbtrack.project.focal import estimate_camera
from rgbtrack.project.scale import recover_scale
from rgbtrack.segment.monocular import estimate_depth
from rgbtrack_app.work.marking import Marking
from rgbtrack_app.worker import Job
from rgbtrack_app.workspace import Workspace


class Measuring:
    """Scale and focal length are measured on the current frame's mask: the draft, or else the seed's."""

    def __init__(self, workspace: Workspace, marking: Marking) -> None:
        self._workspace, self._marking = workspace, marking

    def calibrate(self, video: Path, output: Path) -> None:
        """Calibrate from a clip of a board, save that, and use it for the open project if there is one."""
        workspace = self._workspace

        def work(job: Job) -> BoardCalibration:
            check_output(output, [video])
            write_calibration(found := calibrate(open_clip(video), job.report), output)
            return found

        def done(found: BoardCalibration) -> None:
            workspace.tell(f"{found} Saved as {output}.")
            with workspace.guarded():
                if workspace.project:
                    workspace.edit(
                        edits.set_camera, read_camera(output, workspace.project.clip), CameraSource.CALIBRATION, output
                    )

        workspace.worker.submit("Calibrating", work, done)

    def estimate_focal(self) -> None:
        """Find the focal length at which the mesh fits the footage best."""
        workspace = self._workspace
        if not (workspace.thing and (mask := self._mask())):
            return
        document, id, frame = workspace.document, workspace.thing.id, workspace.frame

        def done(camera: Camera) -> None:
            if workspace.edit(edits.set_camera, camera, CameraSource.ESTIMATE):
                workspace.tell(
                    f"The focal length is estimated at {camera.fx:.0f} pixels. Distances are only as right as that."
                )

        workspace.worker.submit(
            "Estimating the focal length", lambda job: estimate_camera(document, id, frame, mask, job.report), done
        )

    def scale_from_file(self, path: Path, unit: float | None) -> None:
        """Recover the scale from the current frame's depth image, whose `unit` is in millimetres."""
        assert self._workspace.project
        shape = self._workspace.project.clip.presentation
        self._scale(lambda _: read_depth(path, shape, unit), is_estimate=False)

    def scale_from_network(self) -> None:
        """Estimate the scale from a monocular network's depth."""
        settings = self._workspace.document.settings
        self._scale(lambda frame: estimate_depth(frame.image, settings.depth_model, settings.device), is_estimate=True)

    def _scale(self, depth_of: Callable[[Frame], Floats], is_estimate: bool) -> None:
        workspace, thing = self._workspace, self._workspace.thing
        if not (workspace.project and thing and (mask := self._mask())):
            return
        document, clip, index = workspace.document, workspace.project.clip, workspace.frame

        def work(_: Job) -> float:
            return recover_scale(document, thing.id, frame := read_frame(clip, index), mask, depth_of(frame))

        def done(factor: float) -> None:
            if workspace.edit(edits.set_size, thing.id, thing.units, thing.scale * factor, is_estimate):
                workspace.tell(f"The mesh was scaled by {factor:.4g}." + " That is an estimate." * is_estimate)

        workspace.worker.submit("Finding the scale", work, done)

    def _mask(self) -> Region | None:
        draft, thing = self._marking.draft, self._workspace.thing
        seed = thing and thing.seeds.get(self._workspace.frame)
        if (mask := (draft and draft.mask) or (seed and seed.mask) or None) is None:
            self._workspace.tell("First mark the object on this frame: click it, or draw a box around it.")
        return mask
