"""What a sink is told, and what the sinks share."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.batch.render import feed
from skinseg_cli.measures.columns import Column, measure
from skinseg_cli.outputs.sink import Sink
from skinseg_cli.outputs.table import open_table
from skinseg_cli.records import Frame, Segmentation, TrackerStage


class Recorder(Sink):
    def __init__(self, reads_metrics=False):
        super().__init__()
        self.reads_metrics, self.events = reads_metrics, []
        self.callback(self.events.append, "closed")

    def write(self, measured):
        self.events.append(measured.metrics if self.reads_metrics else measured.frame.number)

    def end_shot(self):
        self.events.append("end")


class CountingMeasurer:
    def __init__(self):
        self.measured = []

    def measure(self, frame, found):
        self.measured.append(frame.number)
        return f"metrics {frame.number}"


def run(sinks, cuts, size):
    """Feed frames numbered from 5, in groups of `size`. Returns the numbers of those that were measured."""
    mask, measurer = np.zeros((1, 1), np.uint8), CountingMeasurer()
    frames = [
        (Frame(None, number, number, 1, Fraction(1, 25)), [Segmentation(mask, TrackerStage.STATIC, cut)])
        for number, cut in enumerate(cuts, 5)
    ]
    groups = [frames[first : first + size] for first in range(0, len(frames) + 1, size)]
    list(feed({Path(str(index)): sink for index, sink in enumerate(sinks)}, groups, measurer))
    return measurer.measured


@given(size=st.integers(1, 6))
def test_a_sink_hears_of_each_shots_end_and_nothing_is_measured_unasked(size):
    sink = Recorder()
    assert run([sink], [True, False, True, True, False], size) == []
    assert sink.events == [5, 6, "end", 7, "end", 8, 9, "end", "closed"]


@given(size=st.integers(1, 4))
def test_sinks_share_one_measurement_of_each_frame(size):
    first, second = Recorder(reads_metrics=True), Recorder(reads_metrics=True)
    assert run([first, Recorder(), second], [True, False, False], size) == [5, 6, 7]
    assert first.events == second.events == ["metrics 5", "metrics 6", "metrics 7", "end", "closed"]


def test_a_tables_header_and_rows_follow_from_its_columns(tmp_path):
    @dataclass
    class Word:
        text: Annotated[str, Column("s", str.upper)]
        ends: Annotated[tuple | None, Column("z.1f", lambda word: (-0.01, len(word)) if word else None, ("from", "to"))]

    with open_table(tmp_path / "words.csv", Word) as write_row:
        write_row(measure(Word, "a,b"))
        write_row(measure(Word, ""))
    assert (tmp_path / "words.csv").read_bytes() == b'text,from,to\n"A,B",0.0,3.0\n,,\n'
