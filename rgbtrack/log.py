"""The log file, for bug reports. It stays on this machine."""

import logging
from functools import cache
from logging.handlers import RotatingFileHandler
from pathlib import Path

import platformdirs


@cache
def start_log() -> Path | None:
    """Send our messages, and other libraries' warnings, to a file of bounded size. None if it cannot be written."""
    logging.captureWarnings(True)
    logging.getLogger("rgbtrack").setLevel(logging.INFO)
    try:
        path = platformdirs.user_log_path("rgbtrack", ensure_exists=True) / "rgbtrack.log"
        handler = RotatingFileHandler(path, maxBytes=2**20, backupCount=1, encoding="utf-8", errors="backslashreplace")
    except OSError:
        return None
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    return path
