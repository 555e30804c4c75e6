import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QDialogButtonBox

from rgbtrack.geometry.transforms import angles_between, transform
from rgbtrack.project.spans import Spans
from rgbtrack.tracking.results import State
from rgbtrack_app.theme import DOUBT_COLOUR, JUMP_COLOUR
from rgbtrack_app.workspace import Page
from tests.scenes import CAMERA, DRIFT, Footage, drift, gap, read_csv

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def mender(person, symmetric):
    """With eight tracked frames of a plain box open."""
    person.open("Ctrl+O", symmetric)
    return person


def on_box(frame, *point):
    return CAMERA.project(transform(DRIFT[frame], np.array([point])))[0]


def colours_in(widget):
    image = widget.grab().toImage()
    return {image.pixelColor(x, y).name() for x in range(0, image.width(), 2) for y in range(image.height())}


def test_the_contact_sheet_zooms_approves_and_leads_to_a_frame(reviewer):
    sheet, workspace = reviewer.parts.sheet, reviewer.workspace
    reviewer.press("G")
    assert sheet.stride > 1
    assert sheet.is_drawn
    assert sheet.viewport().rect().contains(sheet.cell_of(119))
    QTest.mouseClick(sheet.viewport(), LEFT, pos=sheet.cell_of(0).center())
    QTest.mouseClick(sheet.viewport(), LEFT, SHIFT, sheet.cell_of(sheet.stride).center())
    reviewer.press("A")
    assert workspace.thing.approved == Spans.of(range(2 * sheet.stride))
    while sheet.stride > 1:
        reviewer.press("+")
    for _ in range(4):
        place, down, plain = sheet.cell_of(0).center(), QPoint(0, -120), Qt.KeyboardModifier.NoModifier
        wheel = QWheelEvent(
            place, place, QPoint(), down, Qt.MouseButton.NoButton, plain, Qt.ScrollPhase.NoScrollPhase, False
        )
        QApplication.sendEvent(sheet.viewport(), wheel)
    reviewer.qtbot.waitUntil(lambda: sheet.is_drawn and not reviewer.parts.busy)
    frame = next(n for n in range(120) if sheet.cell_of(n).top() > 0) + 3
    assert frame > 20
    QTest.mouseClick(sheet.viewport(), LEFT, pos=sheet.cell_of(frame).center())
    QTest.mouseDClick(sheet.viewport(), LEFT, pos=sheet.cell_of(frame).center())
    reviewer.wait()
    assert (workspace.page, reviewer.parts.viewer.shown_frame) == (Page.PICTURE, frame)


def test_rivals_play_side_by_side_and_one_key_takes_one(person, doubtful):
    person.open("Ctrl+O", doubtful)
    window, workspace, visited = person.window, person.workspace, []
    assert DOUBT_COLOUR in colours_in(window.transport.timeline)
    person.pick(window.review.list, 0)
    assert (workspace.selection, workspace.frame) == (range(8), person.parts.reviewing.doubts[0].frame)
    workspace.moved.connect(lambda: visited.append(workspace.frame))
    person.press("V", wait=False)
    person.qtbot.waitUntil(lambda: 7 in visited and 0 in visited[visited.index(7) :], timeout=60_000)
    person.press("Space")
    assert len(window.rivals.shown) > 1
    assert window.rivals.place_of(0).width() > 300
    assert not window.commands["export"].isEnabled()
    person.press("1")
    assert workspace.track.where(State.TRACKING).all()
    assert max(gap(workspace.track.pose(n), DRIFT[n]) for n in range(8)) < 0.05
    assert "8 now tracking" in window.changes.text.text()
    assert person.parts.viewer.overlay.outline
    assert window.docks["Objects"].isVisible()


def test_a_like_pose_is_previewed_and_taken_for_a_selection_a_stretch_and_the_clip(mender):
    track, changes = mender.workspace.track, mender.window.changes
    before = track.poses()

    def turned():
        return np.flatnonzero(angles_between(before, track.poses()) > 1).tolist()

    mender.press("Y")
    assert "Like pose 2 of 4" in mender.window.next_step.text.text()
    mender.press("Esc")
    assert (turned(), mender.parts.previewing.preview) == ([], None)
    mender.scrub(4, 7, modifier=SHIFT)
    for keys in ("Y", "Return"):
        mender.press(keys)
    assert turned() == [4, 5, 6, 7]
    assert "4 moved by up to 180°" in changes.text.text()
    mender.qtbot.waitUntil(lambda: "180°" in changes.captions[1].text())
    assert changes.thumbnails[0].pixmap().toImage() != changes.thumbnails[1].pixmap().toImage()
    mender.press("Esc")
    assert JUMP_COLOUR in colours_in(mender.window.transport.timeline)
    for keys in ("Y", "Shift+Return"):
        mender.press(keys)
    assert turned() == []
    for keys in ("Ctrl+8", "Ctrl+Return"):
        mender.press(keys)
    assert (turned(), track.where(State.TRACKING).all()) == ([*range(8)], True)


