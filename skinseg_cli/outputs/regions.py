"""The regions file: a row for each region on each frame."""

from skinseg_cli.measures.columns import measure
from skinseg_cli.measures.frame_metrics import FrameTime, MeasuredFrame
from skinseg_cli.measures.region_rows import RegionRow
from skinseg_cli.outputs.sink import Draft, Sink
from skinseg_cli.outputs.table import open_table


class RegionsSink(Sink):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._write_row = self.enter_context(open_table(draft.path, FrameTime, RegionRow))

    def write(self, measured: MeasuredFrame) -> None:
        time = measure(FrameTime, measured.frame)
        for region in measured.regions or ():
            self._write_row(time, region)
