"""Reproduce Table 1 of Störring and Granum on measured skin spectra, and rewrite it in docs/physics.md.

    python -m scripts.physics.table1 SPECTRA

A subject's spectra, one for each site on the face and body, stand for the pixels of a face. The camera sees them under
real lamps; the models know only those lamps' colour temperatures.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from scripts.pages import DOCS, replace_table
from scripts.physics.measurements import FAMILIES, Subject, read_curves, read_lamps, read_subjects
from skinseg_cli.physics.camera import Camera
from skinseg_cli.physics.corners import CornerModel
from skinseg_cli.physics.eigenspace import Eigenspace, chromaticity, covariance, coverage
from skinseg_cli.physics.spectra import blackbody
from skinseg_cli.physics.von_kries import relight

MIN_SPECTRA = 6
DARKEST_LIGHTNESS = 40
PAGE = DOCS / "physics.md"
MODELS = ("Paper's model", "Von Kries", "Shape left unchanged")

Lamp = tuple[float, np.ndarray]


def errors(spectra: np.ndarray, camera: Camera, lamps: list[Lamp]) -> np.ndarray:
    """(models, lamps, 4): the angle's error, each axis's in percent, and the 85% ellipse's coverage in percent."""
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


def lamp_rows(subjects: list[Subject], camera: Camera, lamps: dict[str, Lamp]) -> list[list[str]]:
    """The mean and the largest error over subjects, by lamp. The first lamp is the reference."""
    table = np.array([errors(subject.spectra, camera, list(lamps.values())) for subject in subjects])
    rows = {}
    for place, (name, (kelvin, _)) in enumerate(lamps.items()):
        cells = [f"{cell.mean():.1f} / {cell.max():.1f}" for model in (0, 1) for cell in table[:, model, place, :3].T]
        rows[kelvin] = [f"{name}, {kelvin:.0f} K" + (", reference" if place == 0 else ""), *cells]
    return [rows[kelvin] for kelvin in sorted(rows)]


def mean_cells(subjects: list[Subject], camera: Camera, lamps: list[Lamp]) -> list[str]:
    """For each model, the means over the test lamps: the angle; both axes; the coverage."""
    means = np.mean([errors(subject.spectra, camera, lamps)[:, 1:] for subject in subjects], axis=(0, 2))
    held = np.mean([errors(spectra, camera, lamps)[:, 1:, 3] for spectra in pooled_faces(subjects)], axis=(0, 2))
    return [f"{m[0]:.1f}°; {m[1]:.1f}, {m[2]:.1f}; {h:.0f}" for m, h in zip(means, held, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("spectra", type=Path, help="holds skin_issa.csv, lamps.csv and cameras.csv")
    folder = parser.parse_args().spectra

    subjects = [subject for subject in read_subjects(folder, held_out=True) if len(subject.spectra) >= MIN_SPECTRA]
    darkest = [subject for subject in subjects if subject.lightness < DARKEST_LIGHTNESS]
    print(f"{len(subjects)} subjects, {len(darkest)} of them below L* {DARKEST_LIGHTNESS}")
    lamps = read_lamps(folder)
    nikon = Camera.raw(read_curves(folder / "cameras.csv", ["r", "g", "b"], camera="Nikon_D5100"))

    fl3 = {name: lamps[name] for name in FAMILIES["FL3"]}
    columns = [column for model in MODELS[:2] for column in (f"{model}: angle, °", "Major axis, %", "Minor axis, %")]
    replace_table(PAGE, "table1", ["Lamp", *columns], lamp_rows(subjects, nikon, fl3))

    rows = [
        [family, who, *mean_cells(people, Camera.srgb(), [lamps[name] for name in names])]
        for family, names in FAMILIES.items()
        for who, people in (("all", subjects), ("darkest", darkest))
    ]
    replace_table(PAGE, "families", ["Lamps", "Skin", *MODELS], rows)


if __name__ == "__main__":
    main()
