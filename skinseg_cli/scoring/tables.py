"""Scores and sweeps as text."""

import unicodedata
from collections.abc import Sequence

from skinseg_cli.scoring.score_names import POOLED, RATES, TITLES
from skinseg_cli.scoring.scores import Figures, Scores, difference, mean, pooled_figures
from skinseg_cli.scoring.sweep_results import FLAT, Tuning

PERCENTAGES = {"holes_marked": ".1%", "marked": ".2%", "flicker": ".3%", "key_frames": ".1%"}


def scores_table(scores: Scores) -> str:
    """A row for each clip and one for their mean, without the columns that no clip has a figure for."""
    columns = [name for name in TITLES if scores.mean[name] is not None]

    def row(name: str, labelled: int, figures: Figures) -> list[str]:
        return [name, str(labelled), *(_cell(figures, column, deviation=_varies(scores)) for column in columns)]

    rows = [row(clip.name, len(clip.labelled), clip.figures) for clip in scores.clips]
    head = [scores.method, "labels", *(TITLES[name] for name in columns)]
    parts = [_aligned([head], rows, [row("mean", len(scores.labelled), scores.mean)])]
    if len(scores.clips) > 1 and scores.mean["f1"] is not None:
        pooled = pooled_figures(scores.labelled)
        parts.append("All labelled pixels pooled: " + ", ".join(f"{TITLES[n]} {_cell(pooled, n)}" for n in POOLED))
    if scores.by_key_age and any(clip.frames > 1 for clip in scores.clips):
        parts.append(_key_age_table(scores))
    return "\n\n".join(parts)


def _key_age_table(scores: Scores) -> str:
    rows = []
    for first, last, frames, f1 in scores.by_key_age:
        span = f"{first} or more" if last is None else str(first) if first == last else f"{first} to {last}"
        rows.append([span, str(frames), _number(f1)])
    return _aligned([["frames since a key frame", "labels", "F1"]], rows)


def comparison_table(ours: Scores, theirs: Scores) -> str:
    """Sigal 2004, Table 1: the two methods side by side, with F1 and flicker added."""
    shown = (*RATES, "f1", "flicker") if ours.labelled else ("marked", "flicker")
    judged = [name for name in ("trace", "f1") if ours.mean[name] is not None]

    def row(name: str, first: Figures, second: Figures) -> list[str]:
        spread = "trace" if _varies(ours) else None
        cells = [_cell(side, column, deviation=column == spread) for side in (first, second) for column in shown]
        return [name, *cells, *(_number(difference(first[metric], second[metric]), "+.3f") for metric in judged)]

    gap = [""] * (len(shown) - 1)
    head = [
        ["", f"{ours.method}:", *gap, f"{theirs.method}:", *gap, *["gain in"] * len(judged)],
        ["", *(TITLES[name] for name in (*shown, *shown, *judged))],
    ]
    rows = [row(one.name, one.figures, other.figures) for one, other in zip(ours.clips, theirs.clips, strict=True)]
    lines = [_aligned(head, rows, [row("mean", ours.mean, theirs.mean)]), ""]
    for metric in judged:
        wins, ties, losses = ours.wins(theirs, metric)
        lines.append(
            f"By {TITLES[metric]}, {ours.method} beats {theirs.method} on {wins} of {wins + ties + losses}, "
            f"ties on {ties} and loses on {losses}."
        )
    return "\n".join(lines).rstrip()


def tuning_table(tuning: Tuning) -> str:
    metric, parts = tuning.metric, []
    columns = list(dict.fromkeys((*RATES, "f1", metric)))
    for curve in tuning.curves:
        rows = []
        for trial in curve.trials:
            cells = [_number(trial.mean[name], ".4f") for name in columns]
            rows.append([f"{getattr(trial.config, curve.key):g}", *cells, "best" if trial is curve.best else ""])
        table = _aligned([[curve.key, *(TITLES[name] for name in columns), ""]], rows)
        flat = f"\nThe curve is flat: {curve.key} moves the {TITLES[metric]} by less than {FLAT}." * curve.flat
        parts.append(f"{curve.title}:\n{table}{flat}")
    lines = []
    for name, trial in (("Best", tuning.best), ("Defaults", tuning.defaults)):
        settings = ", ".join(f"{curve.key} = {getattr(trial.config, curve.key):g}" for curve in tuning.curves)
        lines.append(f"{name}: {settings}, {TITLES[metric]} {trial.score(metric):.4f}")
    return "\n\n".join([*parts, "\n".join([*lines, *_verdict(tuning)])])


def _verdict(tuning: Tuning) -> list[str]:
    gains = list(tuning.held_out.values())
    if not gains:
        return ["With one clip none can be left out, so nothing shows that a gain would hold on others."]
    return [
        f"Gain over the defaults with each clip left out in turn: {mean(gains):+.4f} ± {tuning.standard_error:.4f}, "
        f"better on {sum(gain > 0 for gain in gains)} of {len(gains)} clips.",
        "The gain stands clear of the noise." if tuning.worthwhile else "No gain beyond the noise: keep the defaults.",
    ]


def printable(name: str) -> str:
    """With line breaks, terminal codes and undecodable bytes spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name)


def _varies(scores: Scores) -> bool:
    """Whether there are deviations to show: stills have none."""
    return any(len(clip.labelled) > 1 for clip in scores.clips)


def _cell(figures: Figures, name: str, *, deviation: bool = False) -> str:
    spread = figures.get(f"{name}_std") if deviation else None
    return _number(figures[name], PERCENTAGES.get(name, ".3f")) + ("" if spread is None else f" ±{spread:.3f}")


def _number(value: float | None, style: str = ".3f") -> str:
    return "-" if value is None else format(value, style)


def _aligned(*blocks: Sequence[Sequence[str]]) -> str:
    """Blocks of rows with a rule between them: the first column to the left, the rest to the right."""
    cleaned = [[[printable(cell) for cell in row] for row in block] for block in blocks]
    widths = [max(map(_width, column)) for column in zip(*(row for block in cleaned for row in block), strict=True)]

    def line(row: Sequence[str]) -> str:
        pads = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        return "  ".join([row[0] + pads[0], *map(str.__add__, pads[1:], row[1:])]).rstrip()

    rule = "\n" + "-" * (sum(widths) + 2 * (len(widths) - 1)) + "\n"
    return rule.join("\n".join(map(line, block)) for block in cleaned)


def _width(text: str) -> int:
    """Terminal columns: two for a wide letter, none for an accent."""
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
