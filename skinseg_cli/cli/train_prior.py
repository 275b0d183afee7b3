"""`skinseg train-prior`."""

from pathlib import Path

import click

from skinseg_cli.cli.options import PATH, progress_bar, quiet_option


@click.command("train-prior")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=PATH)
@click.option("--no-skin", multiple=True, type=PATH, metavar="DIR", help="Pictures without any skin. May be repeated.")
@click.option("-o", "--output", required=True, type=PATH, metavar="PRIOR.npz", help="The prior, for --prior.")
@click.option("--roc", "roc_path", type=PATH, metavar="ROC.png", help="Plot the ROC curve and the chosen K.")
@click.option("--force", is_flag=True, help="Replace existing outputs.")
@quiet_option
def train_prior(
    folders: tuple[Path, ...], no_skin: tuple[Path, ...], output: Path, roc_path: Path | None, force: bool, quiet: bool
) -> None:
    """Learn a colour prior from labelled pictures.

    Each DIR holds images/ and masks/, paired by name: 255 is skin, 0 is not, 128 is left out.
    """
    from skinseg_cli.fitting import train_prior as engine
    from skinseg_cli.fitting.examples import find_examples
    from skinseg_cli.fitting.prior_training import MAX_FALSE_ALARMS, MIN_SKIN_RATE

    examples = find_examples(folders, no_skin)
    with progress_bar(len(examples), "picture", quiet=quiet) as advance:
        prior, roc = engine.train_prior(examples, output, roc_path, force=force, advance=advance)
    if not quiet:
        click.echo(f"{output}: {len(examples)} pictures, P(fg) = {prior.p_fg:.4g}, K = {prior.K:.4g}")
        click.echo(f"Held out: {roc.skin_rate:.1%} of skin found, {roc.false_alarm:.1%} false alarms")
    if not roc.meets_rule:
        rule = f"{MIN_SKIN_RATE:.0%} of skin with under {MAX_FALSE_ALARMS:.0%} false alarms"
        click.echo(f"No K meets the paper's rule of {rule}; this is the nearest point.", err=True)
