"""The plots of `evaluate` and `tune-alpha`, after the figures of Sigal 2004."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize, rgb_to_hsv
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from PIL import Image

from skinseg_cli.records import PARAMETER_NAMES
from skinseg_cli.scoring.plot_data import ERROR_COLOURS, ColourSample, ErrorMap
from skinseg_cli.scoring.score_names import TITLES
from skinseg_cli.scoring.scores import ClipScore
from skinseg_cli.scoring.sweep_results import FLAT, Curve
from skinseg_cli.scoring.tables import printable
from skinseg_cli.staging import staged

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a dollar in a file's name is a dollar
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.titlesize": 10,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}
PARAMETER_TITLES = (
    *(f"{kind} of {axis}" for kind in ("mean", "deviation") for axis in ("hue", "saturation", "value")),
    "first angle, degrees",
    "second angle, degrees",
)


def plot_trace(path: Path, methods: Sequence[tuple[str, ClipScore]]) -> None:
    """Fig. 14, with the two rates whose sum is the trace."""
    with _figure(path, f"{methods[0][1].name}: trace of the confusion matrix over time", 9, 6) as figure:
        panels = figure.subplots(3, sharex=True, height_ratios=(2, 1, 1))
        for (method, clip), style in zip(methods, ("o-", "s:"), strict=False):
            frames = [frame for frame in clip.labelled if frame.counts.trace is not None]
            label = f"{printable(method)}: {clip.figures['trace']:.3f} ± {clip.figures['trace_std']:.3f}"
            for axes, name in zip(panels, ("trace", "skin_rate", "background_rate"), strict=True):
                values = [getattr(frame.counts, name) for frame in frames]
                axes.plot([frame.number for frame in frames], values, style, markersize=4, label=label)
                axes.set_ylabel(name.replace("_", " "))
        panels[0].legend()
        panels[-1].set_xlabel("frame")
        panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
        figure.align_ylabels()


def plot_colours(path: Path, name: str, frames: Mapping[int, ColourSample]) -> None:
    """Figs. 1 and 2: evenly spaced frames, over three projections of their marked pixels, each in its own colour."""
    titles = ("hue, degrees", "saturation", "value")
    with _figure(path, f"{name}: the colours under the mask", 1 + 2.1 * max(len(frames), 3), 8) as figure:
        grid = figure.subplots(4, len(frames), squeeze=False)
        samples = [rgb_to_hsv(rgb / 255) if len(rgb) else np.empty((0, 3)) for _, rgb in frames.values()]
        for hsv in samples:
            hsv[:, 0] = (hsv[:, 0] * 360 + 180) % 360 - 180  # skin's hue straddles zero
        hues = np.concatenate(samples)[:, 0]
        low, high = np.percentile(hues, (1, 99)) if hues.size else (0, 40)
        limits = ((low - 10, high + 10), (0, 1), (0, 1))
        for column, (number, colours), hsv in zip(grid.T, frames.items(), samples, strict=True):
            _show(column[0], colours.jpeg, f"frame {number}")
            for axes, (x, y) in zip(column[1:], ((0, 1), (0, 2), (1, 2)), strict=True):
                axes.scatter(hsv[:, x], hsv[:, y], s=3, c=colours.skin / 255, linewidths=0)
                axes.set(xlim=limits[x], ylim=limits[y], xlabel=titles[x], facecolor="#dfe6ee")
                axes.xaxis.set_major_locator(MaxNLocator(4, steps=(1, 2, 5), prune="upper"))
                if column[0] is grid[0, 0]:
                    axes.set_ylabel(titles[y])
                else:
                    axes.tick_params(labelleft=False)


def plot_parameters(path: Path, name: str, frames: Mapping[int, np.ndarray | None], restarts: Sequence[int]) -> None:
    """Fig. 6. Frames without skin leave a gap, and a line marks each restart."""
    series = np.array([np.full(len(PARAMETER_NAMES), np.nan) if row is None else row for row in frames.values()])
    with _figure(path, f"{name}: the skin distribution's eight parameters", 11, 7) as figure:
        panels = figure.subplot_mosaic("aabbcc;ddeeff;ggghhh").values()
        for axes, key, title, values in zip(panels, PARAMETER_NAMES, PARAMETER_TITLES, series.T, strict=True):
            axes.plot(list(frames), values, ".-", markersize=2, linewidth=1)
            axes.vlines(restarts, 0, 1, "C3", ":", linewidth=1, transform=axes.get_xaxis_transform())
            axes.set_title(f"{key}: {title}")
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        figure.supxlabel("frame" + " (dotted: restarts)" * bool(restarts), fontsize=10)


def plot_worst(path: Path, title: str, frames: Sequence[tuple[str, ErrorMap]]) -> None:
    """Each frame comes with a caption."""
    columns = math.ceil(math.sqrt(len(frames)))
    rows = math.ceil(len(frames) / columns)
    shape = np.clip(np.mean([np.divide(*_decoded(frame.jpeg).size[::-1]) for _, frame in frames]), 0.5, 1.3)
    side = max(3.6, 11 / max(columns, 2))
    with _figure(path, title, side * columns, (side * shape + 0.45) * rows + 0.8) as figure:
        for place, (caption, frame) in enumerate(frames, 1):
            counts = frame.counts
            score = f"F1 {counts.f1:.3f}" if counts.skin else f"no skin, {counts.false_skin} pixels marked"
            _show(figure.add_subplot(rows, columns, place), frame.jpeg, f"{printable(caption)[-44:]}\n{score}")
        key = [Patch(fc=np.divide(rgb, 255).tolist(), ec="grey", label=name) for name, rgb in ERROR_COLOURS.items()]
        figure.legend(handles=key, loc="outside lower center", ncols=len(key))


def plot_curve(path: Path, curve: Curve) -> None:
    """Figs. 8 and 9: the metric against the setting, and the same trials on ROC axes. The best is red."""
    metric, best = TITLES[curve.metric], curve.trials.index(curve.best)
    values = np.array([getattr(trial.config, curve.key) for trial in curve.trials])
    scores = np.array([trial.score(curve.metric) for trial in curve.trials])
    # A rate is None, and so NaN and not drawn, where no label holds both classes.
    found, kept = np.array([(t.mean["skin_rate"], t.mean["background_rate"]) for t in curve.trials], float).T
    with _figure(path, f"Sweep of {curve.title}" + ": flat" * curve.flat, 11, 4.4) as figure:
        along, roc = figure.subplots(1, 2)
        along.set(xlabel=curve.key, ylabel=f"mean {metric}", xscale="log" if curve.key == "K" else "linear")
        if curve.key == "K":
            along.xaxis.set_major_formatter("{x:g}")
            along.tick_params(which="minor", labelbottom=False)
        along.plot(values, scores, "o-", markersize=4)
        along.axvline(curve.default, color="grey", linestyle=":", label=f"default: {curve.default:g}")
        along.plot(values[best], scores[best], "ro", label=f"best: {values[best]:g}, {metric} {scores[best]:.4f}")
        _keep_in_proportion(along, (values[best], scores[best]), (0, 2 * FLAT))
        along.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
        roc.set(xlabel="false positive rate (1 − background rate)", ylabel="true positive rate (skin rate)")
        roc.plot(1 - kept, found, color="lightgrey", zorder=1)
        scale = (LogNorm if curve.key == "K" else Normalize)(values.min(), values.max())
        dots = roc.scatter(1 - kept, found, c=values, s=24, zorder=2, norm=scale)
        roc.plot(1 - kept[best], found[best], "o", color="red", markersize=11, fillstyle="none", markeredgewidth=2)
        _keep_in_proportion(roc, (1 - kept[best], found[best]), (FLAT, FLAT))
        roc.locator_params(axis="x", nbins=5)
        figure.colorbar(dots, label=curve.key, format="{x:g}").minorticks_off()


@contextmanager
def _figure(path: Path, title: str, width: float, height: float) -> Iterator[Figure]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure = Figure((width, height), dpi=110, layout="constrained")
        figure.suptitle(printable(title))  # not wrap=True, which reads dollars as mathematics whatever the style
        yield figure
        with staged(path) as draft:
            figure.savefig(draft)


def _keep_in_proportion(axes: Axes, point: tuple[float, float], margin: tuple[float, float]) -> None:
    """Show at least this margin around the point, so that a flat curve looks flat."""
    axes.update_datalim([np.subtract(point, margin), np.add(point, margin)])
    axes.autoscale_view()


def _decoded(jpeg: bytes) -> Image.Image:
    return Image.open(io.BytesIO(jpeg))


def _show(axes: Axes, jpeg: bytes, title: str) -> None:
    axes.imshow(_decoded(jpeg))
    axes.set_title(title)
    axes.set_axis_off()
