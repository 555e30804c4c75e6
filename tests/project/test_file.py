import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from rgbtrack.errors import ProjectError
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.project import edits
from rgbtrack.project.media import MediaError
from rgbtrack.project.project import Project
from rgbtrack.settings import Settings
from rgbtrack.tracking.results import State
from tests.scenes import CARTON

KILLED_IN_MID_RUN = """
import os, sys, time
from pathlib import Path
from rgbtrack.project import edits
from rgbtrack.project.project import Project

slept = []

def report(progress):
    if slept:
        os.kill(os.getpid(), 9)
    if progress.done > 20 and progress.updates[0].findings:
        slept.append(time.sleep(1))

project = Project.open(Path(sys.argv[1]))
project.edit(edits.rename, 1, "kept")
project.edit(edits.retrack_all)
project.track(report)
"""


def test_a_killed_process_loses_no_edit_and_resumes_to_the_same_result(tracked, tracked_original):
    assert subprocess.run([sys.executable, "-c", KILLED_IN_MID_RUN, tracked], check=False).returncode == -signal.SIGKILL
    with Project.open(tracked) as project:
        assert project.document.object(1).name == "kept"
        assert project.tracks[1].where(State.TRACKING)[:21].all()
        assert project.tracks[1].state(119) is State.PENDING
        assert len(project.plan().tasks[0].stored) > 20
        project.track()
        with Project.open(tracked_original, read_only=True) as whole:
            assert np.array_equal(project.tracks[1].poses(), whole.tracks[1].poses(), equal_nan=True)
            assert np.array_equal(project.tracks[1].confidences(), whole.tracks[1].confidences())
    assert [path.name for path in tracked.parent.iterdir()] == [tracked.name]


def test_a_second_writer_is_refused_and_a_reader_is_not(tracked):
    with Project.open(tracked) as first:
        with pytest.raises(ProjectError, match="another window"):
            Project.open(tracked)
        with Project.open(tracked, read_only=True) as reader:
            assert reader.document == first.document
        first.edit(edits.rename, 1, "still mine")
    assert Project.open(tracked, read_only=True).document.object(1).name == "still mine"


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: sql(path, "PRAGMA user_version = 99"), "newer"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: path.write_bytes(b"words" * 300), "not an RGBTrack project"),
        (lambda path: path.write_bytes(b""), "not an RGBTrack project"),
        (lambda path: sql(path, "UPDATE history SET document = '{}'"), "damaged"),
        (lambda path: sql(path, "UPDATE results SET pose = x'00'"), "damaged"),
        (lambda path: sql(path, "CREATE VIEW extra AS SELECT 1"), "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_is_explained_and_left_alone(tracked, damage, cause):
    damage(tracked)
    before = tracked.read_bytes()
    with pytest.raises(ProjectError, match=cause):
        Project.open(tracked)
    assert tracked.read_bytes() == before


def test_a_full_disk_harms_nothing(tracked):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Project.open(tracked) as project:
        resource.setrlimit(resource.RLIMIT_FSIZE, (tracked.stat().st_size, limits[1]))
        try:
            with pytest.raises(ProjectError, match="disk is full"):
                project.edit(edits.rename, 1, "x" * 100_000)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert project.document.object(1).name == "carton"
        project.edit(edits.rename, 1, "later")
    with Project.open(tracked) as project:
        assert (project.document.object(1).name, project.tracks[1].state(10)) == ("later", State.TRACKING)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_is_explained(tracked):
    tracked.parent.chmod(0o555)
    try:
        with pytest.raises(ProjectError, match=r"read-only|not writable"):
            Project.open(tracked)
        assert Project.open(tracked, read_only=True).tracks[1].state(10) is State.TRACKING
    finally:
        tracked.parent.chmod(0o755)


def test_saving_does_not_replace_another_kind_of_file(tracked):
    (other := tracked.with_name("notes.rgbtrack")).write_text("precious " * 100)
    with Project.open(tracked) as project, pytest.raises(ProjectError):
        project.save_as(other)
    assert other.read_text().startswith("precious")


def test_media_moves_with_the_project_is_relinked_and_is_watched(tmp_path, demo, run):
    shutil.copytree(demo, first := tmp_path / "first")
    with Project.create(first / "video.mp4") as project:
        project.edit(edits.add_object, first / "carton.glb")
        project.edit(edits.rename, 1, "renamed")
        project.save_as(first / "p.rgbtrack")
    assert str(tmp_path).encode() not in (first / "p.rgbtrack").read_bytes()
    second = first.rename(tmp_path / "second")
    moved = (second / "video.mp4").rename(tmp_path / "elsewhere.mp4")
    with Project.open(second / "p.rgbtrack") as project, pytest.raises(MediaError, match=r"video\.mp4 is missing"):
        project.check_media()
    assert run("relink", second / "p.rgbtrack", moved)[0] == 0
    with Project.open(second / "p.rgbtrack") as project:
        project.undo()
        project.check_media()
        (second / "carton.glb").write_bytes((second / "carton.glb").read_bytes()[::-1])
        with pytest.raises(MediaError, match=r"carton\.glb has changed"):
            project.check_media()


@pytest.mark.parametrize(("factor", "status"), [(1.02, 0), (1000, 2), (0.001, 2)])
def test_a_changed_mesh_must_keep_its_unit(tracked, tmp_path, run, factor, status):
    (tmp_path / "new").mkdir()
    CARTON.scaled(factor).to_trimesh().export(mesh := tmp_path / "new/carton.glb")
    assert run("relink", tracked, mesh)[0] == status


def saved(folder, version):
    with closing(sqlite3.connect(path := folder / "old.rgbtrack")) as database:
        database.executescript(Path(__file__).with_name(f"format_{version}.sql").read_text())
    return path


def test_a_project_of_format_1_is_read_without_a_change_and_offers_a_check(tmp_path, run):
    before = (path := saved(tmp_path, 1)).read_bytes()
    assert "--again" in run("inspect", path)[1]
    assert path.read_bytes() == before
    for _ in ("migrated", "opened again"):
        with Project.open(path) as project:
            assert project.document.settings == Settings()
            assert project.document.object(1).seeds[0].kind is SeedKind.MARKED
            assert project.tracks[1].has_unchecked()
    with Project.open(path) as project:
        project.edit(edits.retrack_all)
        assert not project.tracks[1].has_unchecked()


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5, 6])
def test_a_saved_project_opens_whole(tmp_path, version):
    with Project.open(saved(tmp_path, version)) as project:
        thing, track = project.document.object("carton"), project.tracks[1]
        assert [track.state(frame) for frame in range(6)] == [
            "tracking",
            "tracking",
            "tracking",
            "lost",
            "absent",
            "pending",
        ]
        assert (list(thing.seeds), thing.approved.root, thing.symmetry.order) == ([0], ((1, 2),), 1)
        assert thing.seeds[0].mask.area > 1000
        assert np.allclose(track.pose(2)[:3, 3], (0, 0, 0.55), atol=0.01)
        assert project.result(1, 3).event.previous is State.TRACKING
        assert project.document.camera.fx == 400
        assert (thing.search and (thing.search.found, thing.search.searched.root)) == (
            ((0,), ((3, 4),)) if version > 5 else None
        )
        project.undo()
        assert track.state(5) is State.TRACKING
