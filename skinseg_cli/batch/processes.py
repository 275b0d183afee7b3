"""Local workers. A ProcessPoolExecutor would fail every task when one worker dies, and outlive a killed parent."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import Any

from skinseg_cli import cores, signals
from skinseg_cli.batch.attempt import Result, Task, attempt
from skinseg_cli.compile_log import compiling
from skinseg_cli.errors import SkinsegError

_CLEANING_SECONDS = 10


def run_in_processes(
    function: Callable[[Task], Result], tasks: list[Task], count: int
) -> Generator[tuple[Task, Result | SkinsegError], None, None]:
    """Keep `count` workers busy, each paying for start-up once. One that dies fails its own task and is replaced."""
    context = multiprocessing.get_context("spawn")  # forking a process that has threads can deadlock
    waiting, share = deque(tasks), cores.usable_cores() // count
    workers: dict[Any, Any] = {}
    busy: dict[Any, Task] = {}

    def assign(pipe: Connection) -> None:
        busy[pipe] = waiting.popleft()
        with suppress(OSError):  # a dead worker is found when its answer is read
            pipe.send((function, busy[pipe]))

    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                pipe, far_end = context.Pipe()
                worker = context.Process(target=_serve, args=(far_end, share), daemon=True)
                with _ctrl_c_blocked():
                    worker.start()
                    workers[pipe] = worker
                far_end.close()
                assign(pipe)
            ready: list[Any] = wait(list(busy))
            for pipe in ready:
                try:
                    answer = pipe.recv()
                except (EOFError, OSError):
                    dead = workers.pop(pipe)
                    dead.join()
                    pipe.close()
                    task = busy.pop(pipe)
                    yield task, SkinsegError(f"{task}: its worker died ({_cause(dead.exitcode)})")
                    continue
                if isinstance(answer, logging.LogRecord):
                    compiling.handle(answer)
                    continue
                task = busy.pop(pipe)
                if waiting:
                    assign(pipe)
                else:
                    pipe.close()
                yield task, answer
    finally:
        for pipe, worker in workers.items():
            worker.terminate()
            pipe.close()
        for worker in workers.values():
            worker.join(_CLEANING_SECONDS)
            worker.kill()


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Children inherit this. A terminal signals them all, and one that is still starting would print a traceback."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # the first spawn would do this, and unblock the signal as it did so
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _cause(status: int) -> str:
    return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"


class _Forward(logging.Handler):
    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe = pipe

    def emit(self, record: logging.LogRecord) -> None:
        self._pipe.send(record)


def _serve(pipe: Connection, share: int) -> None:
    with suppress(signals.Stopped, EOFError, OSError), signals.stop_on_signals(), cores.limited_to(share):
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        cores.tune_process()
        compiling.setLevel(logging.INFO)
        compiling.addHandler(_Forward(pipe))
        while True:
            pipe.send(attempt(*pipe.recv()))
            signals.resume()
    os._exit(0)  # all is closed by now, and taking Numba apart is slow


def _stop_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_CLEANING_SECONDS)
    os._exit(1)
