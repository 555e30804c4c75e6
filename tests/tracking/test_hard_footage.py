"""Each clip is tracked from its first mask alone, with the default settings."""

import cv2
import numpy as np
import PIL.Image
import pytest
import trimesh

from rgbtrack.demo.clip import true_poses
from rgbtrack.geometry.transforms import angle_between
from rgbtrack.project import edits
from rgbtrack.project.events import change_at
from rgbtrack.project.project import Project
from rgbtrack.render.model import Model
from rgbtrack.settings import PRESETS
from rgbtrack.tracking.results import State
from tests.scenes import CARTON, Footage, box, drift, gap, painted, plain, pose


def tracked_project(footage, **options):
    project = footage.project(**options)
    project.track()
    return project


def blank(frames):
    def alter(index, image):
        if index in frames:
            image[:] = (120, 125, 130)

    return alter


def test_the_demo_is_lost_while_hidden_and_found_after(tracked):
    with Project.open(tracked) as project:
        track, truth = project.tracks[1], true_poses()
        held = np.flatnonzero(track.where(State.TRACKING))
        assert set(held) >= {*range(36), *range(84, 120)}
        assert {track.state(frame) for frame in range(52, 68)} == {State.LOST}
        assert max(gap(track.pose(frame), truth[frame]) for frame in held) < 0.15
        loss = change_at(project, 1, int(track.changes()[0])).event
        assert loss.previous is State.TRACKING
        assert loss.check.name
        assert loss.packed_observed
        assert loss.attempts


def test_a_hand_over_a_third_is_no_loss(tmp_path):
    def hand(index, image):
        cv2.ellipse(image, (200, 260 - min(index, 10) * 4), (70, 55), 0, 0, 360, (190, 150, 150), -1)

    footage = Footage(tmp_path, drift(24, turn=(0.5, 0.9)), alter=hand)
    footage.check(project := tracked_project(footage), range(24))
    result = project.result(1, 23)
    assert 0.5 < result.visible_share < 0.85
    assert not result.visible_mask.to_mask(400, 300)[185, 200]


def test_a_plain_file_tracks_a_printed_object_there_and_back(tmp_path):
    there = drift(25, turn=(0.5, 2.4), x=(0, 0.05))
    footage = Footage(tmp_path, there + there[::-1], file_mesh=plain(CARTON))
    footage.check(project := tracked_project(footage), range(50))
    assert gap(project.tracks[1].pose(49), project.tracks[1].pose(0)) < 0.03


def test_fast_motion(tmp_path):
    footage = Footage(
        tmp_path, [pose(0.15 * np.sin(step), 0.05 * np.cos(step), turn=0.35 * step + 0.5) for step in range(10)]
    )
    footage.check(tracked_project(footage), range(10))


def test_a_sudden_change_of_exposure(tmp_path):
    def darken(index, image):
        image //= 2 if 6 <= index < 12 else 1

    footage = Footage(tmp_path, drift(18, turn=(0.5, 1)), alter=darken)
    footage.check(tracked_project(footage), range(18))


def test_it_is_found_elsewhere_and_the_frames_since_its_return_are_filled(tmp_path):
    poses = drift(6, x=(-0.15, -0.14)) + [pose()] * 40 + drift(24, x=(0.15, 0.12), turn=(2.8, 3.0), z=(0.7, 0.7))
    footage = Footage(tmp_path, poses, alter=blank(range(6, 46)))
    footage.check(project := tracked_project(footage), [*range(6), *range(46, 70)])
    assert not project.tracks[1].where(State.TRACKING)[6:46].any()


def test_a_look_alike_of_another_shape_is_refused(tmp_path):
    double = painted(trimesh.creation.box((0.1, 0.1, 0.06)), (235, 130, 40))
    real = [pose(-0.12)] * 4 + [pose(5)] * 12
    footage = Footage(tmp_path, real, [pose(5)] * 4 + [pose(-0.1)] * 12, meshes=[CARTON, double])
    footage.tracks = footage.tracks[:1]
    assert not tracked_project(footage).tracks[1].where(State.TRACKING)[4:].any()


def test_it_leaves_the_view_and_returns(tmp_path):
    out = drift(18, x=(0.1, 0.44))
    footage = Footage(tmp_path, out + out[::-1])
    footage.check(project := tracked_project(footage), [*range(8), *range(28, 36)])
    assert project.tracks[1].state(17) is State.LOST


