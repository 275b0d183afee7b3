"""Whatever happens to Numba's cache, a kernel runs, and runs today's code."""

import errno
import importlib.util
import logging
import os
import sys
import tempfile

import numba
import pytest

SOURCE = """
from skinseg_cli.jit import kernel

@kernel
def _inner(x):
    return x * {factor}

@kernel
def outer(x):
    return _inner(x) + OFFSET
"""


@pytest.fixture
def run(tmp_path, monkeypatch, caplog):
    """Load the kernels afresh, as a new process would. Gives outer(10), and whether anything was compiled."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    caplog.set_level(logging.INFO, "skinseg_cli.compiling")
    path = tmp_path / "loops.py"

    def run(factor=2, offset=0, argument=10):
        if not path.exists() or path.read_text() != SOURCE.format(factor=factor):
            path.write_text(SOURCE.format(factor=factor))
        spec = importlib.util.spec_from_file_location("skinseg_cli.loops", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, spec.name, module)
        module.OFFSET = offset  # as if imported from another file
        spec.loader.exec_module(module)
        caplog.clear()
        return module.outer(argument), "compiling outer" in caplog.text

    return run


def test_the_cache_is_used_until_the_code_or_an_imported_constant_changes(run):
    assert [run(), run(), run(factor=3), run(factor=3, offset=1)] == [(20, True), (20, False), (30, True), (31, True)]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[::-1]])
def test_a_damaged_cache_is_mended(run, tmp_path, suffix, damage):
    run()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run(), run()] == [(20, True), (20, True), (20, False)]


def test_a_disk_that_fills_between_the_index_and_the_code_leaves_no_old_code_in_use(run, monkeypatch):
    run(factor=2)
    room, replace = [1], os.replace

    def fill_up(source, target):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        room.pop()
        replace(source, target)

    with monkeypatch.context() as full:
        full.setattr(os, "replace", fill_up)
        assert run(factor=3) == (30, True)
    assert not room
    assert run(factor=3) == (30, True)


def test_no_folder_can_be_written(run, monkeypatch, tmp_path):
    def refuse(**options):
        raise PermissionError(errno.EROFS, "Read-only file system")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    assert [run(), run()] == [(20, True)] * 2


def test_a_mistake_is_still_an_error(run):
    with pytest.raises(numba.TypingError):
        run(argument=None)
