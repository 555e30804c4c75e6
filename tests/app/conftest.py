import shutil

import pytest
from PySide6.QtCore import QPointF, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QFileDialog

from rgbtrack_app.dialogs.form import Form
from rgbtrack_app.launch import make_window
from rgbtrack_app.work.projects import unnamed_folder

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Person:
    """Works a window with real mouse and key events. Only the system's file chooser is stood in for."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.monkeypatch = qtbot, monkeypatch
        self.window = make_window()
        self.parts, self.workspace = self.window.parts, self.window.parts.workspace
        self.messages = []
        self.workspace.told.connect(lambda message, _: self.messages.append(message))
        self.window.show()
        qtbot.waitExposed(self.window)
        self.focus()

    def focus(self):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.parts.busy, timeout=240_000)
        self.qtbot.wait(120)

    def press(self, keys, wait=True):
        self.focus()
        QTest.keySequence(QApplication.focusWidget() or self.window, keys)
        if wait:
            self.wait()

    def will_choose(self, path):
        for chooser in ("getOpenFileName", "getSaveFileName"):
            self.monkeypatch.setattr(QFileDialog, chooser, lambda *_: (str(path), ""))
        self.monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))

    def open(self, keys, path):
        self.will_choose(path)
        self.press(keys)

    def choose(self, command, path=None):
        """Pick a command that has no key from its menu."""
        self.will_choose(path)
        assert self.window.commands[command].isEnabled()
        self.window.commands[command].trigger()
        self.wait()

    def drag(self, *pixels, button=LEFT, wait=True):
        """Press on the picture at the first pixel, and let go at the last."""
        canvas = self.parts.viewer.canvas
        points = [canvas.box.mapViewToScene(QPointF(*map(float, pixel))).toPoint() for pixel in pixels]
        self._drag(canvas.viewport(), points, button, PLAIN)
        if wait:
            self.wait()

    def scrub(self, *frames, modifier=PLAIN):
        timeline = self.window.transport.timeline
        self._drag(timeline, [QPointF(timeline.x_of(frame + 0.5), 30).toPoint() for frame in frames], LEFT, modifier)

    def click(self, widget):
        QTest.mouseClick(widget, LEFT)
        self.wait()

    def pick(self, view, row):
        QTest.mouseClick(view.viewport(), LEFT, pos=view.visualItemRect(view.item(row)).center())
        self.wait()

    def raise_panel(self, title):
        self.window.docks[title].raise_()
        self.qtbot.wait(800)
        self.wait()

    @property
    def form(self):
        [form] = [form for form in self.window.findChildren(Form) if form.isVisible()]
        return form

    def accept(self):
        self.click(self.form.buttons.button(QDialogButtonBox.StandardButton.Ok))

    def close(self):
        self.window.close()
        owners = self.workspace, self.parts.pictures, self.parts.tiles, self.parts.tracking, self.parts.clips
        assert not any(part.worker.isRunning() for part in owners)

    def _drag(self, widget, points, button, modifier):
        QTest.mousePress(widget, button, modifier, points[0])
        for point in points[1:]:
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, button, modifier, points[-1])


@pytest.fixture
def sit_down(qtbot, monkeypatch, tmp_path):
    """Makes windows. Afterwards none may have a thread left, or have met an unexpected error."""
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    shutil.rmtree(unnamed_folder(), ignore_errors=True)
    people = []
    yield lambda: people.append(Person(qtbot, monkeypatch)) or people[-1]
    for person in people:
        person.close()
        person.window.deleteLater()
        assert not [message for message in person.messages if message.startswith("Unexpected")]


@pytest.fixture
def person(sit_down):
    return sit_down()


@pytest.fixture
def reviewer(person, tracked):
    """With the tracked demo open."""
    person.open("Ctrl+O", tracked)
    return person
