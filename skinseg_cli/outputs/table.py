"""A CSV file whose header and rows follow from records' columns."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from skinseg_cli.measures.columns import cells, headings


@contextmanager
def open_table(path: Path, *record_types: type) -> Iterator[Callable[..., object]]:
    """Yield the function that writes a row, from one record of each of the types."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow([heading for record_type in record_types for heading in headings(record_type)])
        yield lambda *records: table.writerow([cell for record in records for cell in cells(record)])
