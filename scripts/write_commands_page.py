"""Write docs/commands.md from the commands' own help."""

from pathlib import Path

import click

from skinseg_cli.cli.commands import skinseg

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"


def page() -> str:
    root = click.Context(skinseg, info_name="skinseg", terminal_width=110, **skinseg.context_settings)
    commands = {name: skinseg.get_command(root, name) for name in skinseg.list_commands(root)}
    contexts = [root, *(click.Context(command, root, name) for name, command in commands.items() if command)]
    sections = (f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n" for context in contexts)
    return "\n".join(["# Commands\n\nWritten from `--help` by `python scripts/write_commands_page.py`.\n", *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
