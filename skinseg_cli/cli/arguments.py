"""Where we read a command line differently from Click."""

import glob
import os
from pathlib import Path

import click

from skinseg_cli.errors import UsageError


def refuse_repeats(command: click.Command, arguments: list[str]) -> None:
    """Click keeps the last of an option's values without a word. A twin of the command, that keeps all, finds them."""
    options = [option for option in command.params if isinstance(option, click.Option)]
    twin = click.Command(None, params=[*map(_keeping_all, options)], add_help_option=False)
    given = twin.make_context(None, list(arguments), resilient_parsing=True, ignore_unknown_options=True).params
    for option in options:
        if not (option.multiple or option.is_flag) and len(set(given[str(option.name)] or ())) > 1:
            raise UsageError(f"{max(option.opts, key=len)} is given more than once, but takes one value")


def _keeping_all(option: click.Option) -> click.Option:
    names = [*option.opts, str(option.name)]
    if option.is_flag or option.count:
        return click.Option(names, is_flag=True)
    if isinstance(option.flag_value, str):  # its value may be left out
        return click.Option(names, multiple=True, is_flag=False, flag_value=option.flag_value)
    return click.Option(names, multiple=True, nargs=option.nargs)


def expand_wildcards(arguments: list[str]) -> list[str]:
    """What a Unix shell does and Windows's do not. Unlike Click's, this leaves a sequence's `plate.*.png` whole."""
    from skinseg_cli.media.sequence import is_sequence, matching_files

    expanded = []
    for argument in map(os.path.expanduser, arguments):
        path = Path(argument)
        as_typed = os.path.lexists(argument) or (is_sequence(path) and matching_files(path))
        expanded += [argument] if as_typed else sorted(glob.glob(argument, recursive=True)) or [argument]  # noqa: PTH207
    return expanded
