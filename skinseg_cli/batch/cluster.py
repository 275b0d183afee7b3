"""Jobs on a Dask cluster whose machines see the same files at the same paths."""

import io
import logging
import pickle
import time
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from msgspec.structs import asdict

from skinseg_cli import cores
from skinseg_cli.batch.workers import Job, Result, attempt, failure
from skinseg_cli.config import Config
from skinseg_cli.engine.settings import named_files
from skinseg_cli.errors import SkinsegError, UsageError

_CONNECT_SECONDS = 10
_NO_WORKERS_SECONDS = 120


def run_on_cluster(
    function: Callable[[Job], Result], jobs: list[Job], address: str
) -> Generator[tuple[Job, Result | SkinsegError], None, None]:
    """Dask gives a lost worker's job to another."""
    with _connect(address) as client:
        finished: SimpleQueue[Any] = SimpleQueue()
        pending = {client.submit(_run, _pack(function, job), pure=False): job for job in jobs}
        for future in pending:
            future.add_done_callback(finished.put)
        staffed = time.monotonic()
        while pending:
            try:
                future = finished.get(timeout=1)
            except Empty:
                if _has_workers(client, address):
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > _NO_WORKERS_SECONDS:
                    raise SkinsegError(f"{address}: no workers for {_NO_WORKERS_SECONDS} seconds") from None
                continue
            job = pending.pop(future)
            try:
                answer = pickle.loads(future.result(timeout=_NO_WORKERS_SECONDS))
            except CancelledError:
                answer = failure(job, f"the scheduler at {address} was lost, or cancelled it")
            except Exception as error:
                answer = failure(job, f"the cluster could not run it ({type(error).__name__}: {error})")
            future.release()  # or Dask would run the job again if its worker were lost
            yield job, answer


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError("--scheduler needs Dask: pip install 'skinseg-cli[cluster]'") from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its failures reach us as exceptions too
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise SkinsegError(f"{address}: no Dask scheduler answered in {_CONNECT_SECONDS} seconds") from error
    except ValueError as error:
        raise UsageError(f"{address}: not a scheduler's address, such as tcp://host:8786") from error


def _has_workers(client: Any, address: str) -> bool:
    try:
        return bool(client.nthreads())
    except Exception as error:
        raise SkinsegError(f"{address}: lost the scheduler") from error


class _AbsolutePaths(pickle.Pickler):
    """A worker has its own working directory, so every path in a job leaves here as an absolute one."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):
            return Path, (str(value.absolute()),)
        if isinstance(value, Config):
            return _config, (asdict(value) | {key: str(path.absolute()) for key, path in named_files(value).items()},)
        return NotImplemented


def _config(settings: dict[str, Any]) -> Config:
    return Config(**settings)


def _pack(function: Callable[[Job], Result], job: Job) -> bytes:
    packed = io.BytesIO()
    _AbsolutePaths(packed).dump((function, job))
    return packed.getvalue()


def _run(packed: bytes) -> bytes:
    cores.forgo_thread_pools()
    cores.set_share(1)  # Dask gives a worker as many jobs as it has cores
    return pickle.dumps(attempt(*pickle.loads(packed)))
