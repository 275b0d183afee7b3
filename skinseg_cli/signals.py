"""Ctrl-C and SIGTERM as one exception, so that every `with` block cleans up on the way out.

Only the command and its workers handle signals. In any other program `defer` and `resume` do nothing.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_received: int | None = None  # the first signal: a second must not cut the cleaning short
_deferred = False


class Stopped(BaseException):
    """A signal asked this process to end."""

    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def stop_on_signals() -> Iterator[None]:
    """Raise `Stopped` in the main thread, once. Afterwards signals are ignored, as the process is ending anyway."""
    global _deferred
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    try:
        sys.unraisablehook = _send_again
        for number in numbers:
            signal.signal(number, _stop)
        yield
    except Exception as error:
        if _received and not _deferred:  # an interrupted import, say, reports an error of its own instead
            raise Stopped(_received) from error
        raise
    finally:
        _deferred = True
        for number in numbers:  # on its way out, Python would put back the default, which kills
            signal.signal(number, signal.SIG_IGN)


def defer() -> None:
    """Outputs are about to be replaced, which an interruption would deny. From here a signal waits for `resume`."""
    global _deferred
    if not _deferred:
        resume()  # in case a library swallowed the exception
        _deferred = True


def resume() -> None:
    """More work is about to begin, so a signal that has been waiting takes effect."""
    global _deferred
    _deferred = False
    if _received:
        raise Stopped(_received)


def _stop(number: int, _: object) -> None:
    global _received
    if not _received:
        _received = number
        if not _deferred:
            raise Stopped(number)


def _send_again(ignored: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that lands in a destructor or in a callback from C."""
    global _received
    if isinstance(ignored.exc_value, Stopped):
        threading.Timer(0.01, os.kill, (os.getpid(), ignored.exc_value.number)).start()
        _received = None
    elif not _received:
        sys.__unraisablehook__(ignored)
