import shutil

from PySide6.QtWidgets import QComboBox, QPlainTextEdit

from rgbtrack.project.project import Project
from rgbtrack.tracking.results import State
from rgbtrack_app.dialogs.form import Form
from tests.scenes import CAMERA, Footage, box, drift


def listed(person):
    person.raise_panel("Clips")
    view = person.window.clips.list
    return [view.item(row).text() for row in range(view.count())]


def test_from_a_folder_of_videos_and_one_click_to_a_training_set(sit_down, tmp_path):
    first = Footage(tmp_path / "first", drift(4, x=(0, 0.01)))
    first.film((clips := tmp_path / "clips") / "take1.mp4")
    Footage(tmp_path / "second", drift(3, x=(0.1, 0.11), turn=(-0.5, -0.5)), room=1).film(clips / "take2.mp4")
    Footage(tmp_path / "third", drift(2), meshes=[box(0.02, 0.1, 0.2)], room=2).film(clips / "take3.mp4")
    (clips / "take4.mp4").write_bytes(b"garbage " * 100)
    person = sit_down()
    person.window.dropping.drop([clips, first.mesh_file, first.folder / "cam_K.txt"])
    person.wait()
    person.drag((200, 150))
    person.press("R")
    person.press("T")
    person.click(person.window.next_step.buttons["other_clips"])
    assert not person.window.findChildren(Form)
    assert person.workspace.project.path == clips / "thing projects/take1.rgbtrack"
    assert not person.window.clips.visibleRegion().isEmpty()
    lines = listed(person)
    assert lines[0].startswith("take4\nFailed")
    assert lines[1:] == ["0%  take3\nIt was not found", *(f"100%  take{n}\nNothing needs a look" for n in (1, 2))]

    person.press("W")
    assert (person.workspace.project.path.stem, person.workspace.selection) == ("take3", range(2))
    person.press("X")
    assert listed(person)[3] == "take3\nNo object is there"

    person.open("Ctrl+E", out := tmp_path / "set")
    assert person.form.findChild(QComboBox, "Clips").currentText() == "All 3"
    person.accept()
    assert person.form.findChild(QPlainTextEdit).toPlainText().startswith("9 pictures from 3 of 3")
    assert [len(file.read_text().splitlines()) for file in out.glob("labels/*/*")].count(1) == 7
    assert list(out.glob("images/val/*"))
    person.form.reject()
    person.close()

    later = sit_down()
    later.open("Ctrl+O", clips / "thing projects/take2.rgbtrack")
    assert len(listed(later)) == 4
    later.open("Ctrl+N", clips / "take3.mp4")
    assert not later.window.docks["Clips"].isVisible()
    assert "use the last: thing with its camera" in later.window.next_step.text.text()
    later.click(later.window.next_step.buttons["reuse"])
    thing = later.workspace.thing
    assert (later.workspace.document.camera, thing.mesh.path, thing.seeds) == (CAMERA, first.mesh_file, {})


def test_one_key_goes_through_the_doubts_of_all_clips(person, doubtful_original, symmetric_original, tmp_path):
    for name, original in (("a", symmetric_original), ("b", doubtful_original), ("c", doubtful_original)):
        shutil.copy(original, tmp_path / f"{name}.rgbtrack")
    person.window.dropping.drop([tmp_path])
    person.wait()
    assert [line.split()[:2] for line in listed(person)] == [["0%", "b"], ["0%", "c"], ["100%", "a"]]
    visited = []
    for _ in range(3):
        person.press("W")
        visited.append((person.workspace.project.path.stem, person.workspace.selection))
    assert visited == [(name, range(8)) for name in "bcb"]

    person.press("K", wait=False)
    person.parts.collecting.open(tmp_path / "a.rgbtrack")
    person.qtbot.waitUntil(person.window.commands["track_clips"].isChecked)
    person.choose("track_clips")
    assert person.parts.clips.unfinished == [tmp_path / "b.rgbtrack"]
    person.qtbot.waitUntil(person.window.commands["track_clips"].isEnabled)
    person.choose("track_clips")
    with Project.open(tmp_path / "b.rgbtrack", read_only=True) as project:
        assert project.tracks[1].where(State.TRACKING).any()
        assert not project.tracks[1].open_frames().any()
