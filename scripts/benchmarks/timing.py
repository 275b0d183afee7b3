"""Timing whole commands beside their floors."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

Command = Sequence[str | Path]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def measure(command: Command) -> Cost:
    """Run a command in an empty folder, which takes its outputs."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as messages:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=messages, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = status
        if status:
            messages.seek(0)
            raise SystemExit(f"{command} failed:\n{messages.read().decode()}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


class Timer:
    def __init__(self, repeats: int) -> None:
        self._repeats = repeats

    def __call__(self, commands: Mapping[str, Command]) -> dict[str, Cost]:
        """Each command's median. They take turns, so that a slow spell of the machine falls on all alike."""
        rounds = [{name: measure(command) for name, command in commands.items()} for _ in range(self._repeats)]
        return {name: median_low(costs[name] for costs in rounds) for name in commands}
