"""The command with its streams closed or broken, and signalled at the worst moments."""

import os
import subprocess
import sys

import pytest
from conftest import COMMAND, moving_patch, write_clip

from tests.batch.engine_support import STATIC, listing, rows

SEGMENT = ("segment", "in.mp4", *STATIC, "--metrics", "m.csv", "--force")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip(tmp_path / "in.mp4", moving_patch(3)[0])
    (tmp_path / "m.csv").write_text("old")


def redirected(redirection, *arguments):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONUNBUFFERED": ""})


def after(preparation):
    """Run the command in a process that has first run some code."""
    script = f"import signal, sys\n{preparation}\nfrom skinseg_cli.cli.main import main\nmain()"
    done = subprocess.run([sys.executable, "-c", script, *SEGMENT], capture_output=True, text=True)
    return done.returncode, done.stderr


def interrupted_at(condition):
    return after(f"sys.addaudithook(lambda event, about: ({condition}) and signal.raise_signal(signal.SIGINT))")


@pytest.mark.parametrize("redirection", ["2>&-", "<&- >&- 2>&-", "2</dev/null"])
def test_a_run_needs_nobody_to_listen(tmp_path, redirection):
    assert redirected(redirection, *SEGMENT, "-v", "--json").returncode == 0
    assert len(rows(tmp_path / "m.csv")) == 3


def test_an_error_keeps_its_status_and_stays_out_of_the_results():
    done = redirected("2>&-", *SEGMENT, "--roi", "1")
    assert (done.returncode, done.stdout) == (2, "")


def test_results_that_cannot_be_written_are_one_error():
    done = redirected("1</dev/null", *SEGMENT, "--dry-run")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)


@pytest.mark.parametrize("module", ["click", "numpy", "numba"])
def test_ctrl_c_during_an_import_is_an_interruption_like_any_other(tmp_path, module):
    assert interrupted_at(f"event == 'import' and about[0] == {module!r}") == (130, "Interrupted.\n")
    assert listing(tmp_path) == ["in.mp4", "m.csv"]
    assert (tmp_path / "m.csv").read_text() == "old"


@pytest.mark.parametrize("event", ["os.rename", "shutil.rmtree"])
def test_a_signal_once_outputs_are_being_replaced_is_too_late(tmp_path, event):
    assert interrupted_at(f"event == {event!r} and '.skinseg-' in str(about[0])")[0] == 0
    assert listing(tmp_path) == ["in.mp4", "m.csv"]
    assert len(rows(tmp_path / "m.csv")) == 3


def test_a_signal_as_python_shuts_down_is_too_late():
    late = "class Late:\n def __del__(self, send=signal.raise_signal): send(15)\nsys.late = Late()"
    assert after(late)[0] == 0
