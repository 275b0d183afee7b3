"""Camera sensitivities, however a spreadsheet saved them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.errors import UsageError
from skinseg_cli.physics.camera_csv import MAX_BYTES, read_sensitivities
from skinseg_cli.physics.spectra import WAVELENGTHS

NM = np.arange(380, 731, 10)
CURVES = np.exp(-(((NM[:, None] - [600, 540, 460]) / 45) ** 2)).round(4)
EXPECTED = np.column_stack([np.interp(WAVELENGTHS, NM, curve) for curve in CURVES.T])


def table(header="nm,r,g,b", row="{0},{1:.4f},{2:.4f},{3:.4f}", scale=1, step=1):
    return "\n".join(
        [header, *(row.format(nm, *values) for nm, values in zip(NM[::step], scale * CURVES[::step], strict=True))]
    )


def read(tmp_path, content):
    path = tmp_path / "camera.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sensitivities(path)


SAME = {
    "plain": table(),
    "no header": table(""),
    "byte-order mark and CRLF": "\ufeff" + table().replace("\n", "\r\n"),
    "old Mac lines": table().replace("\n", "\r"),
    "decimal commas": "sep=;\n" + table().replace(",", ";").replace(".", ","),
    "quoted decimal commas": table(row='{0},"{1:.4f}","{2:.4f}","{3:.4f}"').replace(".", ","),
    "tabs": table().replace(",", "\t"),
    "spaces": table().replace(",", "   "),
    "title, units and notes": table("Kamera für 2020,,,\n\nλ,Red,Green,Blue\nnm,rel.,rel.,rel.")
    + "\n,,,\nMeasured here",
    "Windows-1252": table("Kamera für Haut\nnm,R,G,B").encode("cp1252"),
    "columns reordered": table(",B (QE),id,G (QE),R (QE),Wavelength (nm)", ",{3},7,{2},{1},{0} nm"),
    "percent": table(row="{0},{1:.2%},{2:.2%},{3:.2%}"),
    "scientific": table(row="{0},{1:.4E},{2:.4E},{3:.4E}"),
    "counts": table(row="{0},{1:.0f},{2:.0f},{3:.0f}", scale=10000),
    "descending": table(step=-1),
}
REFUSED = {
    "no rows of four numbers": "nm,r,g,b\n",
    "line 24: red is '#DIV/0!'": table().replace("600,1.0000", "600,#DIV/0!"),
    "line 24: red is empty": table().replace("600,1.0000", "600,"),
    "may be a fraction or thousands": table(row='{0},"{1:,.0f}","{2:,.0f}","{3:,.0f}"', scale=10000),
    "600 nm is given twice": table() + "\n600,0.5,0.5,0.5",
    "run from 380 to 600": table().split("\n610")[0],
    "check the columns' order": table("", "{0},{3},{2},{1}"),
    "a channel has no signal": table(row="{0},{1},0,{3}"),
    "one column each": table("nm,r,g,g 2,b", "{0},{1},{2},{2},{3}"),
    "7 numbers": table("").replace(".", ","),
    "line 2: .* more cells": table().replace(".", ","),
    "save it as CSV UTF-8": table().encode("utf-16"),
    "larger than the limit": b"1" * (MAX_BYTES + 1),
}


@pytest.mark.parametrize("name", SAME)
def test_every_spelling_gives_the_same_curves(tmp_path, name):
    assert read(tmp_path, SAME[name]) == pytest.approx(EXPECTED, abs=1e-4)


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, message):
    with pytest.raises(UsageError, match=f"camera.csv: .*{message}"):
        read(tmp_path, REFUSED[message])


@given(st.integers(0, 800), st.text(',;"\n -.%e019x', max_size=6))
def test_a_damaged_table_is_read_or_refused(tmp_path, position, junk):
    try:
        curves = read(tmp_path, table()[:position] + junk + table()[position:])
    except UsageError:
        return
    assert np.abs(curves).max(axis=0) == pytest.approx(1)
