"""How every kernel is compiled, and kept for later runs."""

import functools
import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload

from skinseg_cli.compile_log import compiling

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on the first call. A kernel raises nothing, and may be called from Python or from a kernel in its file.

    A cache that cannot be read or written costs time, and no more.
    """
    compiled = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            compiled = compiled or _cached(function)
            return compiled(*arguments)
        except Exception:  # a damaged pickle can raise anything; a mistake of our own is raised again below
            with suppress(OSError, RuntimeError):
                _cached(function).recompile()  # empties the index, so that the next run mends the cache
            compiled = numba.njit(function, **_OPTIONS)
        return compiled(*arguments)

    overload(call, jit_options=_OPTIONS, strict=False)(lambda *types: function)
    return cast(Function, call)


def _cached(function: Callable[..., Any]) -> Any:
    """Give the cache's files a name of their own for each version of the code, and of the constants compiled into it.

    Numba reuses its files and writes the index first, so after a failed write the index would lead to old code.
    """
    constants = {name: value for name, value in function.__globals__.items() if isinstance(value, int | float)}
    source = Path(inspect.getfile(function)).read_bytes()
    version = zlib.crc32(source + repr((constants, _OPTIONS, numba.__version__)).encode())
    function.__qualname__ = f"{function.__name__}_{version:08x}"
    return numba.njit(function, cache=True, **_OPTIONS)


class _CompileLogger(event.Listener):
    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if str(dispatcher.__module__).startswith("skinseg_cli."):  # a host's own function may have no module
            compiling.info("compiling %s", dispatcher.__name__)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileLogger())
