import numpy as np
import pytest

from rgbtrack.demo.clip import true_poses
from rgbtrack.errors import InputError
from rgbtrack.export.output import export
from rgbtrack.export.selection import ExportOptions
from rgbtrack.project import edits
from rgbtrack.project.document import Seed
from rgbtrack.project.project import Project
from tests.scenes import pose, read_csv


@pytest.fixture
def project(tracked):
    with Project.open(tracked) as opened:
        yield opened


def rows(project, **options):
    export(project, "csv", path := project.path.with_suffix(".csv"), ExportOptions(**options))
    return read_csv(path)


def test_relative_to_the_first_frame_of_a_range(project):
    found, track = rows(project, relative_to="first-frame", frames=range(5, 9)), project.tracks[1]
    assert [row["frame"] for row in found] == ["5", "6", "7", "8"]
    assert np.allclose(track.pose(5) @ found[3]["pose"], track.pose(8), atol=1e-6)


def test_relative_to_another_object_is_only_as_good_as_both(project):
    project.edit(edits.copy_object, 1)
    for frame in (3, 60):
        project.edit(edits.set_seed, 2, frame, Seed.of(pose()))
    found = rows(project, relative_to="carton 2")
    assert np.allclose(pose() @ found[3]["pose"], project.tracks[1].pose(3), atol=1e-6)
    assert [(found[frame]["state"], found[frame]["tx"]) for frame in (4, 60)] == [("pending", ""), ("lost", "")]
    with pytest.raises(InputError, match="tied to the picture"):
        export(project, "bop", project.path.parent / "set", ExportOptions("carton 2"))


def test_stale_and_unapproved_frames_have_no_pose(project):
    project.edit(edits.set_approved, 1, project.tracks[1].approvable_in(range(10, 12)))
    assert [row["frame"] for row in rows(project, approved_only=True) if row["tx"]] == ["10", "11"]
    project.edit(edits.set_seed, 1, 20, Seed.of(true_poses()[20]))
    assert [int(row["frame"]) for row in rows(project) if row["tx"]] == [*range(12), 20]


def test_smoothing_leaves_seeds_and_approved_frames(project):
    project.edit(edits.set_approved, 1, project.tracks[1].approvable_in(range(10, 11)))
    moved = [a["tz"] != b["tz"] for a, b in zip(rows(project), rows(project, smoothing=0.3), strict=True)]
    assert [moved[frame] for frame in (0, 10, 15)] == [False, False, True]


def test_a_name_stays_text_and_cannot_steer_a_path(project, tmp_path):
    project.edit(edits.rename, 1, '=HYPERLINK("x"), ../../é')
    project.edit(edits.copy_object, 1)
    assert rows(project)[0]["object"] == '\'=HYPERLINK("x"), ../../é'
    export(project, "ob_in_cam", tmp_path / "out")
    assert {file.parent for file in tmp_path.rglob("*.txt")} == {tmp_path / "out/1_HYPERLINK_x_é"}


def test_inputs_and_other_files_are_never_replaced(project, tmp_path, demo):
    (camera := tmp_path / "cam_K.txt").write_text("precious")
    project.edit(edits.note_inputs, camera)
    for format, path in (
        ("video", demo / "video.mp4"),
        ("gltf", demo / "carton.glb"),
        ("tum", camera),
        ("bop", tmp_path),
        ("csv", project.path),
    ):
        with pytest.raises(InputError, match="Choose another"):
            export(project, format, path)
    export(project, "ob_in_cam", out := tmp_path / "out")
    export(project, "ob_in_cam", out, ExportOptions(frames=range(3)), overwrite=True)
    assert len(list(out.glob("*.txt"))) == 3
    before = (out / "000001.txt").read_text()
    (out / "000001.txt").write_text("edited")
    with pytest.raises(InputError, match=r"000001\.txt"):
        export(project, "ob_in_cam", out, ExportOptions(frames=range(3)))
    (out / "000001.txt").write_text(before)
    (out / "notes.md").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.md"):
        export(project, "ob_in_cam", out, ExportOptions(frames=range(3)))


@pytest.mark.parametrize("format", ["csv", "masks"])
def test_a_cancelled_export_leaves_the_earlier_one(project, tmp_path, format):
    def cancel(done, _):
        if done == 5:
            raise KeyboardInterrupt

    export(project, format, tmp_path / "out", ExportOptions(frames=range(2)))
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*") if path.is_file()}
    names = set(tmp_path.rglob("*"))
    with pytest.raises(KeyboardInterrupt):
        export(project, format, tmp_path / "out", report=cancel, overwrite=True)
    assert ({path: path.stat().st_mtime_ns for path in before}, set(tmp_path.rglob("*"))) == (before, names)
