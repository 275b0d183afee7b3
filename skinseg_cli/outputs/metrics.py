"""The metrics file: a row for each frame."""

from skinseg_cli.measures.columns import measure
from skinseg_cli.measures.frame_metrics import FrameTime, MeasuredFrame, Metrics
from skinseg_cli.outputs.sink import Draft, Sink
from skinseg_cli.outputs.table import open_table


class MetricsSink(Sink):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._write_row = self.enter_context(open_table(draft.path, FrameTime, Metrics))

    def write(self, measured: MeasuredFrame) -> None:
        self._write_row(measure(FrameTime, measured.frame), measured.metrics)
