"""What `evaluate` and `tune-alpha` share: where the labels are, how results are printed, and the gate for CI."""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skinseg_cli.cli.label_options import legend_options
from skinseg_cli.cli.options import PATH, Command, force_option
from skinseg_cli.errors import SkinsegError

if TYPE_CHECKING:
    from skinseg_cli.config import Config
    from skinseg_cli.scoring.clips import Clip

Minimums = Sequence[tuple[str, float]]


def scoring_options(command: Command) -> Command:
    """Add --labels and its legend, --json, --plots and --force."""
    options = (
        click.option("--labels", type=PATH, metavar="DIR", help="Labels, as DIR/NAME/FRAME.png."),
        legend_options,
        click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables."),
        click.option("--plots", type=PATH, metavar="DIR", help="Draw plots into this folder."),
        force_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


def fail_under_option(*metrics: str) -> Command:
    return click.option(
        "--fail-under",
        "minimums",
        multiple=True,
        callback=functools.partial(_parse_minimums, metrics),
        metavar="METRIC=VALUE",
        help="Exit 1 if a mean is lower, as in f1=0.8. May be repeated.",
    )


def check_writable(outputs: Sequence[Path], clips: Sequence[Clip], config: Config, *, force: bool) -> None:
    """Refuse before the work, not after it, an output that may not or cannot be written."""
    from skinseg_cli.files import check_outputs
    from skinseg_cli.staging import staging_dir

    inputs = [*config.named_files().values(), *(file for clip in clips for file in clip.files)]
    if config_file := click.get_current_context().params["config_file"]:
        inputs.append(config_file)
    check_outputs(outputs, force=force, inputs=inputs)
    for path in {path.parent: path for path in outputs}.values():
        with staging_dir(path):
            pass


def echo_json(document: Mapping[str, Any]) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def note_unlabelled(clips: Sequence[Clip], consequence: str) -> None:
    from skinseg_cli.scoring.tables import printable

    if names := [clip.name for clip in clips if not clip.labels]:
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        click.echo(f"No labels for {printable(', '.join(names[:5]))}{more}: {consequence}.", err=True)


def check_minimums(means: Mapping[str, float | None], minimums: Minimums) -> None:
    """A figure that could not be measured does not pass."""
    failures = []
    for metric, minimum in minimums:
        if (value := means[metric]) is None:
            failures.append(f"no label gives {metric}, which must reach {minimum:g}")
        elif value < minimum:
            failures.append(f"mean {metric} is {math.floor(value * 1e4) / 1e4:.4f}, under {minimum:g}")
    if failures:
        raise SkinsegError("; ".join(failures))


def _parse_minimums(
    metrics: Sequence[str], context: click.Context, option: click.Parameter, given: Sequence[str]
) -> Minimums:
    minimums = []
    for text in given:
        name, _, value = text.partition("=")
        metric = name.strip().lower().replace("-", "_")
        if metric not in metrics or not value:
            raise click.BadParameter(f"'{text}' is not METRIC=VALUE; the metrics are {', '.join(metrics)}")
        minimum = click.FLOAT(value, option, context)
        if not math.isfinite(minimum):
            raise click.BadParameter(f"'{value}' is not a finite number")
        minimums.append((metric, minimum))
    return minimums
