import shutil
import subprocess
import sys

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDoubleSpinBox

from rgbtrack.demo.clip import CAMERA, true_poses
from rgbtrack.geometry.transforms import transform
from rgbtrack.tracking.results import State
from rgbtrack_app.views import space
from tests.project.test_file import KILLED_IN_MID_RUN
from tests.scene.test_still import HIDDEN, orbit
from tests.scenes import CARTON, Footage, drift, gap, plain

TRUTH = true_poses()


def on_carton(frame, *point):
    return CAMERA.project(transform(TRUTH[frame], np.array([point])))[0]


def test_a_loss_is_mended_with_a_box(person, tmp_path):
    def repaint(index, image):  # from here on it has other colours, so the tracker does not know it
        if index >= 6:
            image[:] = 120 if index < 10 else image[..., (2, 0, 1)]

    footage = Footage(
        tmp_path / "set",
        drift(6, x=(-0.1, -0.09)) + drift(14, x=(0.08, 0.1), turn=(3.3, 3.6)),
        alter=repaint,
        file_mesh=plain(CARTON),
    )
    person.open("Ctrl+Shift+N", footage.folder)
    person.choose("pause_on_loss")
    person.press("T")
    assert (person.workspace.frame, person.workspace.track.state(8)) == (6, State.PENDING)
    assert "Lost on frame 6" in person.messages[-1]
    person.choose("pause_on_loss")
    person.press("T")
    assert not person.workspace.track.where(State.TRACKING)[6:].any()

    person.scrub(15)
    y, x = np.nonzero(footage.mask(15))
    person.drag((x.min(), y.min()), (x.max(), y.max()))
    person.press("R")
    footage.check(person.workspace.project, [*range(6), *range(10, 20)])


def test_a_stroke_is_one_step_of_undo(reviewer):
    tracked = reviewer.workspace.project.result(1, 0).visible_mask.area
    reviewer.press("B")
    reviewer.drag((300, 50), (350, 50), (350, 100))
    painted = reviewer.parts.marking.draft.mask.area
    assert 1500 < painted - tracked < 2100
    reviewer.press("E")
    reviewer.drag((300, 50), (350, 50))
    assert reviewer.parts.marking.draft.mask.area < painted - 700
    reviewer.press("Ctrl+Z")
    assert reviewer.parts.marking.draft.mask.area == painted


def test_pins_nudges_snapping_and_undo(reviewer):
    reviewer.scrub(25)
    reviewer.press("Ctrl+A")
    reviewer.press("A")
    reviewer.scrub(20, 30, modifier=Qt.KeyboardModifier.ShiftModifier)
    reviewer.press("Shift+A")
    reviewer.scrub(25)
    reviewer.press("P")
    track, before = reviewer.workspace.track, reviewer.workspace.track.poses()
    top, bottom = on_carton(25, -0.02, -0.05, -0.025), on_carton(25, 0.0, 0.05, -0.025)
    reviewer.drag(top, top + 2, top + np.array([6, -3]))
    reviewer.drag(bottom + np.array([6, -3]), bottom + np.array([-2, 0]))
    assert np.allclose(reviewer.parts.posing.pins, [top + np.array([6, -3]), bottom + np.array([-2, 0])], atol=1.5)
    assert gap(track.pose(25), TRUTH[25]) > 0.05
    reviewer.press("Esc", wait=False)  # the pins would hold it
    reviewer.press("S")
    assert gap(snapped := track.pose(25), TRUTH[25]) < 0.04
    reviewer.press("Ctrl+Right")
    assert 0.0005 < track.pose(25)[0, 3] - snapped[0, 3] < 0.002
    assert not track.where(State.PENDING).any()
    while 25 in track.thing.seeds:
        reviewer.press("Ctrl+Z")
    assert np.array_equal(track.poses(), before, equal_nan=True)
    reviewer.press("Ctrl+Shift+Z")
    assert 25 in track.thing.seeds


