"""Telling the user why the first run is slow."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from skinseg_cli.compile_log import compiling


class _FirstRecord(logging.Handler):
    def __init__(self, show: bool) -> None:
        super().__init__()
        self.show, self.seen = show, False

    def emit(self, record: logging.LogRecord) -> None:
        if self.show and not self.seen:
            click.echo("\r\033[KCompiling the kernels; later runs start faster.", err=True)  # over any progress bar
        self.seen = True


@contextmanager
def compile_notice(*, quiet: bool) -> Iterator[None]:
    """A terminal is told at once. A log is told after success, so that a failure stays one message."""
    handler = _FirstRecord(show=not quiet and sys.stderr.isatty())
    compiling.setLevel(logging.INFO)
    compiling.addHandler(handler)
    try:
        yield
    finally:
        compiling.removeHandler(handler)
    if handler.seen and not handler.show and not quiet:
        click.echo("This run spent time compiling the kernels; later runs start faster.", err=True)
