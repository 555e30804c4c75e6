"""Checks an installed RGBTrack from outside the checkout: the demo on the command line, then in the window."""

import csv
import subprocess
import sys
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

import rgbtrack
from rgbtrack.plugins import installed_plugins, load_plugin
from rgbtrack_app.launch import make_window

assert "site-packages" in rgbtrack.__file__, rgbtrack.__file__
for seam in ("engines", "mask_trackers", "renderers", "exporters"):
    assert all(load_plugin(seam, name) for name in installed_plugins(seam))

subprocess.run([Path(sys.executable).with_name("rgbtrack"), "demo", "-o", "demo.csv"], check=True)
states = [row["state"] for row in csv.DictReader(Path("demo.csv").read_text().splitlines())]
assert (states[0], states[60], states[-1]) == ("tracking", "lost", "tracking")

application = QApplication([])
window = make_window()
window.show()
window.parts.projects.open_demo()
while window.parts.busy:
    application.processEvents()
    time.sleep(0.01)
assert window.parts.viewer.shown_frame == 0
assert window.windowIcon().availableSizes()
window.close()
print("The installed package works.")
