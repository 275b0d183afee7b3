"""The ROC curve of a prior, after Sigal 2004, Fig. 4."""

from pathlib import Path

from matplotlib.figure import Figure

from skinseg_cli.fitting.prior_fit import MAX_FALSE_ALARMS, MIN_SKIN_RATE, Roc


def plot_roc(path: Path, roc: Roc, threshold: float) -> None:
    figure = Figure(figsize=(5.5, 5.5), dpi=120)
    axes = figure.subplots()
    axes.fill_between((0, MAX_FALSE_ALARMS), MIN_SKIN_RATE, 1, color="C2", alpha=0.2, label="the paper's rule")
    axes.plot(roc.false_alarms, roc.skin_rates, clip_on=False, label="held-out pictures")
    axes.plot(roc.false_alarm, roc.skin_rate, "o", color="C3", clip_on=False, label=f"K = {threshold:.3g}")
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="background marked as skin", ylabel="skin found", title="ROC curve")
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path)
