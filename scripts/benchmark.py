"""Time every command beside its floor, in one run, and print Markdown tables.

    python -m scripts.benchmark DATA WORK [SUITE...]

DATA holds test/ and train/. The inputs are made in WORK on the first run. Run nothing else meanwhile.
"""

import argparse
from pathlib import Path

from scripts.benchmarks.suites import Suites
from scripts.pages import DOCS, markdown_table, replace_table

SUITES = [name for name in vars(Suites) if not name.startswith("_")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: methods)")
    parser.add_argument("--repeats", type=int, default=3, help="the median of this many runs counts (default: 3)")
    parser.add_argument("--publish", action="store_true", help="rewrite the tables of docs/speed.md")
    args = parser.parse_args()
    if set(args.suites) - set(SUITES):
        parser.error(f"the suites are {', '.join(SUITES)}")
    suites = Suites(args.data.resolve(), args.work.resolve(), args.repeats)
    for name in args.suites or ["methods"]:
        header, *rows = (
            [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in getattr(suites, name)()
        )
        if args.publish:
            replace_table(DOCS / "speed.md", name, header, rows)
        else:
            print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