def test_a_turn_that_does_not_fit_is_taken_only_after_a_yes(mender):
    before = mender.workspace.document
    for keys in ("7", "Ctrl+Return"):
        mender.press(keys)
    QTest.keyClick(mender.form, Qt.Key.Key_Return)
    mender.wait()
    assert mender.workspace.document == before


def test_a_run_of_nudges_is_one_step_of_undo_and_a_selection_confines_it(mender):
    track = mender.workspace.track
    before, runs = track.poses(), track.runs.copy()
    mender.scrub(4)
    mender.press("Ctrl+Right")
    fine = track.pose(4)[0, 3] - before[4, 0, 3]
    mender.press("Alt+Right")
    assert track.pose(4)[0, 3] - before[4, 0, 3] == pytest.approx(11 * fine, rel=0.02)
    assert (track.runs != runs).all()
    mender.scrub(3, 5, modifier=SHIFT)
    mender.press("Shift+T")
    assert np.flatnonzero(track.runs != runs).tolist() == [3, 4, 5]
    assert not track.open_frames().any()
    for _ in ("the selection", "the nudges"):
        mender.press("Ctrl+Z")
    assert np.array_equal(track.poses(), before)


@pytest.mark.parametrize("undone", [False, True])
def test_tracking_a_selection_neither_drops_a_turn_nor_brings_an_undone_one_back(mender, undone):
    for keys in ("Y", "Ctrl+Return", *["Ctrl+Z"] * undone):
        mender.press(keys)
    before = mender.workspace.track.poses()
    assert mender.window.changes.isVisible() != undone
    mender.scrub(0, 2, modifier=SHIFT)
    mender.press("Shift+T")
    assert (angles_between(before, mender.workspace.track.poses()) < 0.1).all()


def test_a_preview_ends_with_its_page_and_the_window_waits_for_a_choice(mender):
    before = mender.workspace.document
    for keys in ("Y", "G", "Return"):
        mender.press(keys)
    assert (mender.workspace.document, mender.workspace.page) == (before, Page.PICTURE)
    mender.press("Y")
    mender.press("Ctrl+Return", wait=False)
    assert QApplication.activeModalWidget()
    mender.wait()
    assert mender.workspace.document != before


def test_a_locked_view_is_still_under_pins_and_snap_leaves_them_where_they_are(mender):
    canvas, posing = mender.parts.viewer.canvas, mender.parts.posing
    for keys in "LP":
        mender.press(keys)
    view = canvas.box.viewRect()
    assert view.height() < 200
    mender.drag(pixel := on_box(0, 0, -0.04, -0.025), pixel + 2, pixel + np.array([14, 0]), wait=False)
    pins = posing.pins
    mender.press("S")
    assert np.allclose(posing.pins, pins, atol=0.01)
    assert gap(posing.pose, DRIFT[0]) > 0.05
    mender.press("L")
    assert canvas.box.viewRect() == view
    mender.press("F")
    assert canvas.box.viewRect().height() >= 299


def test_a_runner_up_is_a_preview_and_the_picture_still_judges_it(person, tmp_path):
    person.open("Ctrl+Shift+N", Footage(tmp_path / "set", drift(3, x=(0, 0.01))).folder)
    before, poses = person.workspace.document, person.window.registration.poses
    person.pick(poses, poses.count() - 1)
    worst = person.parts.marking.registered.proposal.candidates[-1].pose
    assert person.workspace.document == before
    assert np.array_equal(person.parts.previewing.pose_on(0), worst)
    for keys in ("Return", "T"):
        person.press(keys)
    track = person.workspace.track
    assert np.array_equal(track.pose(0), worst)
    assert all(gap(track.pose(n), DRIFT[0]) < 0.2 for n in np.flatnonzero(track.where(State.TRACKING)).tolist())


def test_a_click_on_a_small_block_offers_no_square_of_the_close_up(person, tmp_path):
    cloth = np.random.default_rng(0).normal(25, 2, (480, 640, 3)).astype(np.uint8)
    cv2.fillConvexPoly(cloth, np.array([(385, 245), (408, 251), (396, 298), (373, 292)]), (250, 140, 10))
    cv2.imwrite(str(tmp_path / "block.png"), cloth)
    person.open("Ctrl+N", tmp_path / "block.png")
    person.drag((393, 265))
    assert 1000 < person.parts.marking.draft.mask.area < 1400
    assert max(mask.window.width for mask in person.parts.marking.draft.candidates) < 50


