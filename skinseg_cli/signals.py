"""Ctrl-C and SIGTERM as one exception, so that every `with` block cleans up on the way out."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Stopped(BaseException):
    """A signal asked this process to end."""

    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def stop_on_signals() -> Iterator[None]:
    """Raise `Stopped` in the main thread, once: a second signal must not cut the cleaning short."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise Stopped(number)

    def try_again(ignored: Any) -> None:
        """Python drops an exception that lands in a destructor or in a callback from C."""
        if isinstance(ignored.exc_value, Stopped):
            threading.Timer(0.01, os.kill, (os.getpid(), ignored.exc_value.number)).start()
            received.clear()
        elif not received:
            sys.__unraisablehook__(ignored)

    sys.unraisablehook = try_again
    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, stop)
    try:
        yield
    except Exception as error:
        if received:  # an interrupted import, say, reports an error of its own instead
            raise Stopped(received[0]) from error
        raise
    finally:
        received.append(0)  # from here the process is ending anyway


@contextmanager
def children_deaf_to_ctrl_c() -> Iterator[None]:
    """A terminal signals the whole group, and a worker that is still starting would answer with a traceback."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # the first spawn would do this, and unblock the signal as it did so
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)
