import numpy as np
import PIL.Image
import pytest
import trimesh
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit

from rgbtrack.demo.clip import true_poses
from rgbtrack.tracking.results import State
from tests.scenes import Footage, drift, gap, read_csv


def test_from_a_click_to_an_exported_trajectory(person, demo, tmp_path):
    window = person.window
    assert window.welcome.isVisible()
    for keys, name, advice in (
        ("Ctrl+N", "video.mp4", "CAD model"),
        ("Ctrl+M", "carton.glb", "camera"),
        ("Ctrl+K", "cam_K.txt", "Click the object"),
    ):
        person.open(keys, demo / name)
        assert advice in window.next_step.text.text()
    assert window.objects.size_label.text() == "80 × 140 × 50 mm"
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 700

    person.drag((110, 240))
    draft = person.parts.marking.draft
    person.press("C")
    assert person.parts.marking.draft.mask is draft.candidates[1]
    for _ in draft.candidates[1:]:
        person.press("C")

    for field, metres in ((window.objects.near, "2"), (window.objects.near, "0.3")):
        field.selectAll()
        QTest.keyClicks(field, metres + "\r")
        person.press("R")
        assert bool(person.workspace.thing.seeds) == (metres == "0.3")
    assert "Check the interval" in person.messages[0]
    assert window.registration.poses.count() > 1
    assert window.registration.steps.topLevelItemCount() > 3

    person.press("T", wait=False)
    person.qtbot.waitUntil(lambda: person.workspace.frame > 5, timeout=120_000)
    person.press("T")
    assert person.workspace.track.state(119) is State.PENDING
    person.press("T")
    person.scrub(100, 90)
    person.wait()
    assert person.parts.viewer.shown_frame == 90

    person.open("Ctrl+E", tmp_path / "poses.csv")
    person.accept()
    rows = read_csv(tmp_path / "poses.csv")
    assert [rows[frame]["state"] for frame in (20, 60, 100)] == ["tracking", "lost", "tracking"]
    assert (
        max(
            gap(row["pose"], truth) for row, truth in zip(rows, true_poses(), strict=True) if row["state"] == "tracking"
        )
        < 0.15
    )


def test_the_demo_opens_ready_and_the_window_closes_in_mid_run(sit_down):
    first = sit_down()
    first.choose("demo")
    first.press("T", wait=False)
    first.qtbot.waitUntil(lambda: first.workspace.track.state(10) is State.TRACKING, timeout=120_000)
    first.close()

    second = sit_down()
    second.pick(second.window.welcome.recent, 0)
    assert second.workspace.track.where(State.TRACKING)[:11].all()
    assert "not named yet" in second.window.windowTitle()


def test_a_folder_in_foundationposes_layout_opens_in_one_step(person, tmp_path):
    footage = Footage(tmp_path / "set", drift(3, x=(0, 0.01)))
    person.open("Ctrl+Shift+N", footage.folder)
    assert gap(person.workspace.thing.seeds[0].pose, footage.tracks[0][0]) < 0.08


def test_files_are_dropped_together(person, demo):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(demo / name) for name in ("mask.png", "cam_K.txt", "carton.glb", "video.mp4")])
    person.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    )
    person.wait()
    person.press("R")
    assert gap(person.workspace.thing.seeds[0].pose, true_poses()[0]) < 0.08


def test_what_a_file_leaves_open_is_asked(person, demo, tmp_path):
    person.open("Ctrl+N", demo / "video.mp4")
    trimesh.creation.box((5, 2, 1)).export(tmp_path / "part.stl")
    person.open("Ctrl+M", tmp_path / "part.stl")
    person.form.findChild(QComboBox).setCurrentIndex(3)
    person.accept()
    assert person.window.objects.size_label.text() == "127 × 50.8 × 25.4 mm"

    (tmp_path / "wide.json").write_text('{"fx": 450, "fy": 450, "ppx": 320, "ppy": 180, "width": 640, "height": 360}')
    person.open("Ctrl+K", tmp_path / "wide.json")
    assert person.workspace.document.camera is None
    person.accept()
    assert person.workspace.document.camera.fx == 600

    labels = np.zeros((480, 640), np.uint8)
    labels[10:30, 10:30], labels[50:80, 50:80] = 1, 2
    PIL.Image.fromarray(labels).save(tmp_path / "ids.png")
    person.choose("open_mask", tmp_path / "ids.png")
    person.form.findChild(QComboBox).setCurrentIndex(1)
    person.accept()
    assert person.parts.marking.draft.mask.area == 900


def test_a_camera_and_a_length_are_typed_in(person, demo):
    person.open("Ctrl+N", demo / "video.mp4")
    person.open("Ctrl+M", demo / "carton.glb")
    person.choose("type_camera")
    QTest.keyClicks(field := person.form.findChild(QLineEdit), "610 605 320")
    person.accept()
    assert "cannot be read" in person.form.fault.text()
    QTest.keyClicks(field, " 240")
    person.accept()
    assert person.workspace.document.camera.fy == 605
    person.choose("scale_length")
    person.form.findChild(QDoubleSpinBox).setValue(280)
    person.accept()
    assert person.workspace.thing.scale == pytest.approx(2)


@pytest.mark.parametrize(
    ("keys", "name"),
    [("Ctrl+N", "<b>bad.mp4"), ("Ctrl+M", "bad.stl"), ("Ctrl+K", "bad.yml"), ("Ctrl+O", "bad.rgbtrack")],
)
def test_a_bad_file_gives_one_message_and_changes_nothing(reviewer, tmp_path, keys, name):
    before = reviewer.workspace.document
    (tmp_path / name).write_bytes(b"garbage " * 100)
    reviewer.open(keys, tmp_path / name)
    assert reviewer.window.banner.isVisible()
    assert len(reviewer.messages) == 1
    assert name in reviewer.window.banner.text.text()
    assert reviewer.workspace.document == before
