"""Reproduce Table 1 of Störring and Granum on measured skin spectra, and print it as Markdown.

A subject's spectra, one for each site on the face and body, stand for the pixels of a face. The camera sees them under
real lamps; the models know only those lamps' colour temperatures.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from measurements import FAMILIES, Subject, read_curves, read_lamps, read_subjects

from skinseg_cli.physics.camera import Camera
from skinseg_cli.physics.corners import CornerModel
from skinseg_cli.physics.eigenspace import Eigenspace, chromaticity, covariance, coverage
from skinseg_cli.physics.spectra import blackbody
from skinseg_cli.physics.von_kries import relight

MIN_SPECTRA = 6
DARKEST_LIGHTNESS = 40
METHODS = ("paper", "von Kries", "unchanged")

Lamp = tuple[float, np.ndarray]


def errors(spectra: np.ndarray, camera: Camera, lamps: list[Lamp]) -> np.ndarray:
    """(methods, lamps, 4): the angle's error, each axis's in percent, and the 85% ellipse's coverage in percent."""
    kelvins = np.array([kelvin for kelvin, _ in lamps])
    points = np.array([chromaticity(camera.balanced(lamps[0][1]).sees(spectra * light)) for _, light in lamps])
    camera = camera.balanced(blackbody(kelvins[0]))
    means, spreads = points.mean(axis=1), covariance(points)
    _, jacobian = relight(camera, means[0], blackbody(kelvins[0]), blackbody(kelvins))
    predictions = np.array(
        [
            CornerModel.fit(spreads[0], camera, kelvins[0]).predict(camera, kelvins),
            jacobian @ spreads[0] @ jacobian.mT,
            np.broadcast_to(spreads[0], spreads.shape),
        ]
    )
    measured, modelled = Eigenspace.of(spreads), Eigenspace.of(predictions)
    axes = 100 * np.abs(np.sqrt(modelled.values / measured.values) - 1)
    inside = [list(map(coverage, points, means, predicted)) for predicted in predictions]
    return np.dstack([modelled.degrees_from(measured), axes, 100 * np.array(inside)])


def pooled_faces(subjects: list[Subject]) -> list[np.ndarray]:
    """The facial spectra of each ethnic group: one subject has too few spectra to measure coverage."""
    groups = defaultdict(list)
    for subject in subjects:
        groups[subject.group].extend(subject.spectra[subject.on_face])
    return [np.array(spectra) for spectra in groups.values() if len(spectra) >= 50]


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    print("", *(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows]), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spectra", type=Path, help="holds skin_issa.csv, lamps.csv and cameras.csv")
    folder = parser.parse_args().spectra

    subjects = [subject for subject in read_subjects(folder, held_out=True) if len(subject.spectra) >= MIN_SPECTRA]
    dark = np.array([subject.lightness < DARKEST_LIGHTNESS for subject in subjects])
    dark_subjects = [subject for subject, chosen in zip(subjects, dark, strict=True) if chosen]
    lamps = read_lamps(folder)
    nikon = Camera.raw(read_curves(folder / "cameras.csv", ["r", "g", "b"], camera="Nikon_D5100"))
    print(f"{len(subjects)} subjects, {dark.sum()} of them below L* {DARKEST_LIGHTNESS}")

    per_lamp, summary = [], []
    for camera_name, camera in {"Nikon D5100": nikon, "sRGB": Camera.srgb()}.items():
        for family, names in FAMILIES.items():
            lights = [lamps[name] for name in names]
            table = np.array([errors(subject.spectra, camera, lights) for subject in subjects])
            for column in sorted(range(len(names)), key=lambda column: lights[column][0]):
                kelvin = f"{lights[column][0]:.0f} K" + (", reference" if column == 0 else "")
                for method in range(2):
                    cells = [f"{cell.mean():.1f} / {cell.max():.1f}" for cell in table[:, method, column, :3].T]
                    per_lamp.append([camera_name, f"{names[column]}, {kelvin}", METHODS[method], *cells])
            for who, chosen, people in (("all", table, subjects), ("darkest", table[dark], dark_subjects)):
                means = chosen[:, :, 1:].mean(axis=(0, 2))
                groups = np.array([errors(spectra, camera, lights) for spectra in pooled_faces(people)])
                held = groups[:, :, 1:, 3].mean(axis=(0, 2))
                cells = [f"{m[0]:.1f}°; {m[1]:.1f}, {m[2]:.1f}; {h:.0f}" for m, h in zip(means, held, strict=True)]
                summary.append([camera_name, family, who, *cells])

    print("\nMean / maximum over subjects:")
    print_table(["Camera", "Lamp", "Model", "Angle, °", "Major axis, %", "Minor axis, %"], per_lamp)
    print("\nMeans over the test lamps: angle; major and minor axis in percent; percent inside the 85% ellipse:")
    print_table(["Camera", "Lamps", "Skin", *METHODS], summary)


if __name__ == "__main__":
    main()
