"""Many jobs, on this machine's cores or on a cluster."""

from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

from skinseg_cli import cores
from skinseg_cli.errors import SkinsegError

Job = TypeVar("Job")
Result = TypeVar("Result")


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Job, Result | SkinsegError], None, None]:
    """Yield each job with `function(job)` or its error, in the order they finish.

    The function, the jobs and the results must pickle. Closing the generator stops the local workers.
    """
    jobs = list(jobs)
    if scheduler:
        from skinseg_cli.batch.cluster import run_on_cluster

        yield from run_on_cluster(function, jobs, scheduler)
    elif len(jobs) > 1:
        from skinseg_cli.batch.processes import run_in_processes

        yield from run_in_processes(function, jobs, min(workers or cores.default_workers(), len(jobs)))
    else:
        yield from ((job, attempt(function, job)) for job in jobs)


def attempt(function: Callable[[Job], Result], job: Job) -> Result | SkinsegError:
    """No video, however strange, may stop the others."""
    try:
        return function(job)
    except SkinsegError as error:
        return type(error)(str(error))  # without its cause, which may not pickle and holds on to frames
    except Exception as error:
        return failure(job, f"unexpected {type(error).__name__}: {error}")


def failure(job: object, reason: str) -> SkinsegError:
    """An error for a job that could not report its own. A job's `str` should name its video."""
    return SkinsegError(f"{job}: {reason}")
