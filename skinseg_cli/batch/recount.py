"""The totals of a video that an earlier run finished, read back from its outputs."""

import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from skinseg_cli.batch.job import Job, Totals
from skinseg_cli.files import naming_errors
from skinseg_cli.media.read.reader import open_video
from skinseg_cli.media.source import Source
from skinseg_cli.outputs.catalogue import MASKS, METRICS, REPORT, SHOTS
from skinseg_cli.outputs.report_page import read_video

_MID_GREY = 126  # in video range; full range has 128


def recount(job: Job) -> Totals:
    if METRICS in job.outputs:
        return _from_metrics(job.outputs[METRICS])
    totals = Totals()
    if shots := _shots(job):
        frames, means, lowest = zip(*shots, strict=True)
        totals = Totals(sum(frames), None, len(shots), fmean(means, frames), min(lowest))
    if MASKS in job.outputs:
        has_skin = Counter(_masks_with_skin(job.outputs[MASKS]))
        totals.frames, totals.frames_without_skin = has_skin.total(), has_skin[False]
    return totals


def _from_metrics(path: Path) -> Totals:
    frames = [(not row["bbox_w"], row["cut"] == "1", float(row["confidence"])) for row in _rows(path)]
    without_skin, cuts, confidences = zip(*frames, strict=True)
    return Totals(len(frames), sum(without_skin), sum(cuts), fmean(confidences), min(confidences))


def _shots(job: Job) -> list[tuple[int, float, float]]:
    """The length of each, and its mean and lowest confidence."""
    if SHOTS in job.outputs:
        rows = _rows(job.outputs[SHOTS])
        return [(int(row["frames"]), float(row["mean_confidence"]), float(row["lowest_confidence"])) for row in rows]
    cards = read_video(job.outputs[REPORT]).shots if REPORT in job.outputs else []
    return [(card.frames, card.mean_confidence, card.lowest_confidence) for card in cards]


def _rows(path: Path) -> Iterator[dict[str, str]]:
    with naming_errors(path), path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def _masks_with_skin(path: Path) -> Iterator[bool]:
    with open_video(Source(path)) as masks:
        for frame in masks:
            yield bool(frame.picture.planes[0][: masks.info.height, : masks.info.width].max() >= _MID_GREY)
