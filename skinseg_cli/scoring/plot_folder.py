"""Which plots go into the folder of `evaluate --plots`, and under which names."""

from collections.abc import Sequence
from pathlib import Path

from skinseg_cli.files import naming_errors
from skinseg_cli.scoring import plots
from skinseg_cli.scoring.clips import Clip
from skinseg_cli.scoring.evaluation import Evaluation

OVERVIEW = "worst.png"
OVERVIEW_FRAMES = 12
KINDS = ("trace.png", "colours.png", "parameters.png", "worst.png")


def plot_files(folder: Path, clips: Sequence[Clip]) -> list[Path]:
    """Every file that `draw_plots` may write, so that they can be checked before the work."""
    return [folder / OVERVIEW, *(folder / clip.name / kind for clip in clips for kind in KINDS)]


def draw_plots(folder: Path, evaluation: Evaluation) -> None:
    """A folder of plots for each clip that moves, and one sheet with the worst frame of each of the worst clips."""
    scores, against, overview = evaluation.scores, evaluation.against, []
    for place, (clip, plot_data) in enumerate(zip(scores.clips, evaluation.plot_data, strict=True)):
        moving = clip.frames > 1
        overview += [(f"{clip.name}, frame {w.number}" if moving else clip.name, w) for w in plot_data.worst[:1]]
        if not moving:
            continue
        trace, colours, parameters, worst = (folder / clip.name / kind for kind in KINDS)
        for stale in (trace, parameters, worst):  # another run's, which this one may have nothing to replace with
            with naming_errors(stale):
                stale.unlink(missing_ok=True)
        plots.plot_colours(colours, clip.name, plot_data.colours.items)
        if clip.figures["trace"] is not None:
            plots.plot_trace(trace, [(side.method, side.clips[place]) for side in (scores, against) if side])
        if any(row is not None for row in plot_data.parameters.items.values()):
            plots.plot_parameters(parameters, clip.name, plot_data.parameters.items, list(plot_data.restarts.items))
        if plot_data.worst:
            frames = [(f"frame {frame.number}", frame) for frame in plot_data.worst]
            plots.plot_worst(worst, f"{clip.name}: the worst frames of {scores.method}", frames)
    if overview:
        overview.sort(key=lambda captioned: captioned[1].rank)
        plots.plot_worst(folder / OVERVIEW, f"Where {scores.method} does worst", overview[:OVERVIEW_FRAMES])
