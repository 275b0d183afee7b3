"""A log record whenever Numba compiles one of our kernels instead of loading it from its cache."""

import functools
import logging

log = logging.getLogger("skinseg_cli.compiling")


@functools.cache
def watch_compiler() -> None:
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, started: event.Event) -> None:
            function = started.data["dispatcher"].py_func
            if function.__module__.startswith("skinseg_cli."):
                log.info("compiling %s", function.__name__)

        def on_end(self, ended: event.Event) -> None:
            pass

    event.register("numba:compile", Listener())
