"""Batches through the real command, with real workers."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import psutil
import pytest
from conftest import COMMAND, ROOT, ffmpeg, moving_patch, read_clip, skinseg, write_clip

from skinseg_cli.batch.workers import run_jobs
from tests.batch.engine_support import STATIC, listing, outcomes, stamps, wait_until

PICTURES, MASKS = moving_patch()
OUTPUTS = ["a.mp4", "b.mp4", "c.mp4"]


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    """Two clips long enough to be caught half done, after a short one."""
    folder = tmp_path_factory.mktemp("shelf")
    write_clip(folder / "a.mp4", PICTURES)
    ffmpeg("-stream_loop", 299, "-i", folder / "a.mp4", "-c", "copy", folder / "b.mp4")
    shutil.copy(folder / "b.mp4", folder / "c.mp4")
    return folder


@contextmanager
def started(*command, **options):
    with subprocess.Popen([*map(str, command)], **{"stderr": subprocess.PIPE, "text": True} | options) as process:
        try:
            yield process
        finally:
            process.kill()


def writer_of(name, processes):
    """The process that has a draft of that output open."""
    for process in processes:
        with suppress(psutil.Error):
            if any(file.path.endswith(f"new/{name}") for file in process.open_files()):
                return process
    return None


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_broken_video_is_named_last_and_stops_no_other(tmp_path):
    write_clip(tmp_path / "in" / "deep" / "good.mov", PICTURES)
    (tmp_path / "in" / "bad.mp4").write_text("not a video")
    arguments = ("segment", "in", "-o", "out", *STATIC)
    listed = skinseg(*arguments, "--dry-run", "-j", 1, cwd=tmp_path).stdout.splitlines()
    assert listed == ["planned in/bad.mp4 -> out/bad.mp4", "planned in/deep/good.mov -> out/deep/good.mp4"]
    assert not (tmp_path / "out").exists()

    done = skinseg(*arguments, "--json", status=1, cwd=tmp_path)
    assert "in/bad.mp4: not a video" in done.stderr.splitlines()[-1]
    videos = json.loads(done.stdout)["videos"]
    assert [(video["status"], video["no_skin_share"]) for video in videos] == [("failed", None), ("written", 0)]
    assert listing(tmp_path / "out") == ["deep/good.mp4"]
    assert np.array_equal(read_clip(tmp_path / "out" / "deep" / "good.mp4") >= 128, MASKS > 0)


def test_after_kill_9_no_worker_lives_on_and_a_second_run_finishes(shelf, tmp_path):
    arguments = ("segment", shelf, "-o", tmp_path, *STATIC, "-j", 1)
    with started(*COMMAND, *arguments) as batch:
        parent = psutil.Process(batch.pid)
        wait_until(lambda: writer_of("b.mp4", parent.children())).kill()  # which leaves its draft behind
        wait_until(lambda: writer_of("c.mp4", parent.children()))  # and the batch goes on
        children = parent.children(recursive=True)
        batch.kill()
        wait_until(lambda: all(map(has_ended, children)))
    assert any(name.endswith("new/b.mp4") for name in listing(tmp_path))
    finished = stamps(tmp_path)[tmp_path / "a.mp4"]
    skinseg(*arguments)
    assert sorted(path.name for path in tmp_path.iterdir()) == OUTPUTS
    assert stamps(tmp_path)[tmp_path / "a.mp4"] == finished


def test_ctrl_c_on_the_whole_group_leaves_no_draft(shelf, tmp_path):
    with started(*COMMAND, "segment", shelf, "-o", tmp_path, *STATIC, start_new_session=True) as batch:
        wait_until(lambda: writer_of("b.mp4", psutil.Process(batch.pid).children()))
        os.killpg(batch.pid, signal.SIGINT)
        assert (batch.stderr.read(), batch.wait()) == ("Interrupted.\n", 130)
    assert {path.name for path in tmp_path.iterdir()} <= {"a.mp4", "c.mp4"}  # these may be done already


def test_a_crash_or_a_bug_fails_one_job_and_workers_are_used_again():
    jobs = ["__import__('os')._exit(3)", "1 / 0", "__import__('os').getpid()", "__import__('os').getpid() + 0"]
    crash, bug, first, second = (answer for _, answer in run_jobs(eval, jobs, workers=1))
    assert "its worker died (exit status 3)" in str(crash)
    assert "1 / 0: unexpected ZeroDivisionError" in str(bug)
    assert first == second != os.getpid()


def dask(stack, folder, *worker_options, workers=1, **environment):
    """Start a cluster on this machine, and return its address and its workers' processes."""
    program, address_file = (sys.executable, "-m", "dask"), folder / "scheduler.json"
    shared = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    shared += ("--scheduler-file", address_file)
    elsewhere = {"cwd": ROOT, "stderr": subprocess.DEVNULL, "env": os.environ | environment | {"TMPDIR": str(folder)}}
    stack.enter_context(started(*program, "scheduler", "--port", 0, *shared, **elsewhere))
    worker = (*program, "worker", "--nthreads", 1, *worker_options, *shared)
    processes = [psutil.Process(stack.enter_context(started(*worker, **elsewhere)).pid) for _ in range(workers)]
    wait_until(lambda: address_file.exists() and address_file.read_text().endswith("}"))
    return json.loads(address_file.read_text())["address"], processes


def test_a_task_that_kills_its_dask_worker_fails_none_that_waited_there(tmp_path):
    fatal = "__import__('time').sleep(0.5) or __import__('os')._exit(3)"
    with ExitStack() as stack:
        address, _ = dask(stack, tmp_path, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0")
        answers = dict(run_jobs(eval, [fatal, "1 + 1", "2 + 2"], scheduler=address))
    assert "every worker that was given it died" in str(answers.pop(fatal))
    assert answers == {"1 + 1": 2, "2 + 2": 4}


def test_a_cluster_that_loses_a_worker_gives_the_local_masks(shelf, tmp_path):
    with ExitStack() as stack:
        address, workers = dask(stack, tmp_path, "--no-nanny", workers=2)
        command = (*COMMAND, "segment", shelf, "-o", "far", *STATIC, "--scheduler", address, "-q")
        batch = stack.enter_context(started(*command, "--report", "shelf.html", cwd=tmp_path))
        wait_until(lambda: writer_of("b.mp4", workers)).kill()
        assert (batch.stderr.read(), batch.wait()) == ("", 0)
    assert (tmp_path / "shelf.html").read_text(encoding="utf-8").count('class="thumbnails"') == 3
    assert outcomes(shelf, masks=tmp_path / "near") == ["written"] * 3
    assert sorted(path.name for path in (tmp_path / "far").iterdir()) == OUTPUTS
    for name in OUTPUTS:
        assert np.array_equal(read_clip(tmp_path / "far" / name), read_clip(tmp_path / "near" / name))
