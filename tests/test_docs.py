import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from rgbtrack.inputs.settings_file import read_settings
from rgbtrack.settings import Settings
from tests.scenes import read_csv

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_tracking_example(demo, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "demo"))
    exec(blocks("python.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("tracking [[")
    assert read_csv("poses.csv")[-1]["state"] == "tracking"


def test_the_plugin_example(tracked, tmp_path):
    (tmp_path / "distances.py").write_text(blocks("python.md", "python")[1])
    project = tomllib.loads(blocks("python.md", "toml")[0])["project"]
    [(group, entries)] = project["entry-points"].items()
    (installed := tmp_path / "rgbtrack_distances-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\ndistances = {entries['distances']}\n")
    command = [sys.executable, "-m", "rgbtrack", "export", tracked, "--format", "distances", "-o", tmp_path / "d.txt"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert (tmp_path / "d.txt").read_text().startswith("0 1 0.63")


def test_the_settings_example(tmp_path):
    (tmp_path / "settings.toml").write_text(blocks("command-line.md", "toml")[0])
    settings, symmetry = read_settings(tmp_path / "settings.toml", Settings())
    assert (settings.smoothing, symmetry.order) == (0.2, 6)


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
