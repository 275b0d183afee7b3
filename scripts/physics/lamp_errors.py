"""Measure the error of cct_k on held-out faces' spectra under real lamps, in sRGB with the white balance at D65.

    python -m scripts.physics.lamp_errors SPECTRA

It rewrites its table in docs/physics.md.
"""

import argparse
from pathlib import Path

import numpy as np

from scripts.pages import DOCS, replace_table
from scripts.physics.measurements import FAMILIES, read_lamps, read_subjects
from skinseg_cli.physics.body_reflections import BodyReflections
from skinseg_cli.physics.calibration import CalibrationSettings
from skinseg_cli.physics.camera import Camera
from skinseg_cli.physics.eigenspace import chromaticity
from skinseg_cli.physics.locus import Locus, average_locus, kelvin_at
from skinseg_cli.physics.reference import fit_calibration
from skinseg_cli.physics.spectra import DAYLIGHT_KELVIN


def read_mired(locus: Locus, face: np.ndarray, light: np.ndarray) -> float:
    return 1e6 / kelvin_at(locus.locate(Camera.srgb().sees(face * light).mean(axis=0))[0])


def own_locus(face: np.ndarray, kelvin: float, light: np.ndarray) -> Locus:
    colours = Camera.srgb().sees(face * light)
    sample = BodyReflections(chromaticity(colours), colours.mean(axis=0), (0, 0, 0))
    return fit_calibration(sample, CalibrationSettings(cct_k=kelvin, white_balance_k=DAYLIGHT_KELVIN)).locus()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("spectra", type=Path, help="holds skin_issa.csv and lamps.csv")
    folder = parser.parse_args().spectra

    lamps, subjects = read_lamps(folder), read_subjects(folder, held_out=True)
    faces = [subject.spectra[subject.on_face] for subject in subjects if subject.on_face.sum() >= 3]
    print(f"{len(faces)} faces")
    rows = []
    for family, (reference, *others) in FAMILIES.items():
        truth, cells = np.array([1e6 / lamps[name][0] for name in others]), []
        for loci in ([average_locus()] * len(faces), [own_locus(face, *lamps[reference]) for face in faces]):
            read = np.array(
                [[read_mired(*pair, lamps[name][1]) for name in others] for pair in zip(loci, faces, strict=True)]
            )
            cells.append("{:.0f}, {:.0f}".format(*np.percentile(np.abs(read - truth), [50, 95])))
            cells.append(f"{np.polyfit(truth, read.mean(axis=0), 1)[0]:.2f}")
        rows.append([family, *cells])
    header = ["Lamps", "Uncalibrated", "Slope on the truth", "Calibrated", "Slope on the truth"]
    replace_table(DOCS / "physics.md", "lamps", header, rows)


if __name__ == "__main__":
    main()
