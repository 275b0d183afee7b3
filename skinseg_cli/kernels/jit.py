"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on the first call, and keep the result for later runs where any cache folder can be written."""
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # a read-only install, and no writable home
        return numba.njit(function, **_OPTIONS)
