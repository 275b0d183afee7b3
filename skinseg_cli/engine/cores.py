"""How the machine's cores are shared among videos."""

import ctypes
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
    """glibc would return each frame's arrays to the system, and fault them in again for the next frame."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, mmap_threshold = -1, -3
        mallopt(trim_threshold, 64 << 20)
        mallopt(mmap_threshold, 32 << 20)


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
