"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

import numba

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Reordering lets sums vectorise. The flags that assume finite numbers are left out.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile on first use, cache on disk, and release the GIL while running."""
    return numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
