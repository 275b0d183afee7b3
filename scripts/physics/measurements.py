"""Measured skin, lamp and camera spectra, read from a folder of tables and resampled to the model's wavelengths."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skinseg_cli.physics.spectra import WAVELENGTHS, resample

FACE = {"forehead", "cheek", "cheek_bone", "chin", "nose_tip"}
FAMILIES = {  # the reference lamp, then the test lamps
    "FL3": ("FL3.13", "FL3.12", "FL3.14", "FL3.15"),
    "triphosphor": ("TL835", "TL830", "TL850", "TL865"),
    "LED": ("TM30_177", "TM30_173", "TM30_189", "TM30_292"),
}


@dataclass(frozen=True)
class Subject:
    """One person of the International Skin Spectra Archive."""

    number: int
    group: str
    lightness: float  # mean L*
    spectra: np.ndarray  # (sites, wavelengths)
    on_face: np.ndarray  # (sites,) bool


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _spectrum(row: dict[str, str]) -> np.ndarray:
    """From a row whose numbered columns are wavelengths."""
    return np.interp(WAVELENGTHS, *np.array([(key, row[key]) for key in row if key.isdigit()], float).T)


def read_curves(path: Path, columns: list[str], **matching: str) -> np.ndarray:
    """(wavelengths, columns), from a table with a row for each wavelength."""
    rows = [row for row in read_rows(path) if matching.items() <= row.items()]
    table = np.array([[row[column] for column in ["nm", *columns]] for row in rows], float)
    return resample(table[:, 0], table[:, 1:])


def read_lamps(folder: Path) -> dict[str, tuple[float, np.ndarray]]:
    """Each lamp's colour temperature and spectrum."""
    return {row["lamp"]: (float(row["cct_k"]), _spectrum(row)) for row in read_rows(folder / "lamps.csv")}


def read_subjects(folder: Path, *, held_out: bool) -> list[Subject]:
    """Everything shipped is fitted on the even-numbered subjects; the odd-numbered ones are held out."""
    people = defaultdict(list)
    for row in read_rows(folder / "skin_issa.csv"):
        if int(row["subject"]) % 2 == held_out:
            people[int(row["subject"])].append(row)
    return [
        Subject(
            number,
            rows[0]["group"],
            float(np.mean([float(row["L_star"]) for row in rows])),
            np.array([_spectrum(row) for row in rows]),
            np.array([row["site"] in FACE for row in rows]),
        )
        for number, rows in people.items()
    ]
