"""What the engine's tests share."""

import csv
import threading
import time
from pathlib import Path

from skinseg_cli.batch.attempt import attempt
from skinseg_cli.batch.job import Job
from skinseg_cli.batch.plan import make_plan
from skinseg_cli.batch.resume import complete
from skinseg_cli.config import Config
from skinseg_cli.media.source import Source
from skinseg_cli.outputs.catalogue import OUTPUTS
from skinseg_cli.records import MaskOptions

STATIC = ("--method", "static")


def plan(*inputs, config=None, mask_format=None, all_titles=False, span=None, soft=False, force=False, **outputs):
    """The plan that the command would make, without a process's start-up."""
    template = Job(Source(Path(), **span or {}), {}, config or Config(method="static"), MaskOptions(soft), force=force)
    named = {output: str(outputs[output.name]) for output in OUTPUTS if output.name in outputs}
    return make_plan(list(inputs), named, template, mask_format=mask_format, all_titles=all_titles)


def outcomes(*inputs, **options):
    """Carry a plan out here: each job's status, or its error's text."""
    answers = [attempt(complete, job) for job in plan(*inputs, **options).jobs]
    return [str(getattr(answer, "status", answer)) for answer in answers]


def listing(folder):
    """Every file under a folder, hidden ones too."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def stamps(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def engine_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("skinseg")]


def wait_until(condition):
    """The limit is only there so that a broken test ends."""
    deadline = time.monotonic() + 120
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return answer
