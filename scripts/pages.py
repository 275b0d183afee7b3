"""Rewrite the measured tables in the docs, so that no figure is copied by hand."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def replace_table(page: Path, name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Replace the Markdown table that follows `<!-- name -->` and a blank line in `page`, and print it."""
    table = markdown_table(header, rows)
    print(table)
    marker = f"<!-- {name} -->\n\n"
    text, found = re.subn(rf"{re.escape(marker)}(\|.*\n)*", lambda _: marker + table, page.read_text(encoding="utf-8"))
    if not found:
        raise SystemExit(f"{page} has no line <!-- {name} --> with a blank line after it")
    page.write_text(text, encoding="utf-8")
