"""Many tasks, on this machine's cores or on a cluster."""

from collections.abc import Callable, Generator, Iterable

from skinseg_cli import cores
from skinseg_cli.batch.attempt import Result, Task, attempt
from skinseg_cli.batch.cluster import run_on_cluster
from skinseg_cli.batch.processes import run_in_processes
from skinseg_cli.errors import SkinsegError


def run_jobs(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Task, Result | SkinsegError], None, None]:
    """Yield each task with `function(task)` or its error, in the order they finish.

    The function, the tasks and the results must pickle. Closing the generator stops the local workers.
    """
    tasks = list(tasks)
    if scheduler:
        yield from run_on_cluster(function, tasks, scheduler)
    elif len(tasks) > 1:
        yield from run_in_processes(function, tasks, min(workers or cores.default_workers(), len(tasks)))
    else:
        yield from ((task, attempt(function, task)) for task in tasks)
