"""Opens the window from a checkout, and is the installer's entry point. It takes the arguments of `rgbtrack`."""

import multiprocessing
import runpy
import sys

from rgbtrack.cli.main import main

if __name__ == "__main__":
    multiprocessing.freeze_support()
    if getattr(sys, "frozen", False) and sys.argv[1:2] == ["-P"]:  # the application is its own Python
        sys.argv = sys.argv[2:]
        runpy.run_module("rgbtrack.scene.colmap", run_name="__main__")
    else:
        main()
