"""Keeps a long run's memory from growing."""

import ctypes
import platform


def release_freed_memory() -> None:
    """glibc keeps the pages that large arrays leave between small, lasting ones: some 10 MB for each key frame."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
