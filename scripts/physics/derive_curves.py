"""Derive the short curves that the package ships from the published tables.

python -m scripts.physics.derive_curves SPECTRA
"""

import argparse
from pathlib import Path

import numpy as np

from scripts.physics.measurements import read_curves, read_subjects
from skinseg_cli.physics.spectra import CURVES_FILE, WAVELENGTHS

HAEMOGLOBIN_MOLES_PER_LITRE = 150 / 64500
OXYGEN_SATURATION = 0.85
HEADER = """\
Format 1. Written by scripts/physics/derive_curves.py.
blood: absorption per cm of whole blood, 85% oxygenated, from S. Prahl's compilation of haemoglobin extinction (OMLC).
skin: mean facial reflectance of the even-numbered subjects in the International Skin Spectra Archive
  (Lu, Xiao, Pointer et al., Scientific Data 12:487, 2025; CC BY 4.0).
x, y, z: the CIE 1931 2 degree observer.
nm,blood,skin,x,y,z"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("spectra", type=Path, help="holds haemoglobin_prahl.csv, skin_issa.csv and cie1931.csv")
    folder = parser.parse_args().spectra

    extinction = read_curves(folder / "haemoglobin_prahl.csv", ["hbo2_per_cm_per_M", "hb_per_cm_per_M"])
    blood = np.log(10) * HAEMOGLOBIN_MOLES_PER_LITRE * extinction @ [OXYGEN_SATURATION, 1 - OXYGEN_SATURATION]
    faces = [subject.spectra[subject.on_face] for subject in read_subjects(folder, held_out=False)]
    skin = np.mean([face.mean(axis=0) for face in faces if len(face)], axis=0)
    observer = read_curves(folder / "cie1931.csv", ["x", "y", "z"])
    table = np.column_stack([WAVELENGTHS, blood, skin, observer])
    np.savetxt(CURVES_FILE, table, fmt="%.4g", delimiter=",", header=HEADER)


if __name__ == "__main__":
    main()
