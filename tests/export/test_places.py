"""What an export may take the place of."""

import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from rgbtrack.errors import InputError
from rgbtrack.files import whole_file
from rgbtrack.project import edits
from rgbtrack.project.project import Project

FIRST = ("--format", "ob_in_cam", "--frames", 0, 15)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_folder_is_replaced_only_by_the_same_export(run, tracked, tmp_path):
    other, out = shutil.copy(tracked, tracked.with_stem("other")), tmp_path / "out"
    assert run("export", tracked, *FIRST, "-o", out)[0] == 0
    before = contents(out)
    for arguments in (
        (other, *FIRST),
        (tracked, "--format", "masks", "--frames", 0, 15),
        (tracked, "--format", "ob_in_cam", "--frames", 16, 30),
        (tracked, *FIRST, "--smooth", 0.2),
    ):
        status, _, message = run("export", *arguments, "-o", out)
        assert (status, "--overwrite" in message, contents(out)) == (2, True, before)
    with Project.open(tracked) as project:
        project.edit(edits.set_absent, 1, range(5, 16))
    assert run("export", tracked, *FIRST, "-o", out)[0] == 0
    assert len(list(out.glob("*.txt"))) == 5


def test_overwriting_removes_the_earlier_export_and_nobody_elses_files(run, tracked, tmp_path):
    out = tmp_path / "out"
    assert run("export", tracked, "--format", "bop", "--frames", 0, 1, "-o", out)[0] == 0
    (out / "notes.md").write_text("mine")
    assert run("export", tracked, "--format", "masks", "--frames", 3, 3, "-o", out, "--overwrite")[0] == 0
    assert {file.name for file in out.iterdir()} == {".rgbtrack-export.json", "000003.png", "notes.md"}


def test_nothing_is_written_through_a_link(run, tracked, tmp_path):
    (frames := tmp_path / "frames").mkdir()
    (frames / "000000.png").write_text("mine")
    (scene := tmp_path / "out/test/000001").mkdir(parents=True)
    (scene / "rgb").symlink_to(frames)
    assert run("export", tracked, "--format", "bop", "--frames", 0, 0, "-o", tmp_path / "out", "--overwrite")[0] == 2
    assert contents(frames) == {"000000.png": b"mine"}


def test_the_shells_folder_stays(run, tracked, tmp_path, monkeypatch):
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(out)
    for _ in range(2):
        assert run("export", tracked, *FIRST, "-o", ".")[0] == 0
        assert Path("000015.txt").is_file()


def test_a_file_keeps_its_mode_and_one_that_is_read_only_or_a_project_stays(run, tracked, tmp_path):
    (out := tmp_path / "out.csv").touch()
    out.chmod(0o640)
    assert run("export", tracked, "-o", out)[0] == 0
    assert (stat.S_IMODE(out.stat().st_mode), out.read_text()[:5]) == (0o640, "frame")
    out.chmod(0o444)
    for path, cause in ((out, "read-only"), (shutil.copy(tracked, tmp_path / "backup.csv"), "is an RGBTrack project")):
        status, _, message = run("export", tracked, "--frames", 0, 1, "-o", path, "--overwrite")
        assert (status, cause in message) == (2, True)


def test_a_swap_that_fails_halfway_is_taken_back(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="cannot be written"), whole_file(tmp_path) as draft:
        draft.mkdir()
        for name in "abc":
            (draft / name).write_text("new")
    assert contents(tmp_path) == {"a": b"old"}


STOPPED = """
import os, sys
from rgbtrack.cli.main import main
from rgbtrack.export import masks
masks.write_mask = lambda *_: os.kill(os.getpid(), int(sys.argv[1]))
main(sys.argv[2:])
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_scratch_folder_stays_behind(run, tracked, tmp_path, number):
    words = ["export", tracked, "--format", "masks", "-o", tmp_path / "out"]
    assert subprocess.run([sys.executable, "-c", STOPPED, str(int(number)), *words], check=False).returncode
    if number == signal.SIGKILL:  # the next writer sweeps up
        assert list(tmp_path.glob(".rgbtrack-*"))
        assert run("export", tracked, "-o", tmp_path / "poses.csv")[0] == 0
    assert not list(tmp_path.glob(".rgbtrack-*"))


def test_scratch_that_is_in_use_is_not_swept_and_is_not_private(tmp_path):
    (tmp_path / "usual").mkdir()
    with whole_file(tmp_path / "a") as first:
        first.write_text("a")
        assert first.parent.stat().st_mode == (tmp_path / "usual").stat().st_mode
        with whole_file(tmp_path / "b") as second:
            second.write_text("b")
    assert contents(tmp_path) == {"a": b"a", "b": b"b"}
