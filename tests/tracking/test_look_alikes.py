"""Which object is meant, and which of its like poses."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from rgbtrack.project import edits
from rgbtrack.project.summary import Summary
from rgbtrack.settings import Settings
from rgbtrack.tracking.results import State
from tests.scenes import CARTON, Footage, box, drift, pose, read_csv


def one_of_two(folder, ours, theirs):
    footage = Footage(folder, ours, theirs)
    footage.tracks = footage.tracks[:1]
    return footage


@pytest.mark.parametrize("mask_tracker", ["auto", "fast"])
def test_a_copy_that_stays_in_sight_is_not_taken_for_the_object(tmp_path, mask_tracker):
    footage = one_of_two(tmp_path, drift(14, x=(0.12, 0.42)) + [pose(5)] * 16, drift(30, x=(-0.15, 0.1)))
    (project := footage.project()).edit(edits.set_settings, Settings(mask_tracker=mask_tracker))
    project.track()
    footage.check(project, range(4))
    assert {project.tracks[1].state(frame) for frame in range(14, 30)} == {State.LOST}


def test_a_copy_that_passes_in_front_does_not_take_the_track_along(tmp_path):
    footage = one_of_two(tmp_path, [pose(z=0.7)] * 40, drift(40, x=(-0.2, 0.2), z=(0.69, 0.69)))
    (project := footage.project()).track()
    footage.check(project, range(6))


def test_given_masks_say_which_object_is_meant(tmp_path):
    footage = Footage(tmp_path, [pose(0.1)] * 5 + [pose(5)] * 5, [pose(5)] * 5 + [pose(0.1)] * 5)
    (masks := tmp_path / "given").mkdir()
    for frame in range(10):
        PIL.Image.fromarray(np.uint8(footage.mask(frame) + 2 * footage.mask(frame, 1))).save(masks / f"{frame}.png")
    footage.tracks = footage.tracks[:1]
    (project := footage.project()).edit(edits.set_masks, 1, masks, 1)
    project.track()
    assert [project.tracks[1].state(frame) for frame in range(10)] == [State.TRACKING] * 5 + [State.LOST] * 5


def test_a_free_choice_among_like_poses_is_said_once(tmp_path):
    mesh = box(0.12, 0.08, 0.05)
    for name, shown, times in (("box", mesh, 1), ("carton", CARTON, 0)):
        (project := Footage(tmp_path / name, drift(3, x=(0, 0.01)), meshes=[shown]).project()).track()
        assert str(Summary.of(project.tracks[1])).count("free choice") == times


def test_a_seed_is_checked_again_when_its_mesh_has_moved(tmp_path):
    footage = Footage(tmp_path, drift(6, x=(0, 0.02)))
    (project := footage.project()).track()
    shift = np.array([0.06, 0, 0])
    replace(CARTON, vertices=CARTON.vertices + shift).to_trimesh().export(moved := tmp_path / "moved.glb")
    project.relink(project.document.object(1).mesh, moved)
    assert not project.tracks[1].where(State.TRACKING).any()
    project.track()
    assert project.tracks[1].where(State.TRACKING).all()
    assert np.allclose((project.tracks[1].pose(0) @ [*shift, 1])[:3], (0, 0, 0.55), atol=0.01)


def test_a_seed_is_checked_again_when_its_clip_has_changed(tmp_path):
    (project := Footage(tmp_path / "old", drift(6, x=(0, 0.02))).project()).track()
    project.relink(project.document.clip, Footage(tmp_path / "new", drift(6, x=(0.06, 0.08))).folder / "rgb")
    project.track()
    assert not project.tracks[1].where(State.TRACKING).any()
    assert "does not bear out" in str(Summary.of(project.tracks[1]))


def test_a_mirrored_clip_is_in_doubt(tmp_path):
    def mirror(index, image):
        image[:] = image[:, ::-1].copy()

    footage = Footage(tmp_path, drift(4, x=(0, 0.01)), alter=mirror)
    (project := footage.project(mask=footage.mask(0)[:, ::-1])).track()
    assert not project.tracks[1].where(State.TRACKING).any()
    assert "mirror image" in str(Summary.of(project.tracks[1]))


def test_without_any_model_a_mask_still_gives_a_trajectory_and_one_line_says_so(tmp_path, run):
    footage = Footage(tmp_path / "set", drift(12, x=(0, 0.05), turn=(0.5, 0.8)))
    (empty := tmp_path / "no model").mkdir()
    status, output, _ = run(
        "track", footage.folder, "--sam2-model", empty, "--dinov2-model", empty, "-o", tmp_path / "p.csv"
    )
    assert (status, output.count("checks are weaker")) == (0, 1)
    assert {row["state"] for row in read_csv(tmp_path / "p.csv")} == {"tracking"}
    assert (
        run("track", footage.folder, "--sam2-model", empty, "--mask-tracker", "sam2", "-o", tmp_path / "p.csv")[0] == 2
    )
