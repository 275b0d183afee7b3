"""The `skinseg` command: its subcommands, and how errors and signals become exit statuses."""

import gc
import signal
import sys
from importlib import import_module

import click

from skinseg_cli.cores import forgo_thread_pools
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.signals import Stopped, stop_on_signals

COMMANDS = ("segment", "evaluate", "tune-alpha", "train-prior", "calibrate")


class _Commands(click.Group):
    """Finds each command in the module of the same name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f"skinseg_cli.cli.{name}"), name) if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="skinseg-cli")
def skinseg() -> None:
    """Skin masks and per-frame metrics from video, while the light changes.

    Exit status: 0 success, 1 an input or output failed, 2 bad usage or settings, 130 interrupted, 143 terminated.
    """


def main() -> None:
    forgo_thread_pools()
    gc.set_threshold(100_000)  # at the default, importing Numba sets off hundreds of fruitless collections
    try:
        with stop_on_signals():
            skinseg(prog_name="skinseg")
    except SkinsegError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:  # such as a name too long to look up, or a full disk under standard output
        click.echo(f"Error: {error}", err=True)
        sys.exit(1)
    except Stopped as stop:
        click.echo("Interrupted." if stop.number == signal.SIGINT else "Terminated.", err=True)
        sys.exit(128 + stop.number)
    finally:
        gc.freeze()  # spares the interpreter a walk over every object on its way out
