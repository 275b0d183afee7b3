"""A calibration's figure: Störring and Granum, Figs. 2, 4, 6 and 7."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skinseg_cli.physics.calibration import Calibration
from skinseg_cli.physics.corners import BLOOD
from skinseg_cli.physics.eigenspace import chromaticity, ellipse
from skinseg_cli.physics.locus import MIREDS
from skinseg_cli.physics.normality import CRITICAL_VALUE, quantile_pairs
from skinseg_cli.physics.spectra import blackbody, reflectance

_LAMPS = {2600: "#d55e00", 3680: "#e69f00", 4700: "#009e73", 6200: "#56b4e9", 10000: "#0072b2"}
_MARKED_KELVINS = (1500, 2000, 2600, 3680, 6200, 25000)
_SKINS = {
    "light skin, least blood": (0.08, BLOOD[0], "#e0b080"),
    "light skin, most blood": (0.08, BLOOD[1], "#cc79a7"),
    "dark skin": (0.5, BLOOD[0], "#6b4423"),
}
_DRAWN_PIXELS = 4000


def plot_calibration(calibration: Calibration, points: np.ndarray, path: Path) -> None:
    """`points` are the reference picture's chromaticities, (pixels, 2)."""
    figure = Figure(figsize=(12, 8), dpi=110, layout="constrained")
    panels = figure.subplot_mosaic([["locus", "quantiles"], ["ellipses", "ellipses"]], width_ratios=[3, 2])
    _draw_locus(panels["locus"], calibration)
    _draw_ellipses(panels["ellipses"], calibration)
    for axes in (panels["locus"], panels["ellipses"]):
        drawn = points[:: len(points) // _DRAWN_PIXELS + 1]
        axes.plot(*drawn.T, ".", markersize=2, color="0.45", alpha=0.3, zorder=0, label="the reference's pixels")
        axes.set(xlabel="r", ylabel="g")
        axes.set_aspect("equal", adjustable="datalim")
    _draw_quantiles(panels["quantiles"], calibration, points)
    for axes in panels.values():
        axes.legend(fontsize="small", frameon=False)
    figure.savefig(path)


def _draw_locus(axes: Axes, calibration: Calibration) -> None:
    def recorded(spectra: np.ndarray) -> np.ndarray:
        return chromaticity(np.maximum(calibration.camera.sees(spectra), 0))

    lamps, marks = blackbody(1e6 / MIREDS), recorded(blackbody(_MARKED_KELVINS))
    axes.plot(*recorded(lamps).T, color="0.6", label="blackbody lamps")
    axes.plot(*marks.T, "^", color="0.6")
    for kelvin, mark in zip(_MARKED_KELVINS, marks, strict=True):
        axes.annotate(f"{kelvin} K", mark, xytext=(2, 6), textcoords="offset points", fontsize="small")
    for name, (melanin, blood, colour) in _SKINS.items():
        axes.plot(*recorded(lamps * reflectance(melanin, blood)).T, color=colour, label=name)
    axes.plot(*chromaticity(calibration.locus().colours).T, "k--", label="this person")
    axes.set_title(f"The skin locus, with white at {calibration.white_balance_k:.0f} K")


def _draw_ellipses(axes: Axes, calibration: Calibration) -> None:
    measured = ellipse(np.array(calibration.mean), np.array(calibration.covariance))
    label = f"measured at {calibration.cct_k:.0f} K: holds {calibration.inside_ellipse:.0%}"
    axes.plot(*measured.T, "k", label=label)
    axes.plot(*calibration.mean, "k*")
    for kelvin, colour in _LAMPS.items():
        if abs(1e6 / kelvin - 1e6 / calibration.cct_k) > 10:
            mean = calibration.mean_at(kelvin)
            axes.plot(*ellipse(mean, calibration.covariance_at(kelvin)).T, "--", color=colour, label=f"{kelvin} K")
            axes.plot(*mean, "*", color=colour)
    axes.set_title(f"85% confidence ellipses, predicted by the {calibration.model} model")


def _draw_quantiles(axes: Axes, calibration: Calibration, points: np.ndarray) -> None:
    for name, colour, values, statistic in zip("rg", ("C3", "C2"), points.T, calibration.lilliefors, strict=True):
        normal, measured = quantile_pairs(values)
        verdict = "not normal" if statistic > CRITICAL_VALUE else "may be normal"
        axes.plot(normal, measured, ".", color=colour, markersize=4, label=f"{name}: {verdict} (D√n = {statistic:.2f})")
        axes.plot(normal, values.mean() + values.std() * normal, color="0.3", linewidth=0.8)
    axes.set(xlabel="standard normal quantile", ylabel="chromaticity", title="Normality: Lilliefors' test at α = 0.2")
