"""The 3D view: the camera, each mesh at its pose, and its path."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from rgbtrack.geometry.camera import Camera
from rgbtrack.render.model import Model
from rgbtrack.tracking.results import VOUCHED
from rgbtrack_app.display import opengl_version
from rgbtrack_app.theme import BACKDROP
from rgbtrack_app.views.widgets import Refresher, text_label
from rgbtrack_app.workspace import Workspace

_UPRIGHT = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
"""`scene_from_camera`. vispy's turntable has z up."""


class Space(QWidget):
    """OpenGL is started only when the panel is first shown. Without it, the panel says so."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.canvas: Any = None
        self._tried = self._framed = False
        self._visuals: dict[int, tuple[object, Any, Any]] = {}
        self.note = text_label("Drag to turn; the wheel zooms.")
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        QVBoxLayout(self).addWidget(self.note)
        workspace.opened.connect(lambda: setattr(self, "_framed", False))
        Refresher(self.note, self._refresh, 500, workspace.changed, workspace.tracked)
        Refresher(self.note, self._place, 80, workspace.moved)

    def _start(self) -> None:
        self._tried = True
        if opengl_version() is None:
            self.note.setText(
                "The 3D view needs OpenGL, which this display does not offer. Everything else works without it."
            )
            return
        from vispy import scene

        self._scene = scene
        self.canvas = scene.SceneCanvas(app="pyside6", bgcolor=BACKDROP.name(), size=(300, 300))
        self._view = self.canvas.central_widget.add_view(camera=scene.TurntableCamera(fov=35, azimuth=35, elevation=25))
        self._root = scene.Node(parent=self._view.scene)
        self._root.transform = scene.MatrixTransform(_UPRIGHT.T)
        self._frustum = scene.Line(color="#c8c8c8", parent=self._root)
        layout = self.layout()
        assert isinstance(layout, QVBoxLayout)
        layout.insertWidget(0, self.canvas.native, 1)

    def _refresh(self) -> None:
        if not self._tried:
            self._start()
        if self.canvas is None:
            return
        workspace = self._workspace
        wanted = {thing.id: (model, thing.colour) for thing in workspace.objects if (model := workspace.model(thing))}
        for id in [id for id, (key, _, _) in self._visuals.items() if wanted.get(id) != key]:
            for visual in self._visuals.pop(id)[1:]:
                visual.parent = None
        points = [np.zeros((1, 3))]
        for id, (model, colour) in wanted.items():
            assert workspace.project
            if id not in self._visuals:
                self._visuals[id] = (model, colour), *self._make(model, colour)
            track = workspace.project.tracks[id]
            centres, held = (track.poses() @ model.object_from_model)[:, :3, 3], track.where(*VOUCHED)
            self._visuals[id][2].set_data(np.nan_to_num(centres), connect=np.append(held[:-1] & held[1:], False))
            points.append(centres[held])
        everything = np.vstack(points)
        if workspace.project and (camera := workspace.document.camera):
            self._frustum.set_data(_frustum(camera, max(np.abs(everything).max(), 0.3) / 6))
        if not self._framed and len(everything) > 1:
            self._framed = True
            self._view.camera.center = _UPRIGHT[:3, :3] @ (everything.min(axis=0) + everything.max(axis=0)) / 2
            self._view.camera.scale_factor = 1.3 * np.ptp(everything, axis=0).max()
        self._place()

    def _make(self, model: Model, colour: str) -> tuple[Any, Any]:
        vertices = model.shape.vertices + model.object_from_model[:3, 3]
        mesh = self._scene.Mesh(vertices, model.shape.faces, color=colour, shading="flat", parent=self._root)
        mesh.shading_filter.ambient_light = (1, 1, 1, 0.45)
        mesh.transform = self._scene.MatrixTransform()
        return mesh, self._scene.Line(color=colour, parent=self._root)

    def _place(self) -> None:
        tracks, frame = self._workspace.project.tracks if self._workspace.project else {}, self._workspace.frame
        for id, (_, mesh, _) in self._visuals.items():
            pose = tracks[id].pose(frame) if id in tracks and tracks[id].state(frame) in VOUCHED else None
            mesh.visible = pose is not None
            if pose is not None:
                mesh.transform.matrix = pose.T


def _frustum(camera: Camera, length: float) -> Any:
    corners = camera.rays(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (camera.width - 1.0, camera.height - 1.0))
    return np.vstack([corners * length, np.zeros(3)])[[4, 0, 1, 4, 2, 3, 4, 1, 2, 3, 0]]
