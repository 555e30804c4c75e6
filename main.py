"""Opens the window from a checkout, and is the installer's entry point. It takes the arguments of `rgbtrack`."""

import multiprocessing

from rgbtrack.cli.main import main

if __name__ == "__main__":
    multiprocessing.freeze_support()
    main()
