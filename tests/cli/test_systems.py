"""Other systems' habits, as far as they can be had here, and the network."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from rgbtrack.errors import ModelUnavailableError
from rgbtrack.hub import REVISIONS, from_hub
from rgbtrack.project import edits
from rgbtrack.project.project import Project
from rgbtrack.settings import Settings
from rgbtrack.verify.features import load_dinov2


def python(*words, **variables):
    return subprocess.run([sys.executable, *words], env=os.environ | variables, capture_output=True, check=False)


def test_wildcards_that_no_shell_has_expanded(run, tracked):
    shutil.copy(tracked, tracked.with_stem("other"))
    status, table, _ = run("track", tracked.with_stem("*"))
    assert (status, "demo.rgbtrack" in table, "other.rgbtrack" in table) == (0, True, True)


def test_output_that_is_redirected_in_a_code_page(tracked, demo):
    done = python("-m", "rgbtrack", "relink", tracked, demo / "video.mp4", PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stdout.count(b"video.mp4")) == (0, 2)


def test_kernels_run_where_nothing_can_be_cached():
    code = (
        "import numpy; from rgbtrack.geometry.transforms import *; print(rotation_from_vector(numpy.zeros(3)).trace())"
    )
    assert python("-c", code, NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator").stdout.strip() == b"3.0"


def test_a_models_folder_is_resolved_when_it_is_given(tracked, tmp_path, monkeypatch):
    (tmp_path / "models/sam").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    with Project.open(tracked) as project:
        project.edit(edits.set_settings, Settings(sam2_model="models/sam", dinov2_model="~/dino"))
        settings = project.document.settings
    assert [Path(settings.sam2_model), Path(settings.dinov2_model)] == [tmp_path / "models/sam", tmp_path / "dino"]
    assert settings.depth_model == Settings().depth_model
    with pytest.raises(ModelUnavailableError, match="no such folder"):
        load_dinov2("~/dino", "cpu")


def test_default_models_are_pinned_and_none_is_sent_for_conversion(monkeypatch):
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    for name in (Settings().sam2_model, Settings().dinov2_model, Settings().depth_model):
        revision, switch = from_hub(
            lambda _, **given: (given["revision"], os.environ["DISABLE_SAFETENSORS_CONVERSION"]), name
        )
        assert (len(revision), switch) == (40, "1")


CACHED = """
import sys
from rgbtrack.verify.features import load_dinov2
from rgbtrack_foundationpose import networks
networks.Network = lambda path, device: path.read_text()
print(networks.load_networks("nvidia/foundationpose", "cpu"), load_dinov2(sys.argv[1], "cpu").config.hidden_size)
"""


def test_a_cached_model_never_asks_the_hub(tmp_path):
    import transformers

    def snapshot(name, revision):
        (folder := tmp_path / f"models--{name.replace('/', '--')}/snapshots/{revision}").mkdir(parents=True)
        (folder.parents[1] / "refs").mkdir()
        (folder.parents[1] / "refs/main").write_text("0" * 40)
        return folder

    config, name = (
        transformers.Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1),
        Settings().dinov2_model,
    )
    transformers.Dinov2Model(config).save_pretrained(snapshot(name, REVISIONS[name]))
    folder = snapshot("nvidia/foundationpose", "0" * 40)
    for file in ("refiner", "score"):
        (folder / f"{file}_net.onnx").write_text(file)
    with socket.create_server(("127.0.0.1", 0)) as stalled:
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{stalled.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HOME": str(tmp_path),
        }
        done = python("-c", CACHED, name, **hub, HF_HUB_ETAG_TIMEOUT="2", NO_PROXY="127.0.0.1")
        assert done.stdout.split() == [b"('refiner',", b"'score')", b"8"], done.stderr
        stalled.setblocking(False)
        with pytest.raises(BlockingIOError):
            stalled.accept()


def test_inspect_asks_which_lens_a_file_means(run, tmp_path):
    (path := tmp_path / "camera.json").write_text('{"K": [500, 500, 320, 240], "D": [0.1, 0.2, 0.01, 0.02]}')
    status, _, message = run("inspect", path)
    assert (status, "--lens" in message) == (2, True)
    assert json.loads(run("inspect", path, "--lens", "fisheye", "--json")[1])["lens"] == "fisheye"
