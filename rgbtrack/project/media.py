"""A project's references to the user's files."""

import hashlib
import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, PlainSerializer, SerializationInfo, ValidationInfo

from rgbtrack.errors import InputError, ProjectError
from rgbtrack.inputs.folders import list_files
from rgbtrack.settings import Strict

_SAMPLES, _SAMPLE_BYTES = 32, 2**17


def relative_to(path: Path, folder: Path) -> str:
    """The way from a folder to a path, unless they are on different drives."""
    return (Path(os.path.relpath(path, folder)) if folder.drive == path.drive else path).as_posix()


def _relative(path: Path, info: SerializationInfo) -> str:
    return relative_to(path, info.context) if isinstance(info.context, Path) else path.as_posix()


def _absolute(path: Path, info: ValidationInfo) -> Path:
    return Path(os.path.normpath(info.context / path)) if isinstance(info.context, Path) else path


ProjectPath = Annotated[Path, AfterValidator(_absolute), PlainSerializer(_relative)]
"""Absolute in memory, and relative to the project's folder on disk."""


class Media(Strict):
    """A file or folder, and a digest by which a change to it is noticed."""

    path: ProjectPath
    fingerprint: str

    @staticmethod
    def of(path: Path) -> "Media":
        """A reference to what is at `path` now."""
        if re.search("[\ud800-\udfff]", str(path.absolute())):
            raise InputError(f"{str(path)!a} has a name that is not valid text. Rename it.")
        try:
            return Media(
                path=path.parent.resolve() / path.name if path.is_file() else path.resolve(),
                fingerprint=_fingerprint(path),
            )
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error

    def check(self) -> None:
        """Raise `MediaError` unless the same content is still there."""
        if not self.path.exists():
            raise MediaError(self, f"{self.path} is missing. If it was moved, relink it.")
        if Media.of(self.path).fingerprint != self.fingerprint:
            raise MediaError(self, f"{self.path} has changed since the project was made. Relink it to accept that.")


class MediaError(ProjectError):
    """A project's file is missing or has changed."""

    def __init__(self, media: Media, message: str) -> None:
        super().__init__(message)
        self.media = media


def _fingerprint(path: Path) -> str:
    """Of the size and evenly spread samples, so a long video is quick. A folder adds its files' names and sizes."""
    digest = hashlib.blake2b(digest_size=16)
    files = list_files(path) if path.is_dir() else [path]
    for file in files:
        digest.update(f"{file.stat().st_size} {file.name if path.is_dir() else ''}".encode(errors="replace"))
    for file in files[:: len(files) // 4 + 1]:
        with file.open("rb") as stream:
            for offset in range(0, size := file.stat().st_size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                stream.seek(offset)
                digest.update(stream.read(_SAMPLE_BYTES))
    return digest.hexdigest()
