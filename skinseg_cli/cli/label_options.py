"""The options that say which colours of a label are skin and don't care."""

import functools
import re
from typing import Any

import click

from skinseg_cli.cli.options import Command


class _Colour(click.ParamType):
    """An index or grey level, R,G,B, or #RRGGBB, as a tuple of one or three numbers."""

    name = "colour"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> tuple[int, ...]:
        text = value.strip("() ")
        if re.fullmatch("#?[0-9a-fA-F]{6}", text):
            return tuple(bytes.fromhex(text.removeprefix("#")))
        if re.fullmatch(r"\d{1,3}((\s*,\s*\d{1,3}){2})?", text) and max(map(int, text.split(","))) <= 255:
            return tuple(map(int, text.split(",")))
        self.fail(f"'{value}' is not a number from 0 to 255, R,G,B or #RRGGBB", param, ctx)


def colour_option(flag: str, text: str) -> Command:
    return click.option(flag, multiple=True, type=_Colour(), help=f"{text} May be repeated.")


def legend_options(command: Command) -> Command:
    """Add --skin-colour and --dont-care-colour, and hand the command one `legend`."""

    @colour_option("--skin-colour", "In labels of several colours, skin: an index or grey level, R,G,B or #RRGGBB.")
    @colour_option("--dont-care-colour", "Likewise, don't care. Other colours are then not skin.")
    @functools.wraps(command)
    def with_legend(skin_colour: Any, dont_care_colour: Any, **arguments: Any) -> Any:
        from skinseg_cli.media.label_colours import Legend

        if dont_care_colour and not skin_colour:
            raise click.UsageError("--dont-care-colour needs --skin-colour as well")
        if set(skin_colour) & set(dont_care_colour):
            raise click.UsageError("--skin-colour and --dont-care-colour name the same colour")
        return command(legend=Legend(skin_colour, dont_care_colour), **arguments)

    return with_legend
