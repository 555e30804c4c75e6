"""Takes meshes, cameras, masks and depth into the open project."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.lens import Lens
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.units import Units
from rgbtrack.inputs.calibration import read_calibration
from rgbtrack.inputs.camera import ShapeMismatchError, fit_camera, rectified_reading
from rgbtrack.inputs.depth import ClipWithDepth
from rgbtrack.inputs.intrinsics import AmbiguousLensError
from rgbtrack.inputs.layout import Layout
from rgbtrack.inputs.mask import MaskFolder, SeveralIdsError, read_mask
from rgbtrack.inputs.mesh import AmbiguousUnitsError, MeshFile
from rgbtrack.project import edits
from rgbtrack.project.assets import mesh_file, mesh_of
from rgbtrack.project.document import CameraSource
from rgbtrack.project.media import Media
from rgbtrack_app.work.marking import Marking
from rgbtrack_app.workspace import Workspace


class Importing(QObject):
    """Where a file leaves a question open, a signal carries it with a function to call with the answer."""

    units_needed = Signal(object, object)
    """A `MeshFile`; the answer is its `Units`."""
    id_needed = Signal(object, object)
    """A `SeveralIdsError`; the answer is an id."""
    lens_needed = Signal(object, object)
    """An `AmbiguousLensError`; the answer is a `Lens`."""
    crop_offered = Signal(object, object)
    """A `ShapeMismatchError`; the answer, if it is yes, takes no argument."""

    def __init__(self, workspace: Workspace, marking: Marking) -> None:
        super().__init__()
        self._workspace, self._marking = workspace, marking

    def add_mesh(self, path: Path, first_mask: tuple[int, Path] | None = None) -> None:
        """Add an object, and register it from a frame's mask file if there is one."""

        def add(file: MeshFile, units: Units | None = None) -> None:
            try:
                units = file.units(units)
            except AmbiguousUnitsError:
                self.units_needed.emit(file, partial(add, file))
                return
            if self._workspace.edit(edits.add_object, path, units):
                self._workspace.choose(self._workspace.objects[-1].id)
                if file.notes:
                    self._workspace.tell(" ".join(file.notes))
                if first_mask:
                    self._workspace.go_to(first_mask[0])
                    self.load_mask(first_mask[1], register=True)

        self._workspace.worker.submit(f"Reading {path.name}", lambda _: mesh_file(Media.of(path)), add)

    def load_camera(self, path: Path, lens: Lens | None = None) -> None:
        """Take the camera from a calibration file."""
        assert self._workspace.project
        shape = self._workspace.project.clip.presentation
        with self._workspace.guarded():
            try:
                camera = fit_camera(calibration := read_calibration(path), shape, str(path), lens)
                self.set_camera(camera, CameraSource.CALIBRATION, path, rectified_reading(calibration, shape, camera))
            except AmbiguousLensError as error:
                self.lens_needed.emit(error, partial(self.load_camera, path))
            except ShapeMismatchError as error:
                self.crop_offered.emit(
                    error, partial(self.set_camera, error.centre_crop, CameraSource.CALIBRATION, path)
                )

    def set_camera(
        self, camera: Camera, source: CameraSource, file: Path | None = None, rectified: Camera | None = None
    ) -> None:
        """Set the camera."""
        self._workspace.edit(edits.set_camera, camera, source, file, rectified)

    def load_mask(self, path: Path, id: int | None = None, register: bool = False) -> None:
        """Mark the object on the current frame from an image."""
        assert self._workspace.project
        clip, frame = self._workspace.project.clip, self._workspace.frame

        def done(mask: Region) -> None:
            self._workspace.go_to(frame)
            self._marking.set_mask(mask, path)
            if register and self._workspace.document.camera:
                self._marking.register()

        failed = partial(self._ask_for_id, partial(self.load_mask, path, register=register))
        self._workspace.worker.submit(
            f"Reading {path.name}",
            lambda _: read_mask(path, clip.width, clip.height, id, clip.presentation.unstretched),
            done,
            failed,
        )

    def use_masks(self, folder: Path, id: int | None = None) -> None:
        """Check the chosen object against another tracker's masks."""
        project, thing, frame = self._workspace.project, self._workspace.thing, self._workspace.frame
        assert project
        assert thing
        clip = project.clip

        def done(mask: Region | None) -> None:
            if self._workspace.edit(edits.set_masks, thing.id, folder, id) and mask and not thing.seeds:
                self._workspace.go_to(frame)
                self._marking.set_mask(mask)

        failed = partial(self._ask_for_id, partial(self.use_masks, folder))
        self._workspace.worker.submit(
            "Reading the masks", lambda _: MaskFolder(folder, clip, id).on(frame), done, failed
        )

    def use_depth(self, folder: Path, unit: float | None = None) -> None:
        """Use a folder of depth images, whose `unit` is in millimetres."""
        assert self._workspace.project
        clip = self._workspace.project.clip

        def done(_: ClipWithDepth) -> None:
            self._workspace.edit(edits.set_depth, folder, unit)

        self._workspace.worker.submit("Reading the depth", lambda _: ClipWithDepth(clip, folder, unit), done)

    def load_reference(self, path: Path) -> None:
        """Show someone else's poses beside the chosen object's."""
        from rgbtrack.evaluation.trajectories import read_poses  # scipy would slow the window's start

        with self._workspace.guarded():
            assert self._workspace.project
            assert self._workspace.thing
            thing = self._workspace.thing
            poses = read_poses(path, mesh_of(thing).diameter, clip=self._workspace.project.clip, prefer=thing.name)
            self._workspace.compare_with(poses)

    def take_layout(self, layout: Layout) -> None:
        """Take in the camera, mesh and first mask of a folder in FoundationPose's layout."""
        self._workspace.edit(edits.note_inputs, *layout.folders)
        if layout.camera:
            self.load_camera(layout.camera)
        if len(layout.meshes) == 1:
            self.add_mesh(layout.meshes[0], min(layout.masks.items()) if layout.masks else None)
        elif layout.masks:
            self._workspace.go_to(min(layout.masks))
            self.load_mask(layout.masks[min(layout.masks)])

    def _ask_for_id(self, answer: object, error: Exception) -> None:
        if isinstance(error, SeveralIdsError):
            self.id_needed.emit(error, answer)
        else:
            self._workspace.fail(error)
