"""The `rgbtrack` command. Each command imports the library only when it runs, so that the others start quickly."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from rgbtrack.cli import doctor, evaluate, export, inputs, track
from rgbtrack.cli.console import say
from rgbtrack.errors import RGBTrackError
from rgbtrack.log import start_log
from rgbtrack.plugins import load_plugin

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rgbtrack {version('rgbtrack')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A 6D pose for every frame of a video, from a CAD model and a click. Without a command, opens the window."""


def _open(path: Annotated[Path | None, typer.Argument(metavar="[PROJECT | VIDEO]")] = None) -> None:
    """Open the window. The word `open` may be left out."""
    raise typer.Exit(load_plugin("windows", "qt")(path))


_COMMANDS: dict[str, Callable[..., None]] = {
    "open": _open,
    "demo": track.demo,
    "track": track.track,
    "export": export.export,
    "eval": evaluate.evaluate,
    "inspect": inputs.inspect,
    "calibrate": inputs.calibrate,
    "relink": export.relink,
    "doctor": doctor.doctor,
}
for name, command in _COMMANDS.items():
    app.command(name)(command)


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. Bad input exits with 2 and one message."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (arguments[0] not in _COMMANDS and _is_path(arguments[0])):
        arguments = ["open", *arguments]
    tune_process()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that everything is closed and tidied
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Windows redirects output in a code page
    log = start_log()
    logging.getLogger(__name__).info("rgbtrack %s %s", version("rgbtrack"), arguments)
    try:
        app(arguments, "rgbtrack")
    except RGBTrackError as error:
        logging.getLogger(__name__).info("Refused", exc_info=True)
        say(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except Exception as error:
        logging.getLogger(__name__).exception("Unexpected error")
        say(f"Unexpected error: {error!r}. Please report it, with {log or 'the command that you ran'}.")
        sys.exit(1)


def _is_path(word: str) -> bool:
    return not word.startswith("-") and (not word.isalpha() or Path(word[:200]).exists())


def tune_process() -> None:
    """Set up this process and its children, before numpy and OpenCV are imported.

    Our arrays are small, so those libraries' own threads only get in the decoder's way. The collector would spend a
    second walking imported modules.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    gc.set_threshold(20_000, 20, 100)
    atexit.register(gc.freeze)
