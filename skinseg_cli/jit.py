"""How every kernel is compiled, and kept for later runs."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from skinseg_cli.notices import compiling

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, which takes a quarter of a short clip's run."""
        rtsys.initialize(context)  # all that loaded code can need
        loaded = None
        with self._guard_against_spurious_io_errors():
            loaded = self._load_overload(signature, context)
        if loaded is None:
            compiling.info("compiling %s", self._name)
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs the next run time, and no more
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile on the first call. A kernel allocates nothing, so it does without Numba's reference counting."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
    with suppress(RuntimeError):  # a read-only install, and no writable home
        compiled._cache = _Cache(function)
    return compiled
