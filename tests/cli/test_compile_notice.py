from contextlib import suppress

import pytest

from skinseg_cli.cli.compile_notice import compile_notice
from skinseg_cli.compile_log import compiling
from skinseg_cli.errors import SkinsegError


@pytest.mark.parametrize(("quiet", "fails", "lines"), [(False, False, 1), (True, False, 0), (False, True, 0)])
def test_a_log_is_told_once_and_never_beside_an_error(capsys, quiet, fails, lines):
    with suppress(SkinsegError), compile_notice(quiet=quiet):
        compiling.info("compiling one")
        compiling.info("compiling another")
        if fails:
            raise SkinsegError("truncated")
    assert capsys.readouterr().err.count("compiling the kernels") == lines