def test_a_symmetric_object_comes_back_on_its_nearest_pose(tmp_path):
    mesh = box(0.12, 0.08, 0.05)
    poses = [pose(-0.1)] * 8 + [pose(0.1, turn=0.8)] * 8
    footage = Footage(tmp_path, poses, meshes=[mesh], file_mesh=plain(mesh), alter=blank(range(4, 8)))
    track = tracked_project(footage).tracks[1]
    assert track.state(15) is State.TRACKING
    assert angle_between(track.pose(0), track.pose(15)) == pytest.approx(0.3, abs=0.08)


def test_a_round_object_does_not_spin_at_rest(tmp_path):
    mesh = painted(trimesh.creation.cylinder(0.04, 0.12, sections=64))
    track = tracked_project(Footage(tmp_path, [pose(tilt=1.1)] * 40, meshes=[mesh])).tracks[1]
    assert track.where(State.TRACKING).all()
    assert np.degrees(angle_between(track.pose(1), track.pose(39))) < 1


def test_both_ways_from_the_middle(tmp_path):
    footage = Footage(tmp_path, drift(16, x=(-0.1, 0.1), turn=(0.3, 0.9)))
    footage.check(tracked_project(footage, frame=9), range(16))


def test_an_unreadable_frame_is_lost_and_named(tmp_path):
    footage = Footage(tmp_path, drift(8, x=(0, 0.03)))
    (tmp_path / "rgb/0004.png").write_bytes(b"damaged")
    footage.check(project := tracked_project(footage), [0, 1, 2, 3, 5, 6, 7])
    assert change_at(project, 1, 4).event.check.name == "frame decoded or present"
    assert any("cannot be decoded" in note for note in project.tracks[1].notes)


def test_the_published_method_notices_a_loss_and_recovers_nearby(tmp_path):
    footage = Footage(tmp_path, drift(16, x=(0, 0.03)), alter=blank(range(5, 9)))
    (project := footage.project()).edit(edits.set_settings, PRESETS["paper"])
    project.track()
    footage.check(project, [*range(5), *range(10, 16)])
    assert project.tracks[1].state(7) is State.LOST
    assert {check.name for check in project.result(1, 3).checks} == {"mask share", "centre offset", "area ratio"}


@pytest.mark.parametrize(
    ("spoil", "factor"),
    [
        (lambda d, r: d * 1.03, 1.03),
        (lambda d, r: d * 1.03 * (r > 0.6), 1.03),
        (lambda d, r: d * 0, 1),
        (lambda d, r: d * 1.4, 1),
        (lambda d, r: 2000 * r, 1),
    ],
    ids=["used", "holes", "empty", "too far", "noise"],
)
def test_depth_sets_the_distance_unless_it_disagrees_with_the_picture(tmp_path, spoil, factor):
    footage = Footage(tmp_path, drift(8, x=(0, 0.03)))
    for path in (tmp_path / "depth").iterdir():
        depth = np.asarray(PIL.Image.open(path))
        PIL.Image.fromarray(spoil(depth, np.random.default_rng(0).random(depth.shape)).astype(np.uint16)).save(path)
    (project := footage.project()).edit(edits.set_depth, tmp_path / "depth")
    project.track()
    assert project.tracks[1].where(State.TRACKING).all()
    assert project.tracks[1].pose(7)[2, 3] == pytest.approx(0.55 * factor, rel=0.008)


@pytest.mark.parametrize("comes_in", [False, True])
def test_a_plain_object_that_returns_at_the_border_is_right_or_not_believed(tmp_path, comes_in):
    bar = box(0.05, 0.08, 0.13)
    poses = [pose(x=0.1)] * 4 + [pose(x=2)] * 4 + [pose(x=0.252)] * 8 + drift(10, x=(0.252, 0.15)) * comes_in
    footage = Footage(tmp_path, poses, meshes=[bar])
    assert footage.mask(8)[:, -1].any()
    track = tracked_project(footage).tracks[1]
    held = np.flatnonzero(track.where(State.TRACKING)).tolist()
    assert set(held) >= {*range(4), *(range(9, 26) if comes_in else ())}
    symmetry = Model(bar).symmetry
    for frame in held:
        assert min(gap(like, poses[frame], bar) for like in symmetry.equivalents(track.pose(frame))) < 0.2
