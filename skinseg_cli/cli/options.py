"""The options that several commands share, and the progress bar."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from skinseg_cli.cli.compile_notice import compile_notice

Command = Callable[..., Any]

# Whether a file can be read or written is for the engine to say, in one message that names it.
PATH = click.Path(path_type=Path, readable=False)
METHOD = click.Choice(["guided", "paper", "static"])

# The defaults are `Config`'s, which --help does not load: a test holds this text to them.
_SETTINGS = {
    "method": ("--method", METHOD, None, "How to find skin.  [default: guided]"),
    "quality": (
        "--quality",
        click.Choice(["fast", "balanced", "best"]),
        None,
        "How often and how finely the guide looks.  [default: balanced]",
    ),
    "init": ("--init", str, "guide|prior|MASK.png", "Where the tracker's first mask comes from.  [default: guide]"),
    "prior": ("--prior", PATH, "FILE.npz", "A colour prior from train-prior, in place of the bundled one."),
    "K": ("--K", float, None, "Threshold on the odds of skin; higher marks less.  [default: the prior's]"),
    "a_fg": ("--a-fg", float, None, "How fast the skin histogram adapts, 0 to 1.  [default: 0.8]"),
    "a_bg": ("--a-bg", float, None, "How fast the background histogram adapts, 0 to 1.  [default: 0.6]"),
    "n": ("--n", int, None, "Frames in the Markov model's window.  [default: 20]"),
}


def config_options(command: Command) -> Command:
    """Add -c and the settings' flags, and hand the command one checked `config`.

    An option of the command's own that is named as a setting goes into the config too.
    """

    @functools.wraps(command)
    def with_config(config_file: Path | None, **arguments: Any) -> Any:
        from msgspec.structs import fields

        from skinseg_cli.config import Config
        from skinseg_cli.engine.settings import checked_config

        flags = {field.name: arguments.pop(field.name) for field in fields(Config) if field.name in arguments}
        config = checked_config(config_file, **flags)
        with compile_notice(quiet=arguments.get("quiet", False)):
            return command(config=config, **arguments)

    for key, (flag, kind, metavar, text) in reversed(_SETTINGS.items()):
        click.option(flag, key, type=kind, metavar=metavar, help=text)(with_config)
    text = "Settings; flags beat the file."
    return click.option("-c", "--config", "config_file", type=PATH, metavar="FILE.yaml", help=text)(with_config)


def worker_options(command: Command) -> Command:
    """Add --jobs and --scheduler, handed over as `jobs: int | None` and `scheduler: str | None`."""
    jobs = click.option(
        "-j", "--jobs", type=click.IntRange(1, 256), metavar="N", help="Videos at a time.  [default: to suit the cores]"
    )
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that shares this storage.")
    return jobs(scheduler(command))


force_option = click.option("--force", is_flag=True, help="Replace existing outputs.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="No progress or notes, only errors.")


@contextmanager
def progress_bar(total: int | None, unit: str, *, quiet: bool = False) -> Iterator[Callable[[int], object]]:
    """Yield `advance(count)`. The bar shows only on a terminal, and is wiped at the end."""
    if quiet or not sys.stderr.isatty():
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, leave=False, dynamic_ncols=True) as bar:
        yield bar.update
