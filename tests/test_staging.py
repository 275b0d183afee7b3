import errno
import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.files import check_outputs
from skinseg_cli.staging import Move, clear_abandoned, move_together, staged, staging_dir
from tests.batch.engine_support import listing


def test_a_file_appears_only_at_the_end_even_with_the_longest_name(tmp_path):
    path = tmp_path / "new" / ("x" * 251 + ".csv")
    with staged(path) as draft:
        draft.write_text("whole")
        assert not path.exists()
    assert path.read_text() == "whole"
    assert list(path.parent.iterdir()) == [path]


def test_a_failure_names_the_output_and_leaves_not_even_its_folders(tmp_path):
    def fill_the_disk():
        with staged(tmp_path / "a" / "b" / "out.csv") as draft:
            draft.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(SkinsegError, match=r"b/out\.csv: No space"):
        fill_the_disk()
    assert not list(tmp_path.iterdir())


def test_a_live_runs_draft_is_not_taken_for_abandoned(tmp_path):
    with staging_dir(tmp_path / "out.mp4") as folder:
        (folder / "out.mp4").touch()
        clear_abandoned(tmp_path / "out.mp4")
        with staging_dir(tmp_path / "out.mp4"):
            pass
        assert (folder / "out.mp4").exists()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_protected_under_any_name(tmp_path, link):
    (tmp_path / "in.mp4").touch()
    link(tmp_path / "alias.mp4", tmp_path / "in.mp4")
    with pytest.raises(UsageError, match="this is an input"):
        check_outputs([tmp_path / "alias.mp4"], force=True, inputs=[tmp_path / "in.mp4"])


@given(renames=st.integers(1, 5))
def test_an_interruption_after_any_rename_puts_everything_back(tmp_path_factory, renames):
    root = tmp_path_factory.mktemp("moves")
    before = {"new/1": "new", "new/2": "new", "new/3": "new", "out/1": "old", "out/2": "old"}
    for folder in ("new", "out", "aside"):
        (root / folder).mkdir()
    for name, text in before.items():
        (root / name).write_text(text)
    done, replace = [], Path.replace

    def interrupted(old, new):
        done.append(replace(old, new))
        if len(done) == renames:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            move_together([Move(root / "out", root / "aside", "12"), Move(root / "new", root / "out", "123")])
    assert {name: (root / name).read_text() for name in listing(root)} == before


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
@pytest.mark.parametrize("lacking", [{"first"}, {"second"}, {"first", "second"}])
def test_without_locks_a_second_run_leaves_the_firsts_draft(tmp_path, monkeypatch, number, lacking):
    flock, path = fcntl.flock, tmp_path / "out.txt"

    def refuse(*_):
        raise OSError(number, "no locks here")

    monkeypatch.setattr(fcntl, "flock", refuse if "first" in lacking else flock)
    with staged(path) as first:
        first.write_text("first")
        monkeypatch.setattr(fcntl, "flock", refuse if "second" in lacking else flock)
        with staged(path) as second:
            second.write_text("second")
        monkeypatch.undo()
    assert listing(tmp_path) == ["out.txt"]
    assert path.read_text() == "first"


def test_a_killed_runs_draft_is_cleared(tmp_path):
    script = """
import os, pathlib, skinseg_cli.staging
with skinseg_cli.staging.staged(pathlib.Path("out.txt")) as draft:
    draft.touch()
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert any(name.endswith("/out.txt") for name in listing(tmp_path))
    clear_abandoned(tmp_path / "out.txt")
    assert not list(tmp_path.iterdir())


def test_a_signal_during_the_cleaning_leaves_no_draft(tmp_path, monkeypatch):
    def interrupted_once(*_, **__):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(shutil, "rmtree", interrupted_once)
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "done.txt") as draft:
        draft.write_text("whole")
    assert [path.name for path in tmp_path.iterdir()] == ["done.txt"]


def test_a_signal_after_one_output_waits_until_another_is_begun(tmp_path):
    script = """
import pathlib, signal
from skinseg_cli.signals import stop_on_signals
from skinseg_cli.staging import staged
with stop_on_signals():
    for name in ("first", "second"):
        with staged(pathlib.Path(name)) as draft:
            draft.touch()
        signal.raise_signal(signal.SIGINT)
        print("went on after", name)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "went on after first\n"
    assert "Stopped" in done.stderr
    assert listing(tmp_path) == ["first"]
