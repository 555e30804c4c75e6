import json
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox

from rgbtrack.project.project import Project
from rgbtrack_app.dialogs.form import Form
from tests.scenes import CAMERA, Footage
from tests.tracking.test_wrong_cameras import BARREL, NEAR


def test_a_deleted_file_is_noticed_and_saved_again(reviewer, tracked):
    reviewer.scrub(5)
    reviewer.press("X")
    tracked.unlink()
    reviewer.qtbot.waitUntil(lambda: any(form.isVisible() for form in reviewer.window.findChildren(Form)))
    reviewer.will_choose(again := tracked.with_stem("again"))
    reviewer.accept()
    reviewer.scrub(6)
    reviewer.press("X")
    reviewer.press("Ctrl+W")
    with Project.open(again) as project:
        assert project.document.object(1).absent.root == ((5, 7),)


def test_a_project_whose_file_is_gone_is_on_the_start_page_after_quitting(reviewer, tracked):
    reviewer.scrub(5)
    reviewer.press("X")
    tracked.unlink()
    reviewer.close()
    [kept] = reviewer.parts.projects.recent()
    with Project.open(kept) as project:
        assert 5 in project.document.object(1).absent


def test_another_export_is_overwritten_only_after_a_yes(reviewer, tmp_path):
    def export(format):
        reviewer.press("Ctrl+E")
        reviewer.form.findChild(QComboBox, "Format").setCurrentText(format)
        reviewer.will_choose(tmp_path / "out")
        reviewer.accept()

    export("FoundationPose ob_in_cam")
    export("Visible masks")
    QTest.keyClick(reviewer.form, Qt.Key.Key_Return)
    reviewer.wait()
    assert {file.suffix for file in (tmp_path / "out").glob("0*")} == {".txt"}
    export("Visible masks")
    reviewer.accept()
    assert {file.suffix for file in (tmp_path / "out").glob("0*")} == {".png"}


def test_the_lens_and_the_depths_unit_are_asked_for(person, tmp_path):
    person.open("Ctrl+Shift+N", Footage(tmp_path, NEAR[:2]).folder)
    (tmp_path / "fish.json").write_text('{"K": [400, 400, 200, 150], "D": [0.1, 0.2, 0.01, 0.02]}')
    person.open("Ctrl+K", tmp_path / "fish.json")
    person.form.findChild(QComboBox).setCurrentIndex(1)
    person.accept()
    assert person.workspace.document.camera.fisheye
    person.choose("depth", tmp_path / "depth")
    person.form.findChild(QDoubleSpinBox).setValue(0.25)
    person.accept()
    assert person.workspace.document.depth_unit == 0.25


def test_a_run_goes_on_with_the_rectified_camera_if_that_fits(person, tmp_path):
    footage = Footage(tmp_path, NEAR, camera=(flat := replace(CAMERA, fx=362, fy=380)))
    info = {"k": CAMERA.matrix.tolist(), "d": BARREL.distortion, "p": (flat.matrix @ np.eye(3, 4)).tolist()}
    (tmp_path / "cam_K.txt").write_text(json.dumps(info))
    person.open("Ctrl+Shift+N", tmp_path)
    person.press("T")
    footage.check(person.workspace.project, range(8))
    assert "notes under Review" in person.messages[-1]
    person.qtbot.waitUntil(lambda: bool(person.window.review.list.findItems("P is used", Qt.MatchFlag.MatchContains)))
