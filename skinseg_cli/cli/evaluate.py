"""`skinseg evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from skinseg_cli.cli.options import PATH, config_options, progress_bar, quiet_option, worker_options
from skinseg_cli.cli.scoring_options import (
    Floors,
    check_floors,
    check_writable,
    echo_json,
    note_unlabelled,
    scoring_options,
)

if TYPE_CHECKING:
    from skinseg_cli.config import Config

_NO_PATH = "\0"  # which no shell can pass, unlike the empty string


@click.command("evaluate")
@click.argument("paths", metavar="CLIPS...", nargs=-1, type=PATH)
@scoring_options
@click.option("--against", type=click.Choice(["guided", "paper", "static"]), help="Set this method's scores beside.")
@click.option(
    "--masks",
    is_flag=False,
    flag_value=_NO_PATH,
    metavar="[PATH]",
    help="Score another tool's masks: a video, or a folder of NAME.EXT. The masks may also stand in for CLIPS.",
)
@config_options
@worker_options
@quiet_option
def evaluate(
    paths: tuple[Path, ...],
    labels: Path | None,
    as_json: bool,
    plots: Path | None,
    floors: Floors,
    force: bool,
    against: str | None,
    masks: str | None,
    config: Config,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
) -> None:
    """Score masks against labelled frames.

    CLIPS are videos, stills, or folders of them. A label is 255 for skin, 0 for not skin and 128 for don't care. A
    folder may hold its own, as clips/ and labels/ or as images/ and masks/. Without labels, only the share of pixels
    marked and the flicker are measured.
    """
    from msgspec.structs import replace

    from skinseg_cli.scoring import evaluation, tables
    from skinseg_cli.scoring.clips import find_clips, find_mask_clips
    from skinseg_cli.scoring.tally import Workers

    masks_path = None if masks is None or masks == _NO_PATH else Path(masks)
    if not paths and not masks_path:
        raise click.UsageError("Missing argument 'CLIPS...'.")
    if paths and masks != _NO_PATH:
        clips = find_clips(paths, labels, masks_path)
    elif against:
        raise click.UsageError("--against needs the clips as well as the masks: CLIPS --masks PATH")
    else:
        clips = find_mask_clips([masks_path] if masks_path else paths, labels)
    if plots:
        from skinseg_cli.scoring import gallery

        check_writable(gallery.gallery_files(plots, clips), clips, config, force=force)
    with progress_bar(len(clips), "clip", quiet=quiet) as advance:
        result = evaluation.evaluate(
            clips,
            config if masks is None else None,
            against=replace(config, method=against) if against else None,
            keep_evidence=bool(plots),
            workers=Workers(jobs, scheduler, advance),
        )
    if plots:
        gallery.draw_gallery(plots, result)
    if as_json:
        echo_json(result.as_json())
    else:
        click.echo(tables.scores_table(result.scores))
        if result.against:
            click.echo("\n" + tables.comparison_table(result.scores, result.against))
    if not quiet:
        note_unlabelled(clips, "only marked and flicker are measured")
    check_floors(result.scores.mean, floors)
