import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import distributed
import psutil
import pytest

from rgbtrack.project import batch
from rgbtrack.project.project import Project
from tests.scenes import Footage, drift


@pytest.fixture
def projects(tmp_path):
    def hide(index, image):
        image[:] = 120 if index == 5 else image

    paths = [tmp_path / f"{name}.rgbtrack" for name in ("easy", "hard", "broken")]
    for path, alter in zip(paths, (None, hide), strict=False):
        with Footage(tmp_path / path.stem, drift(6, x=(0, 0.02)), alter=alter).project() as project:
            project.save_as(path)
    paths[2].write_text("not a project " * 50)
    return paths


def check(status, table, projects):
    lines = {path.stem: next(line for line in table.splitlines() if str(path) in line).split()[1:] for path in projects}
    assert status == 2
    assert lines["easy"] == ["no", "thing:", "6", "tracking"]
    assert " ".join(lines["hard"]) == "yes thing: 5 tracking, 1 lost (check frames 5)"
    assert "not an RGBTrack project" in " ".join(lines["broken"])
    with Project.open(projects[0]) as project:
        assert project.plan().steps == 0


def test_projects_are_tracked_in_parallel_and_a_bad_one_harms_none(run, projects):
    check(*run("track", *projects, "--jobs", 2)[:2], projects)


def test_the_same_on_a_cluster(run, projects):
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        check(*run("track", *projects, "--scheduler", cluster.scheduler_address)[:2], projects)


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def lock_of(path):
    return path.with_name(f".{path.name}.lock")


def is_unfinished(path):
    with Project.open(path) as project:
        return project.plan().steps > 0


@pytest.mark.parametrize(
    ("number", "moment"), [("SIGKILL", "tracking"), ("SIGTERM", "tracking"), ("SIGINT", "starting")]
)
def test_no_worker_outlives_its_command(tracked, number, moment):
    paths = [tracked, Path(shutil.copy(tracked, tracked.with_stem("other")))]
    words = [sys.executable, "-m", "rgbtrack", "track", *paths, "--again", "--jobs", "2"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, start_new_session=True) as command:
        family = psutil.Process(command.pid)
        wait_until(lambda: len(family.children()) == 3)  # multiprocessing has a helper of its own
        children = [child.pid for child in family.children()]
        if moment == "tracking":
            wait_until(lambda: all(path.with_name(f"{path.name}-journal").exists() for path in paths))
            time.sleep(1)
        (os.killpg if number == "SIGINT" else os.kill)(command.pid, getattr(signal, number))
        assert "Traceback" not in command.stderr.read()
    wait_until(lambda: not any(map(is_running, children)))
    assert number == "SIGKILL" or sorted(tracked.parent.iterdir()) == paths
    assert [is_unfinished(path) for path in paths] == [True] * 2 or moment == "starting"


def test_a_cluster_drops_the_job_of_a_command_that_has_gone(tracked):
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        words = [
            sys.executable,
            "-m",
            "rgbtrack",
            "track",
            tracked,
            "--again",
            "--scheduler",
            cluster.scheduler_address,
        ]
        with subprocess.Popen(words) as command:
            wait_until(lock_of(tracked).exists)
            command.send_signal(signal.SIGINT)
        wait_until(lambda: not lock_of(tracked).exists())
        assert is_unfinished(tracked)


def test_a_cluster_without_workers_says_so(run, tracked, monkeypatch):
    monkeypatch.setattr(batch, "WAIT_FOR_WORKERS", 1)
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        status, _, message = run("track", tracked, "--scheduler", cluster.scheduler_address)
    assert (status, message.count("has no workers")) == (2, 2)