def test_d_stops_on_every_run_of_doubt_and_never_on_a_held_frame(reviewer):
    track, stops = reviewer.workspace.track, []
    reviewer.press("Home")
    while not reviewer.messages:
        reviewer.press("D")
        stops.append(reviewer.workspace.frame)
    assert {track.state(frame) for frame in stops} <= {State.RECOVERING, State.LOST}
    assert np.flatnonzero(track.where(State.LOST))[0] in stops
    assert "no other stretch of doubt" in reviewer.messages[0]


def test_marking_another_object_asks_which_it_is(person, tmp_path):
    footage = Footage(tmp_path / "set", *(drift(2, x=(x, x), z=(0.7, 0.7)) for x in (-0.12, 0.12)))
    person.open("Ctrl+Shift+N", footage.folder)
    first = person.workspace.thing.seeds
    person.press("Ctrl+D")
    person.pick(person.window.objects.list, 0)
    y, x = np.nonzero(footage.mask(0, 1))
    person.drag((x.min(), y.min()), (x.max(), y.max()))
    person.press("R")
    person.click(person.form.buttons.button(QDialogButtonBox.StandardButton.Cancel))
    assert [thing.seeds for thing in person.workspace.objects] == [first, {}]
    person.press("R")
    person.accept()
    assert person.workspace.objects[0].seeds == first
    assert gap(person.workspace.thing.seeds[0].pose, footage.tracks[1][0]) < 0.1


def test_a_calibration_of_another_size_is_warned_of_beside_the_camera(reviewer, demo, tmp_path):
    warning = reviewer.window.objects.camera_warning
    (tmp_path / "wide.txt").write_text("913 0 640\n0 913 360\n0 0 1\n")
    reviewer.open("Ctrl+K", tmp_path / "wide.txt")
    reviewer.press("Right")
    assert warning.isVisible()
    assert "another resolution" in warning.text()
    reviewer.open("Ctrl+K", demo / "cam_K.txt")
    assert not warning.isVisible()


def test_deleting_a_seed_tracks_in_the_background_and_track_returns_the_playhead(mender):
    workspace = mender.workspace
    mender.scrub(3)
    for keys in ("K", "Del"):
        mender.press(keys)
    assert (list(workspace.thing.seeds), workspace.track.where(State.TRACKING).all(), workspace.frame) == ([0], True, 3)
    mender.choose("retrack")
    assert workspace.frame == 3


def test_a_message_is_off_the_picture_and_goes_with_its_frame(reviewer):
    window, canvas = reviewer.window, reviewer.parts.viewer.canvas
    window.resize(1366, 740)
    reviewer.scrub(60)
    reviewer.press("A")
    assert window.banner.isVisible()
    assert not window.banner.geometry().intersects(QRect(canvas.mapTo(window, QPoint()), canvas.size()))
    reviewer.press("Right")
    assert not window.banner.isVisible()


def test_an_export_goes_into_an_empty_folder_and_its_format_is_remembered(mender, tmp_path):
    (tmp_path / "empty").mkdir()
    mender.press("Ctrl+E")
    QTest.keyClicks(mender.form.findChild(QComboBox, "Format"), "Visible")
    mender.will_choose(None)
    mender.monkeypatch.setattr("PySide6.QtWidgets.QFileDialog.getExistingDirectory", lambda *_: str(tmp_path / "empty"))
    mender.accept()
    assert len(list((tmp_path / "empty").glob("*.png"))) == 8
    mender.press("Ctrl+E")
    assert mender.form.findChild(QComboBox, "Format").currentText() == "Visible masks"
    assert not mender.form.findChild(QComboBox, "Relative to").isEnabled()
    assert "tracking" in mender.form.findChild(QComboBox, "Poses").currentText()
    QTest.keyClick(mender.form, Qt.Key.Key_Escape)


def test_the_command_line_exports_what_the_window_has_saved(mender, symmetric, tmp_path, run):
    mender.scrub(7)
    mender.press("X")
    assert run("export", symmetric, "-o", tmp_path / "poses.csv")[0] == 0
    assert [row["state"] for row in read_csv(tmp_path / "poses.csv")] == ["tracking"] * 7 + ["absent"]
    mender.press("Ctrl+Z")
    assert mender.workspace.track.state(7) is State.TRACKING
