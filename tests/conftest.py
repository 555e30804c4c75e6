import os
import shutil
import threading
from pathlib import Path

import platformdirs
import pytest
from hypothesis import settings

from rgbtrack.cli.main import main
from rgbtrack.demo.clip import demo_folder, demo_project
from rgbtrack.project import edits
from tests.scenes import DRIFT, Footage, box

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test touches the user's own projects, settings or log."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"):
            patch.setenv(name, str(home))
        patch.setattr(platformdirs, "user_data_path", lambda name: home / name)
        patch.setattr(platformdirs, "user_log_path", lambda name, ensure_exists: home)
        yield


@pytest.fixture(autouse=True)
def no_leaked_decoders():
    yield
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("decoder")]


@pytest.fixture(scope="session")
def data():
    """The real sequences, which are not part of the repository."""
    folder = Path(os.environ.get("RGBTRACK_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real sequences are not here; set RGBTRACK_DATA")
    return folder


@pytest.fixture(scope="session")
def demo():
    return demo_folder()


@pytest.fixture(scope="session")
def tracked_original(tmp_path_factory):
    path = tmp_path_factory.mktemp("tracked") / "demo.rgbtrack"
    with demo_project() as project:
        project.save_as(path)
        project.track()
    return path


@pytest.fixture
def tracked(tracked_original, tmp_path):
    """The demo's project file, tracked. It lies as deep as the original, so its relative paths hold."""
    return Path(shutil.copy(tracked_original, tmp_path))


def _tracked_drift(tmp_path_factory, meshes, **settings):
    footage, path = Footage(tmp_path_factory.mktemp("set"), DRIFT, meshes=meshes), tmp_path_factory.mktemp("project")
    with footage.project() as project:
        project.edit(edits.set_settings, project.document.settings.but(**settings))
        project.save_as(path / "drift.rgbtrack")
        project.track()
    return path / "drift.rgbtrack"


@pytest.fixture(scope="session")
def doubtful_original(tmp_path_factory):
    return _tracked_drift(tmp_path_factory, None, keep_confidence=1.0)


@pytest.fixture(scope="session")
def symmetric_original(tmp_path_factory):
    return _tracked_drift(tmp_path_factory, [box(0.08, 0.14, 0.05)])


@pytest.fixture
def doubtful(doubtful_original, tmp_path):
    """A project of the carton on `DRIFT`, whose poses are right and all `recovering`."""
    return Path(shutil.copy(doubtful_original, tmp_path))


@pytest.fixture
def symmetric(symmetric_original, tmp_path):
    """The same of a plain box, which has four like poses and is `tracking`."""
    return Path(shutil.copy(symmetric_original, tmp_path))


@pytest.fixture
def run(capsys):
    """Call the command line; returns its exit status, standard output and standard error."""

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        return exit.value.code or 0, *capsys.readouterr()

    return call
