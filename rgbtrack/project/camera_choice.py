"""A camera as a person gives it, before it is fitted to a clip."""

from dataclasses import dataclass
from pathlib import Path

from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.lens import Lens
from rgbtrack.inputs.calibration import read_calibration
from rgbtrack.inputs.camera import ShapeMismatchError, camera_from_fov, fit_camera, rectified_reading
from rgbtrack.inputs.intrinsics import Calibration
from rgbtrack.inputs.presentation import Presentation
from rgbtrack.project import edits
from rgbtrack.project.document import CameraSource, Document
from rgbtrack.project.project import Project


@dataclass(frozen=True)
class CameraChoice:
    """One serves clips of any size and orientation, with the checks of `fit_camera`."""

    given: Calibration | float
    """Or a field of view in degrees."""
    name: str = ""
    """For messages."""
    lens: Lens | None = None
    centre_crop: bool = False
    source: CameraSource = CameraSource.CALIBRATION
    file: Path | None = None

    @staticmethod
    def of_file(path: Path, lens: Lens | None = None, centre_crop: bool = False) -> "CameraChoice":
        """From a calibration."""
        return CameraChoice(read_calibration(path), str(path), lens, centre_crop, file=path)

    @staticmethod
    def of_project(document: Document, shown: Presentation, name: str) -> "CameraChoice":
        """A project's, turned back to how its sensor lies: the next clip may be held another way."""
        camera, other = document.required_camera(), document.rectified_camera
        for _ in range(0 if shown.mirrored else -shown.quarter_turns % 4):
            camera, other = camera.turned(), other and other.turned()
        calibration = Calibration(
            *_numbers(camera),
            camera.distortion,
            (camera.width, camera.height),
            lens=Lens.FISHEYE if camera.fisheye else Lens.PINHOLE,
            projection=_numbers(other) if other else (),
        )
        return CameraChoice(calibration, name, source=document.camera_source)

    def fitted(self, shape: Presentation) -> Camera:
        """For a clip."""
        if not isinstance(self.given, Calibration):
            return camera_from_fov(self.given, *shape.shown)
        try:
            return fit_camera(self.given, shape, self.name, self.lens)
        except ShapeMismatchError as error:
            if not self.centre_crop:
                raise
            return error.centre_crop

    def apply(self, project: Project) -> None:
        """Make it a project's camera."""
        camera = self.fitted(shape := project.clip.presentation)
        if isinstance(self.given, Calibration):
            rectified = None if self.lens else rectified_reading(self.given, shape, camera)
            project.edit(edits.set_camera, camera, self.source, self.file, rectified)
        else:
            project.edit(edits.set_camera, camera, CameraSource.FIELD_OF_VIEW)


def _numbers(camera: Camera) -> tuple[float, float, float, float]:
    return camera.fx, camera.fy, camera.cx, camera.cy
