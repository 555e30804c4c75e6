"""The network that ships, on a renderer and a shape that it was not trained on."""

import numpy as np
import pytest

from rgbtrack.demo.scene import Scene, with_noise
from rgbtrack.demo.shapes import backdrop
from rgbtrack.engine.target import Target
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector, unit
from rgbtrack.render.model import Model
from rgbtrack.settings import Settings
from rgbtrack.verify.comparer import Comparison, corrected
from tests.scenes import CAMERA, CARTON, gap, painted, plain, pose

SHAPE = painted(CARTON)


def frame_of(mesh, truth):
    return Frame(0, 0, with_noise(Scene(CAMERA, backdrop(400, 300), [mesh]).picture([truth])[0], 1.5, 0))


@pytest.mark.parametrize(("shown", "filed"), [(CARTON, CARTON), (CARTON, plain(CARTON)), (SHAPE, plain(CARTON))])
def test_the_truth_is_more_like_the_picture_than_a_half_turn_or_the_background(shown, filed):
    target, frame = Target.of(Model(filed), CAMERA, Settings()), frame_of(shown, pose())
    right, turned, elsewhere = (
        Comparison.of(target, frame, option).likeness for option in (pose(), pose(turn=0.5 + np.pi), pose(x=0.18))
    )
    assert right > max(turned, 0)
    assert elsewhere < 0


@pytest.mark.parametrize("spare", [2, 10, 25])
def test_a_border_of_the_picture_beside_the_object_is_no_evidence(spare):
    model, (image, ids) = Model(plain(CARTON)), Scene(CAMERA, backdrop(400, 300), [CARTON]).picture([pose()])
    rows, columns = (int(pixels.max()) + spare for pixels in np.nonzero(ids))
    whole, cut = (
        Comparison.of(Target.of(model, camera, Settings()), Frame(0, 0, picture), pose()).likeness
        for camera, picture in ((CAMERA, image), (CAMERA.window(0, 0, columns, rows), image[:rows, :columns].copy()))
    )
    assert cut > whole - 1


def test_the_flow_leads_towards_the_truth():
    target, rng, gains = Target.of(Model(plain(CARTON)), CAMERA, Settings()), np.random.default_rng(0), []
    for _ in range(12):
        truth = pose(x=rng.uniform(-0.1, 0.1), turn=rng.uniform(0.3, 1.2), roll=rng.uniform(0, 6))
        turn, shift = rotation_from_vector(0.15 * unit(rng.normal(size=3))), 0.008 * unit(rng.normal(size=3))
        start = make_pose(turn @ truth[:3, :3], truth[:3, 3] + shift)
        gains.append(gap(corrected(target, frame_of(SHAPE, truth), start, 4), truth) / gap(start, truth))
    assert np.median(gains) < 0.5


def test_a_pose_outside_the_picture_is_unlikely():
    target = Target.of(Model(CARTON), CAMERA, Settings())
    comparison = Comparison.of(target, frame_of(CARTON, pose()), pose(x=3))
    assert np.isfinite(comparison.corrected).all()
    assert comparison.likeness < 0
