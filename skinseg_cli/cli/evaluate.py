"""`skinseg evaluate`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skinseg_cli.cli.label_options import colour_option
from skinseg_cli.cli.options import METHOD, PATH, config_options, progress_bar, quiet_option, worker_options
from skinseg_cli.cli.scoring_options import (
    Minimums,
    check_minimums,
    check_writable,
    echo_json,
    fail_under_option,
    note_unlabelled,
    scoring_options,
)
from skinseg_cli.scoring.score_names import METRICS

if TYPE_CHECKING:
    from skinseg_cli.config import Config
    from skinseg_cli.media.label_colours import Colour, Legend

_NO_PATH = "\0"  # which no shell can pass, unlike the empty string


@click.command("evaluate")
@click.argument("paths", metavar="CLIPS...", nargs=-1, type=PATH)
@scoring_options
@fail_under_option(*METRICS, "outline_f1")
@click.option("--against", type=METHOD, help="Set this method's scores beside.")
@click.option(
    "--masks",
    is_flag=False,
    flag_value=_NO_PATH,
    metavar="[PATH]",
    help="Score another tool's masks: a video, or a folder of NAME.EXT. The masks may also stand in for CLIPS.",
)
@colour_option("--mask-colour", "In masks of several colours, skin, as for --skin-colour.")
@config_options
@worker_options
@quiet_option
def evaluate(
    paths: tuple[Path, ...],
    labels: Path | None,
    legend: Legend,
    as_json: bool,
    plots: Path | None,
    minimums: Minimums,
    force: bool,
    against: str | None,
    masks: str | None,
    mask_colour: tuple[Colour, ...],
    config: Config,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
) -> None:
    """Score masks against labelled frames.

    CLIPS are videos, stills, or folders of them. A label is white for skin, black for the rest and mid-grey for don't
    care. A folder may hold its own, as clips/ and labels/ or as images/ and masks/. Without labels, only
    the share of pixels marked and the flicker are measured.
    """
    from msgspec import structs

    from skinseg_cli.media.label_colours import Legend
    from skinseg_cli.scoring import evaluation, tables
    from skinseg_cli.scoring.clip_workers import Workers
    from skinseg_cli.scoring.clips import find_clips, find_mask_clips

    masks_path = None if masks is None or masks == _NO_PATH else Path(masks)
    if not paths and not masks_path:
        raise click.UsageError("Missing argument 'CLIPS...'.")
    if mask_colour and masks is None:
        raise click.UsageError("--mask-colour needs --masks")
    if paths and masks != _NO_PATH:
        clips = find_clips(paths, labels, masks_path)
    elif against:
        raise click.UsageError("--against needs the clips as well as the masks: CLIPS --masks PATH")
    else:
        clips = find_mask_clips([masks_path] if masks_path else paths, labels)
    clips = [replace(clip, legend=legend, mask_legend=Legend(mask_colour)) for clip in clips]
    if plots:
        from skinseg_cli.scoring import plot_folder

        check_writable(plot_folder.plot_files(plots, clips), clips, config, force=force)
    with progress_bar(len(clips), "clip", quiet=quiet) as advance:
        result = evaluation.evaluate(
            clips,
            config if masks is None else None,
            against=structs.replace(config, method=against) if against else None,
            keep_plot_data=bool(plots),
            workers=Workers(jobs, scheduler, advance),
        )
    if plots:
        plot_folder.draw_plots(plots, result)
    if as_json:
        echo_json(result.as_json())
    else:
        click.echo(tables.scores_table(result.scores))
        if result.against:
            click.echo("\n" + tables.comparison_table(result.scores, result.against))
    if not quiet:
        note_unlabelled(clips, "only marked and flicker are measured")
    check_minimums(result.scores.mean, minimums)
