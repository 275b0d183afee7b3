"""The counts of a video that an earlier run finished, read back from its outputs."""

import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from skinseg_cli.batch.job import Job, Outcome, Status
from skinseg_cli.files import naming_errors
from skinseg_cli.media.read.reader import open_video
from skinseg_cli.media.source import Source
from skinseg_cli.outputs.catalogue import MASKS, METRICS

_MID_GREY = 126  # in video range; full range has 128


def recount(job: Job) -> Outcome:
    if METRICS in job.outputs:
        has_skin = Counter(_rows_with_skin(job.outputs[METRICS]))
    elif MASKS in job.outputs:
        has_skin = Counter(_masks_with_skin(job.outputs[MASKS]))
    else:
        return Outcome(Status.SKIPPED)
    return Outcome(Status.SKIPPED, has_skin.total(), has_skin[False])


def _rows_with_skin(path: Path) -> Iterator[bool]:
    with naming_errors(path), path.open(encoding="utf-8", newline="") as file:
        yield from (bool(row["bbox_w"]) for row in csv.DictReader(file))


def _masks_with_skin(path: Path) -> Iterator[bool]:
    with open_video(Source(path)) as masks:
        for frame in masks:
            yield bool(frame.picture.planes[0][: masks.info.height, : masks.info.width].max() >= _MID_GREY)
