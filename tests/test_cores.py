import os
import subprocess
import sys

import pytest
from conftest import DEMO

from skinseg_cli import cores


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/a.slice/b", {"a.slice/cpu.max": "200000 100000\n", "a.slice/b/cpu.max": "800000 100000\n"}, 2),
        ("5:cpuset:/\n4:cpu,cpuacct:/docker/unseen\n0::/", version_1("cpu", 50000), 1),
        ("4:cpuacct,cpu:/job:1", version_1("cpu", -1) | version_1("cpu/job:1", 400000), 4),
        ("4:cpu:/", version_1("cpu", -1), 64),
    ],
)
def test_a_quota_limits_the_cores(tmp_path, monkeypatch, groups, files, expected):
    for name, text in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cores, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert cores.usable_cores() == expected


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's threads are tuned")
@pytest.mark.parametrize("tuned", [False, True])
def test_threads_and_pools_are_tuned_only_in_our_own_processes(tuned):
    script = f"""
import os, threading, skinseg_cli, skinseg_cli.cores
os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
os.environ.pop("MKL_NUM_THREADS", None)
if {tuned}:
    skinseg_cli.cores.tune_process()
results = skinseg_cli.segment({str(DEMO)!r}, method="static", light=False)
next(results)
policies = [os.sched_getscheduler(thread.native_id) for thread in threading.enumerate()]
print(os.SCHED_BATCH in policies, "MKL_NUM_THREADS" in os.environ)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == f"{tuned} {tuned}\n"
