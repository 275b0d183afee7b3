"""The one way that the engine uses threads: a generator that runs ahead of its consumer."""

import atexit
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from queue import SimpleQueue
from typing import Any, Generic, Self, TypeVar

from skinseg_cli.cores import tune_thread

Item = TypeVar("Item")

_DEPTH, _EXTRA_DEPTH = 2, 4
_END = object()


class Prefetcher(Generic[Item]):
    """Runs a generator in its own thread, a few items ahead, and raises its errors where the items are taken.

    The thread closes the generator, so whatever that has open is only ever touched by one thread. `patience` limits
    how long closing waits for it, in seconds, where it may be stuck in a read that nothing can interrupt.
    """

    def __init__(self, items: Generator[Item, None, None], name: str, patience: float | None = None) -> None:
        self.cpu_seconds = 0.0
        self._patience = patience
        self._closed = False
        self._error: BaseException | None = None
        # Two SimpleQueues, items one way and leave to make another the other, cost far less than one bounded Queue.
        self._items: SimpleQueue[Any] = SimpleQueue()
        self._room: SimpleQueue[None] = SimpleQueue()
        for _ in range(_DEPTH):
            self._room.put(None)
        self._thread = threading.Thread(target=self._produce, args=(items,), name=f"skinseg-{name}", daemon=True)
        self._thread.start()
        atexit.register(self.close)  # a caller may exit while it still holds an unfinished run

    def deepen(self) -> None:
        """Let it run further ahead, which evens out bursts of work, where items are small enough to keep."""
        for _ in range(_EXTRA_DEPTH):
            self._room.put(None)

    def _produce(self, items: Generator[Item, None, None]) -> None:
        try:
            tune_thread()
            with closing(items):
                for item in items:
                    self._items.put(item)
                    self._room.get()
                    if self._closed:
                        break
        except BaseException as error:
            self._error = error
        finally:
            self.cpu_seconds = time.thread_time()
            self._items.put(_END)

    def __iter__(self) -> Iterator[Item]:
        while (item := self._items.get()) is not _END and not self._closed:
            self._room.put(None)
            yield item
        if self._error and not self._closed:
            raise self._error

    def stop(self) -> None:
        """Wake both ends, without waiting. Stop every stage of a chain before closing any."""
        self._closed = True
        self._room.put(None)
        self._items.put(_END)

    def close(self) -> None:
        self.stop()
        atexit.unregister(self.close)
        if self._thread is not threading.current_thread():  # the garbage collector may run in any thread
            self._thread.join(self._patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
