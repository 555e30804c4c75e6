"""File choosers that start where the last one ended."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

Then = Callable[[Path], object]


def choose_file(parent: QWidget, title: str, suffixes: Iterable[str], then: Then) -> None:
    """Ask for a file that exists."""
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(suffixes))
    _answer(QFileDialog.getOpenFileName(parent, title, _last(), f"Usual files ({patterns});;All files (*)")[0], then)


def choose_folder(parent: QWidget, title: str, then: Then) -> None:
    """Ask for a folder."""
    _answer(QFileDialog.getExistingDirectory(parent, title, _last()), then)


def choose_output(parent: QWidget, title: str, name: str, then: Then) -> None:
    """Ask where to write. The suffix of the suggested `name` is added to a name that lacks it."""
    suffix = Path(name).suffix
    chosen = QFileDialog.getSaveFileName(parent, title, str(Path(_last(), name)), f"*{suffix}")[0]
    if chosen and not chosen.lower().endswith(suffix):
        chosen += suffix
        if Path(chosen).exists():  # the chooser has not asked about replacing this one
            choose_output(parent, title, chosen, then)
            return
    _answer(chosen, then)


def _last() -> str:
    return str(QSettings().value("folder", ""))


def _answer(chosen: str, then: Then) -> None:
    if chosen:
        QSettings().setValue("folder", str(Path(chosen).parent))
        then(Path(chosen))
