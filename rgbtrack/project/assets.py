"""The clip, meshes and models that a document refers to, loaded once and shared between threads."""

from functools import lru_cache

from rgbtrack.engine.target import Target
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.inputs.clip import Clip
from rgbtrack.inputs.depth import ClipWithDepth
from rgbtrack.inputs.mask import MaskFolder
from rgbtrack.inputs.media import open_clip
from rgbtrack.inputs.mesh import MeshFile, read_mesh_file
from rgbtrack.plugins import load_plugin
from rgbtrack.project.document import Document, TrackedObject
from rgbtrack.project.media import Media
from rgbtrack.render.model import Model

_KEPT = 32


def clip_of(document: Document) -> Clip:
    """The frames, with their depth if the project has it."""
    if document.depth is None:
        return open_media(document.clip, document.fps)
    return _with_depth(document.clip, document.fps, document.depth, document.depth_unit)


@lru_cache(4)
def open_media(clip: Media, fps: float | None) -> Clip:
    """A clip, indexed once."""
    return open_clip(clip.path, fps)


@lru_cache(2)
def _with_depth(clip: Media, fps: float | None, depth: Media, unit: float | None) -> Clip:
    return ClipWithDepth(open_media(clip, fps), depth.path, unit)


@lru_cache(_KEPT)
def mesh_file(media: Media) -> MeshFile:
    """A mesh file, read once."""
    return read_mesh_file(media.path)


def mesh_of(thing: TrackedObject) -> Mesh:
    """An object's mesh in metres."""
    return _mesh(thing.mesh, thing.units.metres * thing.scale)


def model_of(document: Document, thing: TrackedObject) -> Model:
    """An object's mesh prepared for tracking. Copies of one mesh share a model."""
    return _model(mesh_of(thing), document.settings.renderer)


def target_of(document: Document, thing: TrackedObject) -> Target:
    """An object of whose looks nothing has been learned yet."""
    masks = MaskFolder(thing.masks.path, clip_of(document), thing.mask_id) if thing.masks else None
    return Target.of(model_of(document, thing), document.required_camera(), document.settings, thing.symmetry, masks)


@lru_cache(_KEPT)
def _mesh(media: Media, factor: float) -> Mesh:
    return mesh_file(media).mesh.scaled(factor)


@lru_cache(_KEPT)
def _model(mesh: Mesh, renderer: str) -> Model:
    return Model(mesh, load_plugin("renderers", renderer))
