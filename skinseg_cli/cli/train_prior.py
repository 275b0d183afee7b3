"""`skinseg train-prior`."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skinseg_cli.cli.label_options import legend_options
from skinseg_cli.cli.options import PATH, force_option, progress_bar, quiet_option

if TYPE_CHECKING:
    from skinseg_cli.media.label_colours import Legend


@click.command("train-prior")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=PATH)
@click.option("--no-skin", multiple=True, type=PATH, metavar="DIR", help="Pictures without any skin. May be repeated.")
@legend_options
@click.option("-o", "--output", required=True, type=PATH, metavar="PRIOR.npz", help="The prior, for --prior.")
@click.option("--roc", "roc_path", type=PATH, metavar="ROC.png", help="Plot the ROC curve and the chosen K.")
@force_option
@quiet_option
def train_prior(
    folders: tuple[Path, ...],
    no_skin: tuple[Path, ...],
    legend: Legend,
    output: Path,
    roc_path: Path | None,
    force: bool,
    quiet: bool,
) -> None:
    """Learn a colour prior from labelled pictures.

    Each DIR holds images/ and masks/, paired by name: white is skin, black is not, mid-grey is left out.
    """
    from skinseg_cli.colour.prior import save_prior
    from skinseg_cli.fitting.output_checks import check_output_and_plot
    from skinseg_cli.fitting.prior_fit import MAX_FALSE_ALARMS, MIN_SKIN_RATE
    from skinseg_cli.fitting.train_prior import train_prior
    from skinseg_cli.fitting.training_pictures import find_training_pictures
    from skinseg_cli.staging import staged

    pictures = find_training_pictures(folders, no_skin)
    check_output_and_plot(output, roc_path, force=force, inputs=(file for pair in pictures for file in pair if file))
    with ExitStack() as outputs, progress_bar(len(pictures), "picture", quiet=quiet) as advance:
        draft = outputs.enter_context(staged(output))  # the prior and its plot both appear, or neither
        prior, roc = train_prior(pictures, legend, advance)
        save_prior(prior, draft)
        if roc_path:
            from skinseg_cli.fitting.roc_plot import plot_roc

            plot_roc(outputs.enter_context(staged(roc_path)), roc, prior.K)
    if not quiet:
        click.echo(f"{output}: {len(pictures)} pictures, P(fg) = {prior.p_fg:.4g}, K = {prior.K:.4g}")
        click.echo(f"Held out: {roc.skin_rate:.1%} of skin found, {roc.false_alarm:.1%} false alarms")
    if not (roc.meets_rule or quiet):
        rule = f"{MIN_SKIN_RATE:.0%} of skin with under {MAX_FALSE_ALARMS:.0%} false alarms"
        click.echo(f"No K meets the paper's rule of {rule}; this is the nearest point.", err=True)
