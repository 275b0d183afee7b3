"""Records whose fields are the columns of a table, each stated once as `Annotated[type, Column(...)]`."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple, TypeVar, get_args

Record = TypeVar("Record")


class Column(NamedTuple):
    """A field's format and its source. A value of None is an empty cell."""

    format: str  # as for `format`, in which z keeps the sign off a zero
    get: Callable[[Any], Any] = lambda value: value  # from whatever the record is measured on, for `measure`
    parts: tuple[str, ...] = ()  # the headings, for a tuple that takes a cell for each item


@cache
def columns(record_type: type) -> dict[str, Column]:
    """By the field's name, in the fields' order. A private field is no column."""
    return {field.name: get_args(field.type)[1] for field in fields(record_type) if not field.name.startswith("_")}


def measure(record_type: type[Record], source: object) -> Record:
    return record_type(*[column.get(source) for column in columns(record_type).values()])  # type: ignore[arg-type]


def headings(record_type: type) -> list[str]:
    return [heading for name, column in columns(record_type).items() for heading in column.parts or [name]]


def cells(record: object) -> list[str]:
    """The text under each heading."""
    row: list[str] = []
    for name, column in columns(type(record)).items():  # type: ignore[arg-type]
        value = getattr(record, name)
        if value is None:
            row += [""] * (len(column.parts) or 1)
        elif column.parts:
            row += [format(part, column.format) for part in value]
        else:
            row.append(format(value, column.format))
    return row
