"""The last step of a run: holds the camera and the depth against what was tracked, and sees if the scene is still."""

import math
from dataclasses import dataclass, field

import numpy as np

from rgbtrack.arrays import Floats, Mask, Pose
from rgbtrack.engine.depth import LARGEST_CORRECTION, depth_ratio
from rgbtrack.engine.target import RIGHT
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.transforms import transform
from rgbtrack.hypotheses.seeds import examine_pose
from rgbtrack.inputs.clip import sample, spread
from rgbtrack.inputs.depth import DepthUnitError
from rgbtrack.project.assets import clip_of, mesh_of, target_of
from rgbtrack.project.document import Document, Verdict
from rgbtrack.project.seeding import seed_colours
from rgbtrack.project.spans import Spans
from rgbtrack.project.track import Track
from rgbtrack.scene.suggestion import looks_still
from rgbtrack.tracking.camera_check import LEAST_VIEWS, Objection, objection_to, prefers
from rgbtrack.tracking.camera_fit import View
from rgbtrack.tracking.zoom import Background

_VIEWS = 20
_ANOTHER_UNIT = math.log(2)
"""Of measured over tracked distance."""
_OVERRULE = "Those frames are not called tracking; if you know better, switch the setting check_camera off."


@dataclass(frozen=True)
class Examination:
    """A verdict for each object, or else that the project's rectified camera is the right one."""

    verdicts: dict[int, Verdict] = field(default_factory=dict)
    is_rectified: bool = False


def examine(document: Document, tracks: dict[int, Track]) -> Examination:
    """From a few frames, spread over those on which each object is likely held."""
    clean = dict.fromkeys(tracks, Verdict())
    if not document.settings.check_camera or document.settings.method == "paper":
        return Examination(clean)
    camera, rectified, notes = document.required_camera(), document.rectified_camera, []
    views, backgrounds, ratios = _gather(document, tracks)
    objection = None
    everyone = [view for own in views.values() for view in own]
    if len(everyone) < (1 if rectified else LEAST_VIEWS):
        return Examination(clean)
    if rectified == camera:
        notes.append("The footage fits the calibration's rectified picture (P) and not its K and D, so P is used.")
    elif rectified:
        if (preferred := prefers(everyone, camera, rectified)) and not any(t.approved for t in document.objects):
            return Examination(is_rectified=True)
        if preferred:
            objection = Objection("it seems to be rectified. Withdraw the approvals, and track again")
        elif preferred is None:
            notes.append("The footage does not tell whether it is rectified. K and D are used; --lens chooses.")
    seed = min((frame for thing in document.objects for frame in thing.seeds), default=0)
    if not objection and len(everyone) >= LEAST_VIEWS:
        objection = objection_to(camera, list(views.values()), backgrounds, seed)
    verdicts = {}
    is_still = not (document.settings.still or objection) and all(
        looks_still(camera, own[0].diameter, {view.index: view.crop.out_of(view.pose) for view in own}, backgrounds)
        for own in views.values()
        if own
    )
    for id, track in tracks.items():
        flags, said = np.zeros(len(track), bool), list(notes)
        if objection:
            flags = _affected(objection, track)
            said.append(f"The footage contradicts the camera: {objection.reason}. {_OVERRULE}")
        if ratios[id] and abs(offset := float(np.median(np.log(ratios[id])))) > LARGEST_CORRECTION:
            said.append(f"{_depth_complaint(math.exp(offset))} The distances are those that the mesh gives.")
        verdicts[id] = Verdict(frames=Spans.from_flags(flags), notes=tuple(said), looks_still=is_still)
    return Examination(verdicts)


def check_depth(document: Document, id: int, frame: Frame, camera_from_object: Pose) -> None:
    """Refuse depth that is so far off that it, or the mesh, must be in another unit."""
    target = target_of(document, document.object(id))
    ratio = depth_ratio(
        target.model, examine_pose(target, frame, camera_from_object @ target.model.object_from_model, ())[1]
    )
    if ratio and abs(math.log(ratio)) > _ANOTHER_UNIT:
        raise DepthUnitError(f"{_depth_complaint(ratio)} If it is the unit, say which.")


def _depth_complaint(ratio: float) -> str:
    return (
        f"The depth contradicts the mesh: it puts the object {ratio:.2f} times as far away. "
        "The depth's unit, the mesh's size or the camera is wrong."
    )


def _gather(
    document: Document, tracks: dict[int, Track]
) -> tuple[dict[int, list[View]], dict[int, Background], dict[int, list[float]]]:
    """Each object's views and ratios of measured to tracked distance, and the backgrounds of those frames."""
    held = {id: track.likely() for id, track in tracks.items()}
    frames = spread(np.flatnonzero(np.logical_or.reduce(list(held.values()))).tolist(), _VIEWS)
    targets = {id: target_of(document, track.thing) for id, track in tracks.items() if held[id].any()}
    colours = {id: seed_colours(document, id, target, -1) for id, target in targets.items()}
    views, ratios, backgrounds = {id: list[View]() for id in tracks}, {id: list[float]() for id in tracks}, {}
    for frame in sample(clip_of(document), frames):
        regions = []
        for id, target in targets.items():
            if not held[id][frame.index] or (pose := tracks[id].pose(frame.index)) is None:
                continue
            evidence = examine_pose(target, frame, pose := pose @ target.model.object_from_model, colours[id])[1]
            if evidence.visible_region and (view := View.of(target, frame, pose, evidence.visible_region)):
                regions.append(evidence.visible_region)
                views[id].append(view)
                ratios[id] += filter(None, [depth_ratio(target.model, evidence)])
        if regions:
            backgrounds[frame.index] = Background.of(frame.image, regions)
    return views, backgrounds, ratios


def _affected(objection: Objection, track: Track) -> Mask:
    """Between two views a frame is as bad as the worse, since a zoom can be sudden."""
    if objection.frames is None or objection.errors is None:
        return np.ones(len(track), bool)
    mesh, frames = mesh_of(track.thing), np.arange(len(track))
    after = np.searchsorted(objection.frames, frames).clip(max=len(objection.frames) - 1)
    errors = np.maximum(objection.errors[after], objection.errors[(after - (objection.frames[after] > frames)).clip(0)])
    poses = (track.pose(frame) for frame in frames.tolist())
    distances: Floats = np.array([0 if pose is None else math.hypot(*transform(pose, mesh.centre)) for pose in poses])
    return errors * distances > RIGHT / 2 * mesh.diameter
