"""Local workers. A ProcessPoolExecutor would fail every job when one worker dies, and outlive a killed parent."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from skinseg_cli import cores
from skinseg_cli.batch.workers import Job, Result, attempt, failure
from skinseg_cli.errors import SkinsegError
from skinseg_cli.notices import compiling
from skinseg_cli.signals import Stopped, children_deaf_to_ctrl_c, stop_on_signals

_CLEANING_SECONDS = 10


def run_in_processes(
    function: Callable[[Job], Result], jobs: list[Job], count: int
) -> Generator[tuple[Job, Result | SkinsegError], None, None]:
    """Keep `count` workers busy, each paying for start-up once. One that dies fails its own job and is replaced."""
    context = multiprocessing.get_context("spawn")  # forking a process that has threads can deadlock
    waiting = deque(jobs)
    workers: dict[Any, Any] = {}
    busy: dict[Any, Job] = {}

    def assign(pipe: Connection) -> None:
        busy[pipe] = waiting.popleft()
        with suppress(OSError):  # a dead worker is found when its answer is read
            pipe.send(busy[pipe])

    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                pipe, far_end = context.Pipe()
                worker = context.Process(
                    target=_serve, args=(far_end, function, cores.usable_cores() // count), daemon=True
                )
                with children_deaf_to_ctrl_c():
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
                    job = busy.pop(pipe)
                    yield job, failure(job, f"its worker died ({_cause(dead.exitcode)})")
                    continue
                if isinstance(answer, logging.LogRecord):
                    compiling.handle(answer)
                    continue
                job = busy.pop(pipe)
                if waiting:
                    assign(pipe)
                else:
                    pipe.close()
                yield job, answer
    finally:
        for pipe, worker in workers.items():
            worker.terminate()
            pipe.close()
        for worker in workers.values():
            worker.join(_CLEANING_SECONDS)
            worker.kill()


def _cause(status: int) -> str:
    return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"


class _Forward(logging.Handler):
    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe = pipe

    def emit(self, record: logging.LogRecord) -> None:
        self._pipe.send(record)


def _serve(pipe: Connection, function: Callable[[Any], Any], share: int) -> None:
    with suppress(Stopped, EOFError, OSError), stop_on_signals():
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        cores.set_share(share)
        compiling.setLevel(logging.INFO)
        compiling.addHandler(_Forward(pipe))
        while True:
            pipe.send(attempt(function, pipe.recv()))
    os._exit(0)  # all is closed by now, and taking Numba apart is slow


def _stop_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_CLEANING_SECONDS)
    os._exit(1)
