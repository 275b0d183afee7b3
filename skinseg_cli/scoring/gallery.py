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


def gallery_files(folder: Path, clips: Sequence[Clip]) -> list[Path]:
    """Every file that `draw_gallery` may write, so that they can be checked before the work."""
    return [folder / OVERVIEW, *(folder / clip.name / kind for clip in clips for kind in KINDS)]


def draw_gallery(folder: Path, evaluation: Evaluation) -> None:
    """A folder of plots for each clip that moves, and one sheet with the worst frame of each of the worst clips."""
    scores, against, overview = evaluation.scores, evaluation.against, []
    for place, (clip, evidence) in enumerate(zip(scores.clips, evaluation.evidence, strict=True)):
        moving = clip.frames > 1
        overview += [(f"{clip.name}, frame {w.number}" if moving else clip.name, w) for w in evidence.worst[:1]]
        if not moving:
            continue
        trace, colours, parameters, worst = (folder / clip.name / kind for kind in KINDS)
        for stale in (trace, parameters, worst):  # another run's, which this one may have nothing to replace with
            with naming_errors(stale):
                stale.unlink(missing_ok=True)
        plots.plot_colours(colours, clip.name, evidence.colours.items)
        if clip.figures["trace"] is not None:
            plots.plot_trace(trace, [(side.method, side.clips[place]) for side in (scores, against) if side])
        if any(row is not None for row in evidence.parameters.items.values()):
            plots.plot_parameters(parameters, clip.name, evidence.parameters.items, list(evidence.restarts.items))
        if evidence.worst:
            frames = [(f"frame {frame.number}", frame) for frame in evidence.worst]
            plots.plot_worst(worst, f"{clip.name}: the worst frames of {scores.method}", frames)
    if overview:
        overview.sort(key=lambda captioned: captioned[1].rank)
        plots.plot_worst(folder / OVERVIEW, f"Where {scores.method} does worst", overview[:OVERVIEW_FRAMES])
