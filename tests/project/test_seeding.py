import numpy as np
import pytest

from rgbtrack.demo.clip import true_poses
from rgbtrack.geometry.region import Region
from rgbtrack.inputs.clip import read_frame
from rgbtrack.project.project import Project
from rgbtrack.project.seeding import seed_from_masks, snap
from rgbtrack.propose.registration import Candidate, Registration
from rgbtrack.tracking.results import Check, State
from tests.scenes import CAMERA, Footage, gap, pose


def square(side):
    mask = np.zeros((CAMERA.height, CAMERA.width), bool)
    mask[50 : 50 + side, 50 : 50 + side] = True
    return Region.from_mask(mask)


@pytest.mark.parametrize(
    ("label_score", "winner", "doubted"), [(0.7, "whole", False), (0.85, "label", True), (1.0, "label", False)]
)
def test_a_small_mask_must_fit_far_better_than_a_large_one(tmp_path, monkeypatch, label_score, winner, doubted):
    project = Footage(tmp_path, [pose()] * 2).project()
    masks = {"label": square(30), "whole": square(90)}
    scores = {masks["label"].area: label_score, masks["whole"].area: 0.6}
    monkeypatch.setattr(
        "rgbtrack.project.seeding.register",
        lambda target, frame, mask, *rest: Registration((Candidate(pose(), scores[mask.area]),), (), None),
    )
    monkeypatch.setattr("rgbtrack.project.seeding.check_mask_on_edges", lambda *_: Check("outline", 1, 0))
    seed = seed_from_masks(project.document, 1, read_frame(project.clip, 0), list(masks.values())).seed
    assert seed.mask.area == masks[winner].area
    assert (seed.doubt is not None) == doubted


def test_a_mask_of_another_frame_is_doubted(tmp_path):
    footage = Footage(tmp_path, [pose(x=0.14), pose(x=-0.12)])
    assert footage.project(1, footage.mask(1)).tracks[1].state(1) is State.TRACKING
    assert footage.project(1, footage.mask(0)).tracks[1].state(1) is State.RECOVERING


@pytest.mark.parametrize("frame", [32, 82])
def test_snapping_keeps_the_right_pose_of_a_partly_hidden_object(tracked, frame):
    with Project.open(tracked) as project:
        truth = true_poses()[frame]
        assert gap(snap(project.document, 1, read_frame(project.clip, frame), truth), truth) < 0.05
