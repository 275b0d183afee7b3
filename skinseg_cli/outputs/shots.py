"""The shots file: a row for each shot."""

from abc import abstractmethod

from skinseg_cli.measures.columns import measure
from skinseg_cli.measures.frame_metrics import MeasuredFrame
from skinseg_cli.measures.shots import Shot, ShotRow
from skinseg_cli.outputs.sink import Draft, Sink
from skinseg_cli.outputs.table import open_table


class ShotSink(Sink):
    """A sink that measures each shot."""

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._info, self._count = draft.info, 0
        self._shot: Shot | None = None

    def write(self, measured: MeasuredFrame) -> None:
        self._shot = self._shot or Shot(self._count, self._info, measured.frame)
        self._shot.add(measured)

    def end_shot(self) -> None:
        self.write_shot(measure(ShotRow, self._shot))
        self._shot, self._count = None, self._count + 1

    @abstractmethod
    def write_shot(self, row: ShotRow) -> None: ...


class ShotTableSink(ShotSink):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._write_row = self.enter_context(open_table(draft.path, ShotRow))

    def write_shot(self, row: ShotRow) -> None:
        self._write_row(row)
