"""Keeps a long run's memory from growing."""

import ctypes
import platform
from functools import cache


def release_freed_memory() -> None:
    """glibc keeps the pages that large arrays leave between small, lasting ones: some 10 MB for each key frame."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    """Elsewhere, finding that out reads the whole interpreter."""
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
