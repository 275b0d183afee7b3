"""How a process uses the machine: its share of the cores, and its memory."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

_share: int | None = None


def forgo_thread_pools() -> None:
    """The work is already spread over threads, beside which these pools would only spin. Call before their import."""
    for pool in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(pool, "1")


def keep_freed_memory() -> None:
    """glibc would hand each picture's memory back to the system, and fault it in again for the next.

    It keeps twice the largest block that it has seen freed, up to 32 MB: see M_MMAP_THRESHOLD in mallopt(3).
    """
    bytes(30_000_000)


def wait_for_a_core() -> None:
    """Keep this thread, as it wakes, from displacing one that holds the interpreter's lock, which would stall both."""
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def usable_cores() -> int:
    """The cores this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no such file, or a quota of "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def default_workers() -> int:
    """One video keeps about two cores busy, but not while it opens and closes: two cores get two workers."""
    cores = usable_cores()
    return max(min(cores, 2), cores // 2)


def set_share(cores: int) -> None:
    """Tell a worker how many cores are its own."""
    global _share
    _share = max(1, cores)


def share() -> int:
    """The cores that one video in this process may use."""
    return _share or usable_cores()
