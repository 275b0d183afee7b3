"""Make the bundled prior from the Gaussian mixtures that Jones and Rehg published.

    python scripts/make_prior.py jones_rehg_gmm.csv

The table has a row per diagonal Gaussian: class (skin or nonskin), mean_r, mean_g, mean_b, var_r, var_g, var_b and
weight, for RGB from 0 to 255. Sigal 2004 built its prior from the same photographs, so its K and P(fg) apply.
"""

import argparse
import csv
from pathlib import Path
from statistics import NormalDist

import numpy as np

from skinseg_cli.colour.prior import BINS, BUNDLED, Prior, save_prior

K = 0.0673  # Sigal 2004, section 4.2
P_FG = 0.09


def histogram(gaussians: list[dict[str, str]]) -> np.ndarray:
    """The mixture's mass in each bin. The outer bins take the tails too, as a camera clips them."""
    edges = [-np.inf, *(np.arange(1, BINS) * (256 // BINS) - 0.5), np.inf]
    mass = np.zeros((BINS,) * 3)
    for row in gaussians:
        channels = [NormalDist(float(row[f"mean_{c}"]), float(row[f"var_{c}"]) ** 0.5) for c in "rgb"]
        red, green, blue = (np.diff([channel.cdf(edge) for edge in edges]) for channel in channels)
        mass += float(row["weight"]) * np.einsum("i,j,k->ijk", red, green, blue)
    return (mass / mass.sum()).astype(np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mixture", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED)
    args = parser.parse_args()
    with args.mixture.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    skin, background = (histogram([row for row in rows if row["class"] == name]) for name in ("skin", "nonskin"))
    save_prior(Prior(skin, background, K, P_FG), args.output)


if __name__ == "__main__":
    main()
