"""Whether another file can take the place of one of a project's."""

from rgbtrack.errors import ProjectError
from rgbtrack.geometry.transforms import transform
from rgbtrack.inputs.mesh import describe_size
from rgbtrack.project.assets import mesh_of, open_media
from rgbtrack.project.document import Document, TrackedObject
from rgbtrack.project.media import Media

_LEAST_PIXELS, _MOST_WIDTHS = 4, 10
"""Bounds on an object's size in the picture. The old file may be gone, so the seeds must tell a change of unit."""


def check_replacement(document: Document, old: Media, new: Media) -> None:
    """Refuse a clip or a mesh to which the seeds cannot belong."""
    if old == document.clip and new.fingerprint != old.fingerprint:
        clip, camera = open_media(new, document.fps), document.camera
        resized = camera and (camera.width, camera.height) != (clip.width, clip.height)
        if resized or len(clip.times) != document.frame_count:
            raise ProjectError(f"{new.path} is another clip: its size or its number of frames differs.")
    for thing in document.objects:
        if thing.mesh != old or not thing.seeds or new.fingerprint == old.fingerprint:
            continue
        if not fits_its_seeds(document, changed := thing.but(mesh=new)):
            raise ProjectError(
                f"Read in {thing.units} like the old file, {new.path} measures {describe_size(mesh_of(changed))}, "
                f"which does not fit the poses of {thing.name}. Save it with the old file's unit and origin."
            )


def fits_its_seeds(document: Document, thing: TrackedObject) -> bool:
    """Whether an object has a size that can be seen at some seed's distance."""
    mesh, camera = mesh_of(thing), document.required_camera()
    distances = [transform(seed.pose, mesh.centre[None])[0, 2] for seed in thing.seeds.values()]
    return any(_LEAST_PIXELS * z < camera.fx * mesh.diameter < _MOST_WIDTHS * camera.width * z for z in distances)
