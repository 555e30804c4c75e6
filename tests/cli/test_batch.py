import distributed
import pytest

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
