"""`skinseg calibrate`."""

from pathlib import Path
from typing import Any

import click

from skinseg_cli.cli.compile_notice import compile_notice
from skinseg_cli.cli.options import PATH, force_option, quiet_option


@click.command()
@click.argument("image", type=PATH)
@click.option("--cct", type=float, required=True, metavar="KELVIN", help="The lamp's temperature, 1500 to 25000.")
@click.option("-o", "--output", type=PATH, required=True, metavar="FILE.yaml", help="The calibration to write.")
@click.option("--mask", type=PATH, metavar="MASK.png", help="White on the skin.  [default: skinseg's own]")
@click.option("--plot", type=PATH, metavar="FILE.png", help="Draw the locus, the ellipses and the test of normality.")
@click.option("--camera", type=PATH, metavar="FILE.csv", help="Sensitivities: nm, red, green, blue.  [default: sRGB]")
@click.option("--white-balance", type=float, metavar="KELVIN", help="The camera's setting.  [default: the lamp's]")
@click.option("--gamma", type=float, help="The pixels' power law; 1 is linear.  [default: sRGB's curve]")
@click.option(
    "--model",
    type=click.Choice(["von-kries", "paper"]),
    help="How to predict the skin's spread under other lamps.  [default: von-kries]",
)
@force_option
@quiet_option
def calibrate(image: Path, cct: float, quiet: bool, **options: Any) -> None:
    """Measure one person's skin under a known lamp.

    Give the result to `segment --calibration` for a truer cct_k in the metrics. Take IMAGE with the camera that
    films the video, at the same fixed white balance.
    """
    from skinseg_cli.fitting.calibrate import calibrate

    with compile_notice(quiet=quiet):
        person = calibrate(image, cct, **{key: value for key, value in options.items() if value is not None})
    if not quiet:
        click.echo(
            f"{options['output']}: {person.pixels} pixels of skin at r {person.mean[0]:.3f}, g {person.mean[1]:.3f}; "
            f"the 85% ellipse holds {person.inside_ellipse:.0%}"
        )
