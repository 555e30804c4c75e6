"""Small rendered clips with known poses."""

import csv
from pathlib import Path

import numpy as np
import PIL.Image
import trimesh
from scipy.spatial.transform import Rotation

from rgbtrack.demo.scene import Scene, with_noise
from rgbtrack.demo.shapes import backdrop, carton
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.region import Region
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector, transform
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project import edits
from rgbtrack.project.project import Project
from rgbtrack.project.seeding import seed_from_masks
from rgbtrack.tracking.results import State
from tests.videos import record

CAMERA = Camera(400, 400, 199.5, 149.5, 400, 300)
CARTON = carton()


def pose(x=0.0, y=0.0, z=0.55, turn=0.5, tilt=0.35, roll=0.0):
    rotation = rotation_from_vector(np.array([tilt, 0.0, roll])) @ rotation_from_vector(np.array([0.0, turn, 0.0]))
    return make_pose(rotation, (x, y, z))


def drift(count, **changes):
    """Poses whose named coordinates run from a first value to a last."""
    return [pose(**{key: a + (b - a) * t for key, (a, b) in changes.items()}) for t in np.linspace(0, 1, count)]


DRIFT = drift(8, x=(0, 0.02), turn=(0.5, 0.7))


def painted(shape, colour=(225, 120, 40)):
    colours = np.full(shape.vertices.shape, colour, np.float32)
    return Mesh(np.array(shape.vertices), np.array(shape.faces, np.int32), colours)


def plain(mesh):
    return Mesh(mesh.vertices, mesh.faces)


def box(*extents):
    return painted(trimesh.creation.box(extents))


def gap(a, b, mesh=CARTON):
    """The largest distance between a point's two places, in diameters."""
    return np.linalg.norm(transform(a, mesh.vertices) - transform(b, mesh.vertices), axis=1).max() / mesh.diameter


def errors(poses, truths):
    """(N, 2): millimetres between the origins, and degrees."""
    a, b = np.array(poses), np.array(truths)
    turns = Rotation.from_matrix(a[:, :3, :3] @ b[:, :3, :3].swapaxes(1, 2)).magnitude()
    return np.column_stack([1000 * np.linalg.norm(a[:, :3, 3] - b[:, :3, 3], axis=1), np.degrees(turns)])


class Footage:
    """A folder in FoundationPose's layout. `tracks` has a list of poses for each mesh; `alter` may draw on a frame."""

    def __init__(self, folder, *tracks, meshes=None, camera=CAMERA, alter=None, file_mesh=None, room=0):
        self.folder, self.tracks, self.camera = Path(folder), tracks, camera
        self.meshes = meshes or [CARTON] * len(tracks)
        scene = Scene(camera, backdrop(camera.width, camera.height, room), self.meshes)
        for name in ("rgb", "depth", "mesh", "masks"):
            (self.folder / name).mkdir(parents=True)
        for index, poses in enumerate(zip(*tracks, strict=True)):
            image, depth = scene.picture(poses)
            if alter:
                alter(index, image)
            PIL.Image.fromarray(with_noise(image, 1.5, index)).save(
                self.folder / f"rgb/{index:04d}.png", compress_level=1
            )
            PIL.Image.fromarray(np.rint(depth * 1000).astype(np.uint16)).save(self.folder / f"depth/{index:04d}.png")
        PIL.Image.fromarray(self.mask(0)).save(self.folder / "masks/0000.png")
        self.mesh_file = self.folder / "mesh/thing.glb"
        (file_mesh or self.meshes[0]).to_trimesh().export(self.mesh_file)
        np.savetxt(self.folder / "cam_K.txt", [*camera.matrix.ravel(), *camera.distortion])

    def film(self, path):
        """The same frames as a video."""
        path.parent.mkdir(parents=True, exist_ok=True)
        record(path, [np.asarray(PIL.Image.open(file)) for file in sorted(self.folder.glob("rgb/*"))])
        return path

    def mask(self, frame, which=0):
        scene = Scene(self.camera, backdrop(self.camera.width, self.camera.height), [self.meshes[which]])
        return scene.picture([self.tracks[which][frame]])[1] > 0

    def project(self, frame=0, mask=None):
        """With an object for each track, registered from its mask on `frame`."""
        project = Project.create(self.folder / "rgb")
        project.edit(edits.set_camera, self.camera)
        for which in range(len(self.tracks)):
            project.edit(edits.add_object, self.mesh_file)
            region = Region.from_mask(self.mask(frame, which) if mask is None else mask)
            seed = seed_from_masks(project.document, which + 1, read_frame(project.clip, frame), [region]).seed
            project.edit(edits.set_seed, which + 1, frame, seed)
        return project

    def check(self, project, held, which=0, tolerance=0.12):
        """The frames `held` are tracked, and no frame at all is tracked wrongly."""
        track = project.tracks[which + 1]
        assert [frame for frame in held if track.state(frame) is not State.TRACKING] == []
        for frame in np.flatnonzero(track.where(State.TRACKING)).tolist():
            limit = tolerance if frame in held else 0.2
            assert gap(track.pose(frame), self.tracks[which][frame], self.meshes[which]) < limit, frame


def read_csv(path):
    """The rows, each with a `pose` where it has one, by a reader that shares nothing with the product."""
    with Path(path).open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["pose"] = None
        if row["tx"]:
            row["pose"] = np.eye(4)
            row["pose"][:3, :3] = Rotation.from_quat([float(row[f"q{axis}"]) for axis in "xyzw"]).as_matrix()
            row["pose"][:3, 3] = [float(row[f"t{axis}"]) for axis in "xyz"]
    return rows
