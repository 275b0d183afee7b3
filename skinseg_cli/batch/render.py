"""One video into its outputs. Decoding, the guide and tracking each have a thread; the caller's thread writes."""

import time
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path
from statistics import fmean

import cv2

from skinseg_cli.batch.job import Job, Outcome, Progress, Status, Totals
from skinseg_cli.batch.publish import published
from skinseg_cli.engine.pipeline import Pipeline, Segmented
from skinseg_cli.engine.prefetch import Prefetcher
from skinseg_cli.files import naming_errors
from skinseg_cli.measures.frame_metrics import MeasuredFrame, Measurer
from skinseg_cli.outputs.catalogue import Output
from skinseg_cli.outputs.sink import Draft, Sink, open_sink

_KEYS_LISTED = 200


def render(job: Job, tags: dict[Output, str], progress: Progress | None = None, *, count: bool = False) -> Outcome:
    """`count` has the confidence measured for the totals, even if no output needs it."""
    began, began_here = time.process_time(), time.thread_time()
    with (
        Pipeline(job.source, [job.config], options=job.options) as run,
        published(job, tags) as drafts,
        ExitStack() as stack,
    ):
        tracking = stack.enter_context(Prefetcher(run.groups(), "track"))
        stack.callback(run.stop)
        sinks = {}
        for output, path in job.outputs.items():
            stack.enter_context(naming_errors(path))
            draft = Draft(drafts[output], tags[output], run.info, run.threads, job.options, str(job))
            sinks[path] = stack.enter_context(open_sink(output, draft))
        advance = stack.enter_context(progress(run.info.expected_frames) if progress else nullcontext(lambda _: None))
        measurer = Measurer(job.config, job.options.roi)
        outcome = _count(feed(sinks, tracking, measurer), advance, with_confidence=count)
    stages = {
        "decode": run.decoding.cpu_seconds,
        "guide": run.observing.cpu_seconds,
        "track": tracking.cpu_seconds,
        "outputs": time.thread_time() - began_here,
    }
    outcome.cpu_seconds = stages | {"library threads": max(0.0, time.process_time() - began - sum(stages.values()))}
    outcome.notes = run.notes
    return outcome


def feed(
    sinks: dict[Path, Sink], groups: Iterable[list[Segmented]], measurer: Measurer
) -> Iterator[list[MeasuredFrame]]:
    """Give every frame to every sink, and then close them. Yields each group of frames once it is written."""
    first = None
    for group in groups:
        frames = [MeasuredFrame(frame, found, measurer) for frame, (found,) in group]
        if first is None and frames:
            first = frames[0].frame.number
        for path, sink in sinks.items():
            with naming_errors(path):
                for measured in frames:
                    if measured.found.cut and measured.frame.number != first:
                        sink.end_shot()
                    sink.write(measured)
        yield frames
    for path, sink in sinks.items():
        with naming_errors(path):
            if first is not None:
                sink.end_shot()
            sink.close()


def _count(
    groups: Iterable[list[MeasuredFrame]], advance: Callable[[int], object], *, with_confidence: bool
) -> Outcome:
    frames = without_skin = shots = key_count = 0
    first_keys, confidences = [], array("f")
    for group in groups:
        for measured in group:
            without_skin += not cv2.hasNonZero(measured.found.mask)
            shots += measured.found.cut
            if with_confidence and (confidence := measured.metrics.confidence) is not None:
                confidences.append(confidence)
            if measured.found.key_age == 0:
                key_count += 1
                if key_count <= _KEYS_LISTED:
                    first_keys.append(measured.frame.number)
        frames += len(group)
        advance(len(group))
    totals = Totals(frames, without_skin, shots)
    if confidences:
        totals.confidence, totals.lowest_confidence = fmean(confidences), min(confidences)
    return Outcome(Status.WRITTEN, totals, key_count, first_keys)
