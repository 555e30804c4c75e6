import cv2
import numpy as np
import pytest

from rgbtrack.appearance.morphology import shrink
from rgbtrack.demo.clip import true_poses
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project.project import Project
from rgbtrack.project.seeding import seed_from_masks, snap
from rgbtrack.tracking.results import State
from tests.scenes import Footage, gap, pose


def test_a_label_does_not_pass_for_the_whole_object(tmp_path):
    footage = Footage(tmp_path, [pose()] * 2)
    project, whole = footage.project(), footage.mask(0)
    masks = [Region.from_mask(mask) for mask in (shrink(whole, 18), whole)]
    seed = seed_from_masks(project.document, 1, read_frame(project.clip, 0), masks).seed
    assert (seed.mask.area, seed.doubt) == (masks[1].area, None)


def test_a_mask_of_something_else_is_in_doubt(tmp_path):
    blob = cv2.circle(np.zeros((300, 400), np.uint8), (200, 150), 50, 1, -1) > 0
    project = Footage(tmp_path, [pose(x=5)] * 6).project(mask=blob)
    assert project.tracks[1].state(0) is State.RECOVERING
    project.track()
    assert not project.tracks[1].where(State.TRACKING).any()


def test_a_mask_of_another_frame_is_doubted(tmp_path):
    footage = Footage(tmp_path, [pose(x=0.14), pose(x=-0.12)])
    assert footage.project(1, footage.mask(1)).tracks[1].state(1) is State.TRACKING
    project = footage.project(1, footage.mask(0))
    assert project.tracks[1].state(1) is State.RECOVERING
    project.track()
    footage.check(project, [])


@pytest.mark.parametrize("frame", [32, 82])
def test_snapping_keeps_the_right_pose_of_a_partly_hidden_object(tracked, frame):
    with Project.open(tracked) as project:
        truth = true_poses()[frame]
        assert gap(snap(project.document, 1, read_frame(project.clip, frame), truth), truth) < 0.05
