"""How a process uses the machine: its share of the cores, and the tuning that only our own processes get."""

import math
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path, PurePosixPath

_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])  # of cgroup v2 and v1

_share: ContextVar[int] = ContextVar("share", default=0)
_tuned = False


def tune_process() -> None:
    """For the command and its local workers, before they import NumPy. A program that imports us is left alone."""
    global _tuned
    _tuned = True
    # Pillow warns of large pictures, which we refuse, and of odd metadata, which does not change the pixels.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    # The work is already spread over threads, beside which these pools would only spin.
    for pool in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(pool, "1")
    # glibc would hand each picture's memory back to the system, and fault it in again for the next. It keeps twice
    # the largest block that it has seen freed, up to 32 MB: see M_MMAP_THRESHOLD in mallopt(3).
    bytes(30_000_000)


def tune_thread() -> None:
    """In a tuned process, keep this thread from displacing, as it wakes, the one that holds the interpreter's lock."""
    if _tuned and sys.platform == "linux":
        with suppress(OSError):
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def usable_cores() -> int:
    """The cores this process may run on, within its container's or its service's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for folder in _cgroup_folders():
        for names in _QUOTA_FILES:
            with suppress(OSError, ValueError):  # no such file, or a quota of "max"
                quota, period = map(int, b" ".join((folder / name).read_bytes() for name in names).split())
                if quota > 0:
                    cores = min(cores, math.ceil(quota / period))
    return cores


def _cgroup_folders() -> Iterator[Path]:
    """This process's groups and those above them, all of whose quotas bind. A container may see only the top one."""
    with suppress(OSError):
        for line in os.fsdecode(_OWN_CGROUPS.read_bytes()).splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                top, group = _CGROUPS / "cpu" if controllers else _CGROUPS, PurePosixPath(name.lstrip("/"))
                yield from (top / folder for folder in (group, *group.parents))


def default_workers() -> int:
    """One video keeps about two cores busy, but not while it opens and closes: two cores get two workers."""
    cores = usable_cores()
    return max(min(cores, 2), cores // 2)


@contextmanager
def limited_to(cores: int) -> Iterator[None]:
    """Set the share of the videos that this thread opens."""
    token = _share.set(max(1, cores))
    try:
        yield
    finally:
        _share.reset(token)


def share() -> int:
    """The cores that one video may use."""
    return _share.get() or usable_cores()
