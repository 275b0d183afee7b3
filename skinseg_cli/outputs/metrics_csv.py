"""The metrics file. No cell holds users' text, so none needs quoting."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from skinseg_cli.measures.frame_metrics import Metrics
from skinseg_cli.records import PARAMETER_NAMES, Frame

_HEADER = (
    "frame,time_s,skin_fraction,mean_r,mean_g,mean_b,bbox_x,bbox_y,bbox_w,bbox_h,stage,cut,key_age,"
    f"{','.join(PARAMETER_NAMES)},cct_k,confidence,damaged,time_repaired\n"
)


@contextmanager
def open_metrics(path: Path) -> Iterator[Callable[[Frame, Metrics], object]]:
    """Yield the function that writes a row."""
    with path.open("w", encoding="ascii", newline="") as file:
        file.write(_HEADER)
        yield lambda frame, metrics: file.write(_row(frame, metrics))


def _row(frame: Frame, metrics: Metrics) -> str:
    return (
        f"{frame.number},{frame.seconds:.6f},{metrics.skin_fraction:.8f},"
        f"{_cells(metrics.mean_rgb, 3, '%.5f')},{_cells(metrics.bbox, 4, '%d')},"
        f"{metrics.stage},{metrics.cut:d},{_cell(metrics.key_age, '%d')},"
        f"{_cells(metrics.parameters, len(PARAMETER_NAMES), '%.5f')},"
        f"{_cell(metrics.cct_k, '%.0f')},{_cell(metrics.confidence, '%.4f')},"
        f"{metrics.damaged:d},{metrics.time_repaired:d}\n"
    )


def _cell(value: float | None, style: str) -> str:
    return "" if value is None else style % value


def _cells(values: Sequence[float] | None, count: int, style: str) -> str:
    return "," * (count - 1) if values is None else ",".join([style] * count) % tuple(values)
