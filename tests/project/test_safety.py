"""Other writers, and what other programs do to an open project's file."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from rgbtrack.errors import FileLostError, ProjectError
from rgbtrack.project import edits
from rgbtrack.project.database import database_uri
from rgbtrack.project.project import Project
from rgbtrack.tracking.results import State


def test_the_lock_outlasts_a_look_at_the_file(tracked):
    with Project.open(tracked) as project:
        for file in tracked.parent.iterdir():  # as a file chooser does
            file.read_bytes()
        second = subprocess.run([sys.executable, "-m", "rgbtrack", "track", tracked], capture_output=True, text=True)
        assert (second.returncode, "another window" in second.stderr) == (2, True)
        project.edit(edits.rename, 1, "mine")
    assert [file.name for file in tracked.parent.iterdir()] == [tracked.name]


WRITER = """
import sys
from itertools import count
from pathlib import Path
from rgbtrack.api import Project, edits
with Project.open(Path(sys.argv[1])) as project:
    print(flush=True)
    for n in count():
        project.edit(edits.rename, 1, f"{n} " + "x" * 20_000)
"""


def test_a_reader_sees_whole_edits_while_a_writer_goes_on(tracked):
    with subprocess.Popen([sys.executable, "-c", WRITER, tracked], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            names = set()
            while len(names) < 4:
                assert writer.poll() is None
                with Project.open(tracked, read_only=True) as project:
                    names.add(project.document.object(1).name)
                    assert project.result(1, 10).state is State.TRACKING
        finally:
            writer.kill()


def replaced(path, original):
    os.replace(shutil.copy(original, path.with_name("incoming")), path)  # noqa: PTH105


ACCIDENTS = {
    "deleted": lambda path, _: path.unlink(),
    "moved": lambda path, _: path.rename(path.with_name("moved")),
    "replaced": replaced,
    "overwritten": lambda path, original: shutil.copyfile(original, path),
    "emptied": lambda path, _: path.write_bytes(b""),
}


def whole(path, name):
    with Project.open(path) as project:
        return (project.document.object(1).name, project.result(1, 10).state) == (name, State.TRACKING)


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_a_lost_file_is_noticed_and_nothing_goes_with_it(tracked, tracked_original, accident):
    with Project.open(tracked) as project:
        project.edit(edits.rename, 1, "before")
        ACCIDENTS[accident](tracked, tracked_original)
        theirs = tracked.read_bytes() if tracked.exists() else None
        with pytest.raises(FileLostError, match="deleted or replaced"):
            project.edit(edits.rename, 1, "refused")
        project.save_as(rescued := tracked.with_stem("rescued"))
        project.edit(edits.set_colour, 1, "#123456")
    assert whole(rescued, "before")
    assert theirs == (tracked.read_bytes() if tracked.exists() else None)


def test_it_can_be_saved_under_its_old_name(tracked):
    with Project.open(tracked) as project:
        tracked.unlink()
        project.save_as(tracked)
        project.edit(edits.rename, 1, "back")
    assert whole(tracked, "back")


def test_closing_saves_what_would_be_lost(tracked, tracked_original):
    project = Project.open(tracked)
    project.edit(edits.rename, 1, "kept")
    replaced(tracked, tracked_original)
    with pytest.raises(ProjectError, match=r"saved as .*demo \(recovered 1\)"):
        project.close()
    assert whole(tracked.with_stem("demo (recovered 1)"), "kept")


def test_a_file_that_was_only_touched_is_not_lost(tracked):
    with Project.open(tracked) as project:
        project.edit(edits.rename, 1, "first")
        os.utime(tracked, (1, 1))
        project.edit(edits.rename, 1, "second")
    assert whole(tracked, "second")


def test_a_read_only_project_is_tracked_into_a_copy(tracked, run):
    with Project.open(tracked) as project:
        project.edit(edits.set_absent, 1, range(4, 120))
    tracked.chmod(0o444)
    before, copy = tracked.read_bytes(), tracked.with_stem("copy")
    assert run("track", tracked, "--again", "-o", copy)[0] == 0
    assert tracked.read_bytes() == before
    with Project.open(copy) as project:
        assert (project.document.object(1).coverage.attempt, project.tracks[1].state(3)) == (1, State.TRACKING)


def test_sqlite_takes_the_address_of_a_network_drive(tracked):
    """Here `//tmp/…` is a local path, so it can stand in for `\\\\host\\share`."""
    assert database_uri(PureWindowsPath(r"C:\a b\p.rgbtrack")) == "file:///C:/a%20b/p.rgbtrack"
    with closing(sqlite3.connect(f"{database_uri(PureWindowsPath(f'/{tracked}'))}?mode=ro", uri=True)) as database:
        assert database.execute("SELECT count(*) FROM results").fetchone()[0] >= 120
