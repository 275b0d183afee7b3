"""`skinseg tune-alpha`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skinseg_cli.cli.options import PATH, config_options, progress_bar, quiet_option, worker_options
from skinseg_cli.cli.scoring_options import (
    Minimums,
    check_minimums,
    check_writable,
    echo_json,
    fail_under_option,
    note_unlabelled,
    scoring_options,
)
from skinseg_cli.scoring.score_names import ALPHA_STEP, METRICS, MIN_ALPHA_STEP

if TYPE_CHECKING:
    from skinseg_cli.config import Config
    from skinseg_cli.media.label_colours import Legend


def _parse_values(context: click.Context, option: click.Parameter, text: str | None) -> list[float]:
    return [] if text is None else [click.FLOAT(value, option, context) for value in text.split(",")]


@click.command("tune-alpha")
@click.argument("paths", metavar="CLIPS...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", type=PATH, metavar="TUNED.yaml", help="Write the best settings, for -c.")
@scoring_options
@fail_under_option(*METRICS)
@click.option(
    "--sweep",
    type=click.Choice(["alpha", "K", "n"], case_sensitive=False),
    metavar="alpha|K|n",
    default="alpha",
    help="What to vary.  [default: alpha, which is a_fg and then a_bg]",
)
@click.option("--step", type=float, help=f"The step of a_fg and a_bg, {MIN_ALPHA_STEP} to 1.  [default: {ALPHA_STEP}]")
@click.option("--values", callback=_parse_values, metavar="A,B,...", help="Try these values instead.")
@click.option(
    "--metric",
    type=click.Choice(METRICS, case_sensitive=False),
    help="The mean to make highest.  [default: f1 under guided and for K, otherwise trace]",
)
@config_options
@worker_options
@quiet_option
def tune_alpha(
    paths: tuple[Path, ...],
    output: Path | None,
    labels: Path | None,
    legend: Legend,
    as_json: bool,
    plots: Path | None,
    minimums: Minimums,
    force: bool,
    sweep: str,
    step: float | None,
    values: list[float],
    metric: str | None,
    config: Config,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
) -> None:
    """Find the adaptation rates that score best.

    Sweeps a_fg with a_bg at 0, then a_bg with the best a_fg, as in section 7 of Sigal 2004, and checks the gain on
    clips left out of the choice. CLIPS and their labels are as for evaluate.
    """
    from skinseg_cli.scoring.clip_workers import Workers
    from skinseg_cli.scoring.clips import find_clips
    from skinseg_cli.scoring.sweep import make_grid, tune
    from skinseg_cli.scoring.tables import tuning_table
    from skinseg_cli.scoring.tuned_file import write_tuned

    grid = make_grid(config, sweep, step, values)
    clips = [replace(clip, legend=legend) for clip in find_clips(paths, labels)]
    plot_files = [plots / f"{key}.png" for key in grid] if plots else []
    check_writable([output, *plot_files] if output else plot_files, clips, config, force=force)
    with progress_bar(sum(bool(clip.labels) for clip in clips) * (len(grid) + 1), "clip", quiet=quiet) as advance:
        tuning = tune(clips, config, grid, metric, Workers(jobs, scheduler, advance))
    if plots:
        from skinseg_cli.scoring.plots import plot_curve

        for path, curve in zip(plot_files, tuning.curves, strict=True):
            plot_curve(path, curve)
    if output:
        write_tuned(output, tuning)
    if as_json:
        echo_json(tuning.as_json())
    else:
        click.echo(tuning_table(tuning))
    if not quiet:
        note_unlabelled(clips, "left out of the sweep")
    check_minimums(tuning.best.mean, minimums)