def test_a_pose_that_the_picture_contradicts_is_not_believed_until_it_is_confirmed(reviewer):
    track = reviewer.workspace.track
    reviewer.scrub(100)
    reviewer.press("B")
    reviewer.drag((300, 50), (350, 50))
    reviewer.press("P")
    pixel = on_carton(100, 0, 0, 0)
    reviewer.drag(pixel, pixel + 5, pixel + np.array([45, 30]))
    assert track.state(100) is State.RECOVERING
    assert not track.where(State.TRACKING)[46:72].any()
    assert max(gap(track.pose(frame), TRUTH[frame]) for frame in np.flatnonzero(track.where(State.TRACKING))) < 0.1
    reviewer.press("Ctrl+Z")
    assert 100 not in track.thing.seeds
    assert reviewer.parts.marking.draft
    reviewer.press("Ctrl+Right")
    assert track.state(100) is State.TRACKING
    reviewer.scrub(60)
    reviewer.press("S")
    assert not track.where(State.TRACKING)[50:70].any()
    reviewer.press("K")
    assert track.state(60) is State.TRACKING


def test_tracking_goes_on_after_a_pause_on_loss(reviewer):
    reviewer.choose("pause_on_loss")
    reviewer.choose("retrack")
    assert reviewer.workspace.track.state(60) is State.PENDING
    reviewer.press("T")
    assert reviewer.workspace.track.state(119) is State.TRACKING


def test_a_correction_during_a_run_voids_its_late_results(reviewer):
    project, refused = reviewer.workspace.project, []
    accept = project.accept
    project.accept = lambda progress: accept(progress) or refused.append(progress)
    reviewer.window.commands["retrack"].trigger()
    reviewer.qtbot.waitUntil(lambda: reviewer.workspace.frame > 3, timeout=120_000)
    reviewer.scrub(2)
    QTest.qSleep(700)  # results pile up while the window is not listening
    reviewer.window.commands["confirm"].trigger()
    reviewer.qtbot.waitUntil(lambda: bool(refused))
    assert project.tracks[1].state(refused[0].index) is State.PENDING
    reviewer.wait()
    assert (reviewer.workspace.frame, list(project.tracks[1].thing.seeds), project.plan().steps) == (2, [0, 2], 0)


def test_keys_jump_and_events_explain(reviewer):
    track, events = reviewer.workspace.track, reviewer.window.events
    reviewer.press("N")
    assert reviewer.workspace.frame == track.changes()[0]
    reviewer.press("Down")
    reviewer.press("D")
    assert 25 < reviewer.workspace.frame <= track.changes()[0]
    reviewer.raise_panel("Events")
    reviewer.pick(events.list, 0)
    assert "decided by" in events.cause.text()
    assert events.attempts.topLevelItemCount()
    assert not any(label.pixmap().isNull() for label in events.thumbnails)
    reviewer.press("Space", wait=False)
    reviewer.qtbot.waitUntil(lambda: reviewer.workspace.frame == 119, timeout=60_000)


def test_the_overlay_hides_while_h_is_held(reviewer):
    canvas, pictures = reviewer.parts.viewer.canvas, []
    for key in "256L":
        reviewer.press(key)
    assert canvas.box.viewRect().height() < 300
    for action in (QTest.keyRelease, QTest.keyPress, QTest.keyRelease):
        action(canvas, Qt.Key.Key_H)
        pictures.append(canvas.grab().toImage())
    assert pictures[0] == pictures[2] != pictures[1]


def test_plots_show_a_reference_beside_ours(reviewer, demo):
    reviewer.choose("reference", demo / "poses.txt")
    reviewer.raise_panel("Plots")
    ours, theirs = (reviewer.window.plots.curves[0][column].getData()[1] for column in (0, 3))
    assert np.allclose(theirs, TRUTH[:, 0, 3])
    assert np.allclose(ours[:30], theirs[:30], atol=0.01)
    assert np.isnan(ours[60])
    reviewer.press("Ctrl+D")
    reviewer.workspace.choose(1)
    assert reviewer.workspace.reference
    reviewer.choose("remove")
    assert not reviewer.workspace.reference


