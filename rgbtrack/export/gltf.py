"""Animated objects and their camera as one binary glTF file, for Blender."""

import math
from pathlib import Path

import numpy as np
import pygltflib
import trimesh

from rgbtrack.arrays import Floats, Mask
from rgbtrack.errors import InputError
from rgbtrack.export.quaternions import continuous_quats_xyzw
from rgbtrack.export.seam import Exporter
from rgbtrack.export.selection import Selection
from rgbtrack.project.assets import mesh_of

_FLIP = np.diag([1.0, -1.0, -1.0, 1.0])
"""Between OpenCV's camera axes and glTF's, where y is up and the camera looks along −z."""
_TYPES = {1: pygltflib.SCALAR, 3: pygltflib.VEC3, 4: pygltflib.VEC4}


def _write(selection: Selection, path: Path) -> None:
    trajectories, camera = selection.trajectories, selection.project.document.required_camera()
    reference_from_camera = trajectories[0].reference_from_camera
    if not all(np.array_equal(t.reference_from_camera, reference_from_camera, equal_nan=True) for t in trajectories):
        raise InputError("A glTF scene has one origin, but each object has its own first pose. Choose one object.")
    scene = trimesh.Scene()
    for trajectory in trajectories:
        scene.add_geometry(mesh_of(trajectory.thing).to_trimesh(), node_name=str(trajectory.thing.id))
    file = pygltflib.GLTF2.load_from_bytes(scene.export(file_type="glb"))
    file.asset = pygltflib.Asset(generator="RGBTrack", extras={"about": selection.description})
    file.animations.append(pygltflib.Animation(name="track"))

    lens = pygltflib.Perspective(
        aspectRatio=camera.width / camera.fx / (camera.height / camera.fy),
        yfov=2 * math.atan(camera.height / 2 / camera.fy),
        znear=0.01,
    )
    exact = {"K": camera.matrix.tolist(), "size": [camera.width, camera.height], "distortion": camera.distortion}
    exact["lens"] = "fisheye" if camera.fisheye else "pinhole"
    file.cameras.append(pygltflib.Camera(type="perspective", perspective=lens, extras=exact))
    nodes = {node.name: index for index, node in enumerate(file.nodes)}
    file.scenes[0].nodes.append(len(file.nodes))
    file.nodes.append(pygltflib.Node(name="camera", camera=0))

    # A camera that stands still is glTF's own default one. An object that is the reference gives the scene its axes.
    any_good = np.logical_or.reduce([trajectory.good for trajectory in trajectories])
    world_from_reference = _FLIP if np.allclose(reference_from_camera[any_good], np.eye(4)) else np.eye(4)
    times = selection.project.clip.times
    _animate(file, len(file.nodes) - 1, times, world_from_reference @ reference_from_camera @ _FLIP, any_good)
    for trajectory in trajectories:
        node, good = nodes[str(trajectory.thing.id)], trajectory.good
        file.nodes[node].name = trajectory.thing.name
        _animate(file, node, times, world_from_reference @ trajectory.poses, good)
        # glTF cannot leave a gap, so the object shrinks to nothing while its pose is not known.
        _add_channel(file, node, "scale", times[selection.frames], good[selection.frames, None] * np.ones(3), "STEP")
    path.write_bytes(b"".join(file.save_to_bytes()))


def _animate(file: pygltflib.GLTF2, node: int, times: Floats, poses: Floats, good: Mask) -> None:
    if not good.any():
        return
    shifts, quats = poses[good, :3, 3], continuous_quats_xyzw(poses[good])
    file.nodes[node].matrix = None
    file.nodes[node].translation, file.nodes[node].rotation = shifts[0].tolist(), quats[0].tolist()
    _add_channel(file, node, "translation", times[good], shifts, "LINEAR")
    _add_channel(file, node, "rotation", times[good], quats, "LINEAR")


def _add_channel(
    file: pygltflib.GLTF2, node: int, what: str, times: Floats, values: Floats, interpolation: str
) -> None:
    animation = file.animations[0]
    target = pygltflib.AnimationChannelTarget(node=node, path=what)
    animation.channels.append(pygltflib.AnimationChannel(sampler=len(animation.samplers), target=target))
    keys, output = _add_accessor(file, times[:, None]), _add_accessor(file, values)
    animation.samplers.append(pygltflib.AnimationSampler(input=keys, output=output, interpolation=interpolation))


def _add_accessor(file: pygltflib.GLTF2, values: Floats) -> int:
    values, blob = values.astype("<f4"), file.binary_blob()
    file.bufferViews.append(pygltflib.BufferView(buffer=0, byteOffset=len(blob), byteLength=values.nbytes))
    file.set_binary_blob(blob + values.tobytes())
    file.accessors.append(
        pygltflib.Accessor(
            bufferView=len(file.bufferViews) - 1,
            componentType=pygltflib.FLOAT,
            count=len(values),
            type=_TYPES[values.shape[1]],
            min=values.min(axis=0).tolist(),
            max=values.max(axis=0).tolist(),
        )
    )
    return len(file.accessors) - 1


EXPORTER = Exporter("glTF animation", ".glb", _write)
