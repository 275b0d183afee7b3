"""A camera's spectral sensitivities, from a table as spreadsheets save it."""

import csv
import io
import re
from pathlib import Path

import numpy as np

from skinseg_cli.errors import UsageError
from skinseg_cli.physics.camera import Camera
from skinseg_cli.physics.spectra import WAVELENGTHS, resample

MAX_BYTES = 1024 * 1024
_EDGE_NM = 10  # tables often stop one row short of the model's range
_HEADINGS = {
    "wavelength": {"nm", "wavelength", "wavelengths", "lambda", "λ", "wl"},
    "red": {"r", "red"},
    "green": {"g", "green"},
    "blue": {"b", "blue"},
}
_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d{1,2})?)\s*(%|nm)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_COMMA_ADVICE = "separate cells with semicolons if decimals have commas"

Row = tuple[int, list[str]]  # a line's number, and its cells


def read_sensitivities(path: Path) -> np.ndarray:
    """R, G and B at each of WAVELENGTHS, (wavelengths, 3), each scaled to a peak of one."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"larger than the limit of {MAX_BYTES // 1024} KB")
        if b"\0" in content:
            raise ValueError("not UTF-8 text; save it as CSV UTF-8")
        return _curves(_numbers(_table(content.decode("utf-8-sig", errors="replace"))))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise UsageError(f"{path}: {error}") from error


def _table(text: str) -> list[Row]:
    """The cells for wavelength, red, green and blue in each row of data."""
    rows = max((_split(text, delimiter) for delimiter in ";\t|, "), key=lambda rows: sum(map(_is_data, rows)))
    first = next((index for index, row in enumerate(rows) if _is_data(row)), None)
    if first is None:
        raise ValueError("no rows of four numbers: wavelength in nm, red, green and blue")
    columns, start = _columns(rows, first)
    table = [(line, [cells[column] if column < len(cells) else "" for column in columns]) for line, cells in rows]
    # Rows without any number are units, notes or repeated headings.
    return [row for row in table[start:] if any(map(_NUMBER.fullmatch, row[1]))]


def _split(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return [(reader.line_num, [cell.strip().replace("−", "-") for cell in cells]) for cells in reader]


def _is_data(row: Row) -> bool:
    return sum(_NUMBER.fullmatch(cell) is not None for cell in row[1]) >= 4


def _columns(rows: list[Row], first: int) -> tuple[list[int], int]:
    """Which columns hold the four quantities, by their headings or else in order, and where the data may start."""
    for index in reversed(range(first)):
        line, cells = rows[index]
        words = [set(re.findall(r"[^\W\d_]+", cell.lower())) for cell in cells]
        found = [[column for column, cell in enumerate(words) if cell & names] for names in _HEADINGS.values()]
        if all(found) and len({columns[0] for columns in found}) == 4:
            if any(len(columns) > 1 for columns in found):
                raise ValueError(f"line {line}: expected one column each for wavelength, red, green and blue")
            for line, row in rows[first:]:  # unquoted decimal commas would shift every column
                if any(map(_NUMBER.fullmatch, row[len(cells) :])):
                    raise ValueError(f"line {line}: it has more cells than the headings; {_COMMA_ADVICE}")
            return [columns[0] for columns in found], index + 1
    line, cells = rows[first]
    columns = [column for column, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]
    if len(columns) > 4:
        raise ValueError(f"line {line}: {len(columns)} numbers; head four columns nm, R, G and B, and {_COMMA_ADVICE}")
    return columns, first


def _numbers(table: list[Row]) -> np.ndarray:
    values, marked = [], {}
    for line, cells in table:
        for name, cell in zip(_HEADINGS, cells, strict=True):
            number = _NUMBER.fullmatch(cell)
            if number is None:
                raise ValueError(f"line {line}: {name} is {repr(cell[:20]) if cell else 'empty'}; expected a number")
            values.append(float(number[1].replace(",", ".")) / (100 if number[2] == "%" else 1))
            if not {".", ","}.isdisjoint(number[1]):
                marked[number[1]] = line
    doubtful = [number for number in marked if _THOUSANDS.fullmatch(number)]
    if doubtful and (len(doubtful) == len(marked) or len({"," in number for number in marked}) > 1):
        raise ValueError(
            f"line {marked[doubtful[0]]}: {doubtful[0]} may be a fraction or thousands; "
            "save the numbers without a thousands separator, or scale them to a peak of 1"
        )
    return np.reshape(values, (-1, 4))


def _curves(table: np.ndarray) -> np.ndarray:
    table = np.unique(table, axis=0)  # sorted by wavelength
    nanometres = table[:, 0]
    repeated = nanometres[1:][np.diff(nanometres) == 0]
    if repeated.size:
        raise ValueError(f"{repeated[0]:g} nm is given twice; expected one camera's curves")
    if nanometres[0] > WAVELENGTHS[0] + _EDGE_NM or nanometres[-1] < WAVELENGTHS[-1] - _EDGE_NM:
        raise ValueError(f"wavelengths run from {nanometres[0]:g} to {nanometres[-1]:g}; expected 400 to 700 nm")
    curves = resample(nanometres, table[:, 1:])
    curves /= np.maximum(np.abs(curves).max(axis=0), 1e-300)
    if not Camera.raw(curves).sees_every_lamp():
        raise ValueError("a channel has no signal between 400 and 700 nm; expected linear sensitivities")
    red, green, blue = WAVELENGTHS @ curves / curves.sum(axis=0)
    if not red > green > blue:
        raise ValueError(
            f"red, green and blue centre on {red:.0f}, {green:.0f} and {blue:.0f} nm; check the columns' order"
        )
    return curves
