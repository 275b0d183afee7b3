"""One video into its outputs. Decoding, the guide and tracking each have a thread; the caller's thread writes."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

from skinseg_cli.batch.job import Job, Kind, Report, Status
from skinseg_cli.batch.publish import published
from skinseg_cli.engine.pipeline import Pipeline
from skinseg_cli.engine.prefetch import Prefetcher
from skinseg_cli.files import blaming
from skinseg_cli.measures.frame_metrics import Measurer
from skinseg_cli.media.write.writer import Writer
from skinseg_cli.outputs.metrics_csv import open_metrics
from skinseg_cli.outputs.overlay import draw_overlay
from skinseg_cli.records import Frame, MaskOptions, Segmentation

# Given the number of frames expected, this yields a function to call with each number done.
Progress = Callable[[int | None], AbstractContextManager[Callable[[int], object]]]
Sink = Callable[[Frame, Segmentation], object]

_KEYS_LISTED = 200


def render(job: Job, tags: dict[Kind, str], progress: Progress | None = None) -> Report:
    began, began_here = time.process_time(), time.thread_time()
    report, frames, without_skin = Report(Status.WRITTEN), 0, 0
    with (
        Pipeline(job.source, [job.config], options=MaskOptions(job.soft, job.roi)) as run,
        published(job, tags) as drafts,
        ExitStack() as stack,
    ):
        tracking = stack.enter_context(Prefetcher(run.groups(), "track"))
        stack.callback(run.stop)
        sinks = {}
        for kind, path in job.outputs.items():
            stack.enter_context(blaming(path))
            sinks[path] = stack.enter_context(_open_sink(kind, drafts[kind], tags[kind], job, run))
        advance = stack.enter_context(progress(run.info.expected_frames) if progress else nullcontext(lambda _: None))
        for group in tracking:
            for path, sink in sinks.items():
                with blaming(path):
                    for frame, (found,) in group:
                        sink(frame, found)
            for frame, (found,) in group:
                without_skin += not found.mask.max()
                if found.key_age == 0:
                    report.key_count += 1
                    if report.key_count <= _KEYS_LISTED:
                        report.first_keys.append(frame.number)
            frames += len(group)
            advance(len(group))
    report.frames, report.frames_without_skin, report.notes = frames, without_skin, run.notes
    stages = {
        "decode": run.decoding.cpu_seconds,
        "guide": run.observing.cpu_seconds,
        "track": tracking.cpu_seconds,
        "outputs": time.thread_time() - began_here,
    }
    report.cpu_seconds = stages | {"library threads": max(0.0, time.process_time() - began - sum(stages.values()))}
    return report


@contextmanager
def _open_sink(kind: Kind, path: Path, tag: str, job: Job, run: Pipeline) -> Iterator[Sink]:
    if kind is Kind.METRICS:
        measurer = Measurer(job.config)
        with open_metrics(path) as write_row:
            yield lambda frame, found: write_row(frame, measurer.measure(frame, found))
        return
    with Writer(path, run.info, tag=tag, threads=run.threads) as writer:
        if kind is Kind.OVERLAY:
            yield lambda frame, found: writer.write(frame, draw_overlay(frame.picture, found.mask))
        else:
            yield lambda frame, found: writer.write(frame, found.mask if found.matte is None else found.matte)
