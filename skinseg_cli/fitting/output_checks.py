"""The outputs of a command that writes one file and may draw a plot of it."""

from collections.abc import Iterable
from pathlib import Path

from skinseg_cli.errors import UsageError
from skinseg_cli.files import check_outputs

PLOT_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


def check_output_and_plot(output: Path | None, plot: Path | None, *, force: bool, inputs: Iterable[Path]) -> None:
    """Refuse, before any work, what could not or may not be written."""
    check_outputs(filter(None, (output, plot)), force=force, inputs=inputs)
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise UsageError(f"{plot}: a plot's name ends in one of {', '.join(PLOT_SUFFIXES)}")
    if output and plot and output.resolve() == plot.resolve():
        raise UsageError(f"{plot}: the output and its plot need a file each")
