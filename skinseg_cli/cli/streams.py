"""Standard streams that are closed, or that nobody reads any more."""

import io
import os
import sys


class _BestEffort(io.FileIO):
    """A note that cannot be delivered is no reason to fail the work."""

    def write(self, data: bytes) -> int:  # type: ignore[override]
        try:
            return super().write(data)
        except OSError:
            return len(data)


def prepare_streams() -> None:
    """Give a closed stream the null device, before an output file can take its number and so a library's messages."""
    for number, (name, mode) in enumerate([("stdin", "r"), ("stdout", "w"), ("stderr", "w")]):
        if getattr(sys, name) is None:
            discard(number)
            setattr(sys, name, os.fdopen(number, mode, encoding="utf-8", errors="replace", closefd=False))
    if not sys.stderr.isatty():
        log = _BestEffort(2, "w", closefd=False)
        sys.stderr = io.TextIOWrapper(log, sys.stderr.encoding, "backslashreplace", write_through=True)


def discard(number: int) -> None:
    """Point a file descriptor at the null device, for this process and its children."""
    null = os.open(os.devnull, os.O_RDWR)
    if null != number:
        os.dup2(null, number)
        os.close(null)
    os.set_inheritable(number, True)
