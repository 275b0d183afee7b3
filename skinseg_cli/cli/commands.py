"""The `skinseg` command, and its subcommands."""

from importlib import import_module

import click

from skinseg_cli.cli.arguments import refuse_repeats

COMMANDS = ("segment", "evaluate", "tune-alpha", "train-prior", "calibrate")


class _Commands(click.Group):
    """Finds each command in the module of the same name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f"skinseg_cli.cli.{name}"), name) if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            refuse_repeats(command, arguments)
        return name, command, arguments


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="skinseg-cli")
def skinseg() -> None:
    """Skin masks and per-frame metrics from video, while the light changes.

    Exit status: 0 success, 1 an input or output failed, 2 bad usage or settings, 130 interrupted, 143 terminated.
    """
