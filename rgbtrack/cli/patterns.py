"""Wildcards in arguments, which Windows' shells leave to the program."""

import glob
from collections.abc import Iterable
from pathlib import Path


def expanded(paths: Iterable[Path]) -> list[Path]:
    """A path that exists, or that matches nothing, stands for itself."""
    return [
        Path(match)
        for path in paths
        for match in ([] if path.exists() else sorted(glob.glob(str(path)))) or [str(path)]  # noqa: PTH207
    ]