def test_the_3d_view_draws_the_mesh(reviewer):
    reviewer.raise_panel("3D")
    pixels = reviewer.window.space.canvas.render()[..., :3].astype(int)
    assert np.count_nonzero(pixels[..., 2] - pixels[..., 0] > 80) > 100


def test_without_opengl_only_that_panel_says_so(reviewer, monkeypatch):
    monkeypatch.setattr(space, "opengl_version", lambda: None)
    reviewer.raise_panel("3D")
    reviewer.press("Right")
    assert "needs OpenGL" in reviewer.window.space.note.text()
    assert reviewer.parts.viewer.shown_frame == 1


def test_settings_make_frames_stale_and_bad_ones_are_refused(reviewer):
    reviewer.press("Ctrl+,")
    for value in (0.01, 0.7):
        assert reviewer.workspace.track.state(5) is State.TRACKING
        reviewer.form.findChild(QDoubleSpinBox, "keep_confidence").setValue(value)
        reviewer.accept()
    assert reviewer.workspace.track.state(5) is State.PENDING


def test_reopening_after_a_killed_process(person, tracked):
    subprocess.run([sys.executable, "-c", KILLED_IN_MID_RUN, tracked], check=False)
    person.open("Ctrl+O", tracked)
    assert (person.window.objects.list.item(0).text(), person.workspace.track.state(20)) == ("kept", State.TRACKING)
    person.press("T")
    assert person.workspace.track.state(119) is State.TRACKING


def test_a_second_window_on_the_same_file_is_refused(reviewer, sit_down, tracked):
    (second := sit_down()).open("Ctrl+O", tracked)
    assert second.workspace.project is None
    assert "another window" in second.messages[0]


def test_saving_relinking_and_the_remembered_layout(sit_down, demo, tmp_path):
    video = shutil.copy(demo / "video.mp4", tmp_path / "video.mp4")
    (first := sit_down()).open("Ctrl+N", video)
    unnamed = first.workspace.project.path
    first.open("Ctrl+S", tmp_path / "named")
    assert not unnamed.exists()
    first.window.docks["Objects"].close()
    first.choose("dark")
    first.close()

    moved = video.rename(tmp_path / "moved.mp4")
    (second := sit_down()).pick(second.window.welcome.recent, 0)
    second.will_choose(moved)
    second.accept()
    assert second.workspace.document.clip.path == moved
    assert not second.window.docks["Objects"].isVisible()
    assert second.window.palette().window().color().lightness() < 80


def test_an_unexpected_error_is_shown_and_loses_nothing(reviewer):
    reviewer.workspace.worker.submit("Failing", lambda _: 1 / 0, print)
    reviewer.wait()
    assert "ZeroDivisionError" in reviewer.messages.pop()
    reviewer.press("X")
    assert reviewer.workspace.track.state(0) is State.ABSENT


def test_bounds_are_plotted_and_a_still_scene_is_offered_and_switched_on(person, tmp_path):
    with orbit(tmp_path).project() as project:
        project.save_as(tmp_path / "orbit.rgbtrack")
    person.open("Ctrl+O", tmp_path / "orbit.rgbtrack")
    person.press("T")
    person.scrub(2)
    assert "looks still" in person.window.next_step.text.text()
    person.choose("still")
    track = person.workspace.track
    assert person.window.commands["still"].isChecked()
    assert track.where(State.PLACED)[HIDDEN].all()
    assert "looks still" not in person.window.next_step.text.text()
    person.raise_panel("Plots")
    for column, curve in enumerate(person.window.plots.curves[2]):
        assert np.array_equal(curve.getData()[1], track.errors()[:, column])
        assert np.isfinite(curve.getData()[1]).all()
