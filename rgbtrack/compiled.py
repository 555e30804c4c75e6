"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, update_wrapper
from typing import Any, ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile on first use, cache on disk, and release the GIL while running.

    There is no `fastmath`: with it, a kernel that was just compiled gives other last bits than its cached copy.
    """
    return _Kernel(function)


class _Kernel:
    """Puts off importing numba until a kernel runs, so that the window opens without it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        update_wrapper(self, function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._dispatcher(*args, **kwargs)

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        dispatcher = numba.njit(nogil=True, error_model="numpy")(self._function)
        with suppress(RuntimeError):  # neither the installation nor the home can be written to
            dispatcher.enable_caching()
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        """How numba sees this when another kernel calls it."""
        return self._dispatcher._numba_type_
