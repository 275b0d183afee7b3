"""Tasks on a Dask cluster whose machines see the same files at the same paths."""

import io
import pickle
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from msgspec.structs import asdict

from skinseg_cli import cores
from skinseg_cli.batch.attempt import Result, Task, attempt
from skinseg_cli.config import Config
from skinseg_cli.errors import SkinsegError, UsageError

_CONNECT_SECONDS = 10
_NO_WORKERS_SECONDS = 120


def run_on_cluster(
    function: Callable[[Task], Result], tasks: list[Task], address: str
) -> Generator[tuple[Task, Result | SkinsegError], None, None]:
    """Dask gives a lost worker's tasks to another, and gives up on any that has been on several lost workers.

    That includes tasks that only waited beside one that kills its worker, so each is tried once more, alone.
    """
    try:
        from distributed import Client, KilledWorker  # an optional dependency
    except ImportError as error:
        raise UsageError("--scheduler needs Dask: pip install 'skinseg-cli[cluster]'") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise SkinsegError(f"{address}: no Dask scheduler answered in {_CONNECT_SECONDS} seconds") from error
    except ValueError as error:
        raise UsageError(f"{address}: not a scheduler's address, such as tcp://host:8786") from error

    with client:
        rounds = deque([tasks])
        while rounds:
            together = rounds.popleft()
            futures = {client.submit(_run, _pack(function, task), pure=False): task for task in together}
            for future in _as_finished(futures, client, address):
                task = futures[future]
                try:
                    answer = pickle.loads(future.result(timeout=_NO_WORKERS_SECONDS))
                except KilledWorker:
                    if len(together) > 1:
                        rounds.append([task])
                        continue
                    answer = SkinsegError(f"{task}: every worker that was given it died")
                except CancelledError:
                    answer = SkinsegError(f"{task}: the scheduler at {address} was lost, or cancelled it")
                except Exception as error:
                    answer = SkinsegError(f"{task}: the cluster could not run it ({type(error).__name__}: {error})")
                finally:
                    future.release()  # or Dask would run the task again if its worker were lost
                yield task, answer


def _as_finished(futures: Collection[Any], client: Any, address: str) -> Iterator[Any]:
    """Unlike Dask's `as_completed`, this does not wait for ever on a cluster without workers."""
    finished: SimpleQueue[Any] = SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    left, last_had_workers = len(futures), time.monotonic()
    while left:
        try:
            future = finished.get(timeout=1)
        except Empty:
            if _has_workers(client, address):
                last_had_workers = time.monotonic()
            elif time.monotonic() - last_had_workers > _NO_WORKERS_SECONDS:
                raise SkinsegError(f"{address}: no workers for {_NO_WORKERS_SECONDS} seconds") from None
        else:
            left, last_had_workers = left - 1, time.monotonic()
            yield future


def _has_workers(client: Any, address: str) -> bool:
    try:
        return bool(client.nthreads())
    except Exception as error:
        raise SkinsegError(f"{address}: lost the scheduler") from error


class _AbsolutePaths(pickle.Pickler):
    """A worker has its own working directory, so every path in a task leaves here as an absolute one."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):
            return Path, (str(value.absolute()),)
        if isinstance(value, Config):
            return _config, (asdict(value) | {key: str(path.absolute()) for key, path in value.named_files().items()},)
        return NotImplemented


def _config(settings: dict[str, Any]) -> Config:
    return Config(**settings)


def _pack(function: Callable[[Task], Result], task: Task) -> bytes:
    packed = io.BytesIO()
    _AbsolutePaths(packed).dump((function, task))
    return packed.getvalue()


def _run(packed: bytes) -> bytes:
    with cores.limited_to(1):  # Dask gives a worker as many tasks as it has cores
        return pickle.dumps(attempt(*pickle.loads(packed)))
